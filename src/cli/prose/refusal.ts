import { unique } from '../../model/collections.js';
import { Refusal } from '../../model/errors.js';
import { nameOf, qualifiedName } from '../../model/kubernetes.js';
import { RESOURCE_POLICY } from '../../model/marks.js';
import { isRefused, type Step } from '../../model/plan.js';
import type { Release } from '../../model/report.js';
import { columns, count, indent, oneLine } from '../../model/text.js';
import type { AdoptionStep } from '../../plan/adoption.js';
import { reasonOf } from '../reports/objects.js';
import { MANAGER_ADVICE } from './managers.js';
import type { Wording } from './wording.js';

export function listReasons(steps: Step[]): string {
  return indent(columns(steps.map((step) => [nameOf(step), reasonOf(step)])));
}

/** Every conflict and every blocked object in one message, with what to do about each kind. */
export function refusalOf(release: Release, steps: AdoptionStep[], effect: string, wording: Wording): Refusal {
  const conflicts = steps.filter(({ state }) => state === 'conflict');
  const blocked = steps.filter(({ state }) => state === 'blocked');
  const headline = [
    conflicts.length > 0 && `${count(conflicts.length, 'object belongs', 'objects belong')} to someone else`,
    blocked.length > 0 && `${count(blocked.length, 'object is', 'objects are')} blocked`,
  ];

  const remedies = conflicts.flatMap(({ owners }) => {
    const managers = (owners?.claims ?? []).map(
      ({ manager: { title, name } }) =>
        `To take it from ${title}: ${MANAGER_ADVICE[name]?.letGo} Then add ${wording.flag('from', name)}`,
    );
    if (!owners?.release) return managers;
    const { name = release.name, namespace = release.namespace } = owners.release;
    const move = oneLine(wording.flag('from-release', `${namespace}/${name}`));
    return [`Rename it in this chart, or move it on purpose: ${move}`, ...managers];
  });
  const held = conflicts.filter(({ reason }) => reason.code === 'held');
  if (held[0]?.reason.code === 'held') remedies.push(moveSteps(held, held[0].reason, wording));
  for (const { reason } of blocked) {
    if (reason.code === 'terminating')
      remedies.push('Wait until what is being deleted is gone; Helm then creates it anew.');
    else if (reason.code === 'no-room')
      remedies.push(
        'Remove a large annotation from the live object, such as kubectl.kubernetes.io/last-applied-configuration.',
      );
    else
      remedies.push(
        'Make the chart agree with the live object in those fields, or leave them out of it. `kubectl adopt diff` shows both sides.',
      );
  }
  return new Refusal(
    `${headline.filter(Boolean).join(', and ')}. ${effect}\n\n${listReasons(steps.filter(isRefused))}`,
    unique(remedies).join('\n\n'),
  );
}

/** Both ways to make a move safe. Helm's uninstall reads only the stored manifest, so no live mark is enough. */
function moveSteps(
  objects: AdoptionStep[],
  { release, driver }: { release: Release; driver: string },
  { command }: Wording,
): string {
  const keep = objects.map(({ resource, name, namespace }) =>
    command(
      'kubectl',
      'annotate',
      '--overwrite',
      `${qualifiedName(resource)}/${name}`,
      `${RESOURCE_POLICY}=keep`,
      ...(namespace ? ['-n', namespace] : []),
    ),
  );
  const records = [driver, '-n', release.namespace, '-l', `owner=helm,name=${release.name}`];
  const subject = objects.length === 1 && objects[0] ? nameOf(objects[0]) : 'these objects';
  return [
    `To move ${subject} and keep release "${release.name}":`,
    '  1. Keep its next upgrade from deleting what moves:',
    ...keep.map((line) => `       ${line}`),
    '  2. Take what moves out of its chart, then upgrade it with its usual values:',
    `       ${command('helm', 'upgrade', release.name, 'CHART', '-n', release.namespace)}`,
    '  3. Run this command again.',
    '',
    `To rename release "${release.name}", make Helm forget it. Do not uninstall it.`,
    '  1. Save its history (which holds its Secrets), then delete that; its objects stay as they are:',
    `       ${command('kubectl', 'get', ...records, '-o', 'yaml')} > ${release.name}-history.yaml`,
    `       ${command('kubectl', 'delete', ...records)}`,
    '  2. Run this command again.',
  ].join('\n');
}
