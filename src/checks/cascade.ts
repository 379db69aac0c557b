import { claimTemplatesOf, isStatefulSet } from '../compare/workloads.js';
import { dig } from '../model/json.js';
import { holdsOthers, isClaim, someNames } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/refs.js';
import { count } from '../model/text.js';
import { isGenerated } from '../ownership/generated.js';
import { keepRunning } from './advice.js';
import type { Check } from './check.js';
import type { DroppedObject, RunFacts } from './facts.js';
import { protectedOwner } from './loses-adopted.js';

export const cascade: Check<'cascade', { contents: ObjectRef[] | 'volume' | 'claims'; complete: boolean }> = {
  code: 'cascade',
  severity: 'warn',
  rule: {
    async deleted(object, run) {
      if (protectedOwner(object, object.live.metadata, run)) return [];
      if (isClaim(object)) return [{ contents: 'volume', complete: true }];
      if (await deletesItsClaims(object, run)) return [{ contents: 'claims', complete: true }];
      if (!holdsOthers(object)) return [];
      const { objects, complete } = await run.contentsOf(object);
      return [{ contents: objects.filter((inner) => !isGenerated(inner, inner.metadata)), complete }];
    },
  },
  message({ contents, complete }) {
    if (contents === 'volume')
      return 'the upgrade deletes it, and with it its volume and data, unless their reclaim policy is Retain';
    if (contents === 'claims')
      return "the upgrade deletes it, and under whenDeleted: Delete its pods' claims and their data too";
    const parts = [
      contents.length > 0 && `${count(contents.length, 'object')}: ${someNames(contents)}`,
      !complete && 'what these credentials may not list',
    ];
    return `the upgrade deletes it, and with it ${parts.filter(Boolean).join(', and ') || 'whatever it holds by then'}`;
  },
  remedy: (_, refused) => [keepRunning(refused)],
};

async function deletesItsClaims(object: DroppedObject, run: RunFacts): Promise<boolean> {
  const set = isStatefulSet(object) ? await run.read(object) : undefined;
  return (
    dig(set, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete' &&
    claimTemplatesOf(set).length > 0
  );
}
