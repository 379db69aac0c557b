import { nameOf } from '../objects/kubernetes.js';
import { markedRelease } from '../objects/marks.js';
import type { Release } from '../objects/refs.js';
import { sayReason } from '../ownership/reason.js';
import type { Block } from '../report/blocks.js';
import { listReasons, MOST_LISTED, refusalWith } from '../report/refusal.js';
import { unique } from '../util/collections.js';
import type { Refusal } from '../util/errors.js';
import { refuses } from '../util/findings.js';
import { count } from '../util/text.js';
import type { Wording } from '../util/wording.js';
import { remediesFor } from './checks/remedies.js';
import type { AdoptionStep, DroppedStep, WayOut } from './plan/step.js';
import { formerReleaseOf } from './plan/trials.js';

type RefusedStep = AdoptionStep | DroppedStep;

function listRefused(steps: RefusedStep[]): Block {
  const rows = steps.flatMap((step) => {
    const findings = step.findings.filter(refuses).map((finding) => `${finding.message} [${finding.code}]`);
    const byState =
      findings.length === 0 ||
      (['conflict', 'blocked'].includes(step.state) && !['findings', 'dropped'].includes(step.reason.code));
    return [...(byState ? [sayReason(step.reason)] : []), ...findings].map((text) => [nameOf(step), text] as const);
  });
  return listReasons(rows);
}

/** Every refused object in one message, with what to do about each kind. */
export function refusalOf(
  release: Release,
  refused: RefusedStep[],
  effect: string,
  given: Wording,
  wayOut?: WayOut,
): Refusal {
  const wording = { ...given, lacks: [...(given.lacks ?? []), ...(wayOut?.useless ?? [])] };
  const conflicts = refused.filter(({ state, reason }) => state === 'conflict' && reason.code !== 'dropped');
  const blocked = refused.filter((step) => !conflicts.includes(step));
  const headline = [
    conflicts.length > 0 && `${count(conflicts.length, 'object belongs', 'objects belong')} to someone else`,
    blocked.length > 0 && `${count(blocked.length, 'object is', 'objects are')} blocked`,
  ];
  const remedies = [
    ...conflicts.flatMap((step) => takingAdvice(step, release, wording)),
    ...(conflicts.length > 0 && conflicts.length <= MOST_LISTED && !wording.lacks?.includes('skip')
      ? [
          `To leave it where it is, and out of this release, add:\n  ${conflicts.map((step) => wording.flag('skip', nameOf(step))).join(' ')}`,
        ]
      : []),
    ...blocked.flatMap((step) => unblockingAdvice(step, wording)),
    ...remediesFor(refused, wording),
    ...wholeCommand(wayOut?.command, wording),
  ];
  return refusalWith(
    [`${headline.filter(Boolean).join(', and ')}. ${effect}`, listRefused(refused)],
    unique(remedies).join('\n\n'),
  );
}

function wholeCommand(command: WayOut['command'], { again, lacks }: Wording): string[] {
  const line =
    command && !command.flags.some(({ name }) => lacks?.includes(name)) && again?.(command.flags, command.deploys);
  if (!line) return [];
  const accepts =
    command.accepts.length > 0
      ? `, and accepts what ${command.accepts.map((code) => `[${code}]`).join(' and ')} ${command.accepts.length > 1 ? 'say' : 'says'} above`
      : '';
  return [`This whole command gets through${accepts}:\n  ${line}`];
}

function takingAdvice(step: RefusedStep, ours: Release, { flag, lacks }: Wording): string[] {
  const { reason } = step;
  const owners = 'owners' in step ? step.owners : undefined;
  const managers = (owners?.marks ?? []).map(
    ({ manager: { title, name, letGo } }) =>
      `To take it from ${title}: ${letGo} For the adoption, add ${flag('from', name)}`,
  );
  const named = formerReleaseOf(step, ours);
  if (!named) return managers;
  const move = `To move it here, take it out of that release's chart, and add this, which takes it out of its history:\n  ${flag('move-from', named)}`;
  if (reason.code === 'still-listed') return [move];
  const take = `${flag('from-release', named)} takes it and leaves that history as it is.`;
  return [
    'gone' in reason && reason.gone
      ? `To take it from that release, add:\n  ${flag('from-release', named)}`
      : [move, ...(lacks?.includes('from-release') ? [] : [take])].join('\n'),
    ...managers,
  ];
}

function unblockingAdvice({ reason, live }: RefusedStep, { ours }: Wording): string[] {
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
