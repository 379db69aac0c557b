import { nameOf } from '../../objects/kubernetes.js';
import { describeRelease, RECORD } from '../../objects/marks.js';
import type { ManagerMark } from '../../ownership/managers/marks.js';
import { contestants } from '../../ownership/protection.js';
import type { AdoptionStep } from '../plan/step.js';
import type { Check } from './check.js';
import { activeManagersOf } from './manager-active.js';
import type { RunFacts } from './run-facts.js';

type Rival = { mark: ManagerMark; renewed: boolean } | AdoptionStep['listedBy'][number];

export const contested: Check<'contested', Rival> = {
  code: 'contested',
  severity: 'warn',
  rule: { rendered: (object, run) => [...rivalManagers(object, run), ...object.listedBy] },
  message(rival) {
    if ('mark' in rival)
      return `${rival.mark.manager.title} ${rival.renewed ? 'has renewed its mark and can' : 'can still'} delete it (${rival.mark.evidence})`;
    const { release, enclosure } = rival;
    if (enclosure)
      return `${describeRelease(release)} still has ${nameOf(enclosure)}, and its uninstall deletes that, and this object with it`;
    return rival.asHook
      ? `it is a hook of ${describeRelease(release)}, whose next upgrade recreates it`
      : `${describeRelease(release)} lists it in a stored revision, and so can take it back or delete it; --move-from ${release.namespace}/${release.name} ends that`;
  },
  remedy(rival, { flag, ours }) {
    if ('mark' in rival) return [{ text: `To make ${rival.mark.manager.title} let go: ${rival.mark.manager.letGo}` }];
    if (rival.enclosure) {
      const { release, enclosure } = rival;
      return [
        {
          text: `To take ${nameOf(enclosure)} out of that release, run this first:`,
          paste: [ours('disown', release.name, nameOf(enclosure), '-n', release.namespace)],
        },
      ];
    }
    const text = `To take it out of the history of ${describeRelease(rival.release)}, add:`;
    return [{ text, paste: [flag('move-from', `${rival.release.namespace}/${rival.release.name}`)] }];
  },
};

function rivalManagers(object: AdoptionStep, { policy, wording }: RunFacts): Rival[] {
  const { state, owners, live } = object;
  if (state === 'adoptable')
    return (owners?.marks ?? [])
      .filter(({ manager }) => !manager.protect || manager.deletesAnyway)
      .map((mark) => ({ mark, renewed: false }));
  if (state !== 'owned' || live?.metadata.annotations?.[RECORD] === undefined) return [];
  // What manager-active says needs no second finding.
  if (activeManagersOf(object, wording).length > 0) return [];
  return contestants(object, live.metadata).filter(({ mark }) => !policy.from.includes(mark.manager.name));
}
