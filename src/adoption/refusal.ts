import { remediesFor } from '../checks/remedies.js';
import { sayFinding } from '../cli/prose/findings.js';
import { MANAGER_ADVICE } from '../cli/prose/managers.js';
import { sayReason } from '../cli/prose/reasons.js';
import { groupBy, unique } from '../model/collections.js';
import { Refusal } from '../model/errors.js';
import { refuses } from '../model/finding.js';
import { type LiveObject, type Located, nameOf } from '../model/kubernetes.js';
import { markedRelease } from '../model/marks.js';
import { columns, count, indent, oneLine } from '../model/text.js';
import type { Wording } from '../model/wording.js';
import type { Owners } from '../ownership/reason.js';
import type { Step } from '../plan/plan.js';
import type { Release } from '../report/schema.js';

type Refused = Step & Located & { owners?: Owners | undefined; live: LiveObject | undefined };

/** Of objects that are refused for one reason, so many are named. The report has them all. */
const MOST_LISTED = 10;

export function listReasons(steps: Step[]): string {
  const rows = steps.flatMap((step) => {
    const findings = step.findings.filter(refuses).map((finding) => `${sayFinding(finding)} [${finding.code}]`);
    const byState =
      findings.length === 0 ||
      (['conflict', 'blocked'].includes(step.state) && !['findings', 'dropped'].includes(step.reason.code));
    return [...(byState ? [sayReason(step.reason)] : []), ...findings].map((text) => [nameOf(step), text] as const);
  });
  const shown = groupBy(rows, ([, text]) => text).flatMap((same) =>
    same.length > MOST_LISTED
      ? [...same.slice(0, MOST_LISTED - 1), [`and ${same.length - MOST_LISTED + 1} more`, 'likewise']]
      : same,
  );
  return indent(columns(shown.map((row) => [...row])));
}

/** Every refused object in one message, with what to do about each kind. */
export function refusalOf(release: Release, refused: Refused[], effect: string, wording: Wording): Refusal {
  const conflicts = refused.filter(({ state, reason }) => state === 'conflict' && reason.code !== 'dropped');
  const blocked = refused.filter((step) => !conflicts.includes(step));
  const headline = [
    conflicts.length > 0 && `${count(conflicts.length, 'object belongs', 'objects belong')} to someone else`,
    blocked.length > 0 && `${count(blocked.length, 'object is', 'objects are')} blocked`,
  ];
  const remedies = [
    ...conflicts.flatMap((step) => takingAdvice(step, release, wording)),
    ...(conflicts.length > 0 && conflicts.length <= MOST_LISTED
      ? [
          `To leave it where it is, and out of this release, add:\n  ${conflicts.map((step) => wording.flag('skip', nameOf(step))).join(' ')}`,
        ]
      : []),
    ...blocked.flatMap((step) => unblockingAdvice(step, wording)),
    ...remediesFor(blocked, wording),
  ];
  return new Refusal(
    `${headline.filter(Boolean).join(', and ')}. ${effect}\n\n${listReasons(refused)}`,
    unique(remedies).join('\n\n'),
  );
}

function takingAdvice({ owners, reason }: Refused, ours: Release, { flag }: Wording): string[] {
  const managers = (owners?.claims ?? []).map(
    ({ manager: { title, name } }) =>
      `To take it from ${title}: ${MANAGER_ADVICE[name]?.letGo} Then add ${flag('from', name)}`,
  );
  const other = reason.code === 'held' ? reason.release : owners?.release;
  if (!other) return managers;
  const named = oneLine(`${other.namespace ?? ours.namespace}/${other.name ?? ours.name}`);
  const move = `To move it here, take it out of that release's chart, and add this, which takes it out of its history:\n  ${flag('move-from', named)}`;
  if (reason.code === 'held') return [move];
  const take = `${flag('from-release', named)} takes it and leaves that history as it is.`;
  return [
    'gone' in reason && reason.gone
      ? `To take it from that release, add:\n  ${flag('from-release', named)}`
      : `${move}\n${take}`,
    ...managers,
  ];
}

function unblockingAdvice({ reason, live }: Refused, { ours }: Wording): string[] {
  if (reason.code === 'terminating') return ['Wait until what is being deleted is gone; Helm then creates it anew.'];
  if (reason.code === 'no-room')
    return [
      'Remove a large annotation from the live object, such as kubectl.kubernetes.io/last-applied-configuration.',
    ];
  const { name = '', namespace = '' } = live ? markedRelease(live.metadata) : {};
  return reason.code === 'locked'
    ? [`Unlock its release first:\n  ${ours('lock', name, '-n', namespace, '--remove')}`]
    : [];
}
