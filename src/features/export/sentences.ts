import type { Ownership } from '../../ownership/survey/ownership.js';
import { sayOwner } from '../../ownership/survey/sentences.js';
import type { Caveat } from './plan/caveats.js';
import type { LeftOut } from './plan/selection.js';
import { RECORD_FILE } from './update/record.js';

export function sayOwned(ownership: Ownership): string {
  const owner = sayOwner(ownership);
  if (ownership.state === 'generated') return `is made by ${owner ?? 'Kubernetes or a controller'}`;
  return `${ownership.state === 'orphaned' ? 'is marked for' : 'belongs to'} ${owner}`;
}

const REASONS = {
  terminating: 'is being deleted',
  skipped: '--skip',
  'cluster-scoped': 'is cluster-scoped',
  removed: `was exported before, and its chart no longer renders it. To add it again, take its line out of ${RECORD_FILE}`,
};

export function sayLeftOut({ ownership, why }: LeftOut): string {
  if (typeof why === 'string') return why === 'owned' ? sayOwned(ownership) : REASONS[why];
  if ('unused' in why) return why.unused;
  if ('serves' in why) return `is not selected, but serves ${why.serves}`;
  if ('takenBy' in why) return `is the same object in the environment ${why.takenBy}, whose release takes it`;
  if ('switchedOff' in why)
    return `is in ${why.switchedOff} for another environment. Its first line names the switch, which this environment's values file must turn on`;
  return `is not selected, but belongs to the app that --app ${why.unlabelled} exports whole`;
}

export function sayCaveat(caveat: Caveat): string {
  switch (caveat.code) {
    case 'pinned':
      return `keeps ${caveat.values.join(', ')}, set by hand; a second install in this cluster needs another`;
    case 'withheld':
      return `left out the annotation ${caveat.annotations.join(', ')}, which holds its values`;
    case 'one-off':
      return 'runs once: if it is deleted, the next upgrade runs it again';
    case 'default-account':
      return 'exists in every namespace, so even a fresh install must go through kubectl-adopt';
    case 'client-side-only':
      return 'holds control characters that a server-side apply cannot carry: on Helm 4, pass --server-side=false';
  }
}
