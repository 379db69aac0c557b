import type { History } from '../../helm/releases/history.js';
import type { Method } from '../../objects/compare/prediction.js';
import { mayBeUnsendable, sendable } from '../../objects/compare/sendable.js';
import type { StringMap } from '../../objects/kubernetes.js';
import type { Edit } from '../../objects/manifests/edit.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import { GUARD_MARKER, RECORD, RESOURCE_POLICY } from '../../objects/marks.js';
import { GUARD, renderedGuard, restoredRecord } from '../../ownership/guard.js';
import { formerManagers, protectionBy } from '../../ownership/protection.js';
import { isHeld, releasingHold } from '../../plan/hold.js';
import { isEmpty, type JsonMap, overlay } from '../../util/json.js';
import { sparingOthers } from '../as-found/listing.js';
import type { Facts } from '../facts.js';
import { yieldedValue } from '../plan/delivery.js';
import type { AdoptionStep } from '../plan/step.js';

export interface EditOptions extends Pick<Facts, 'release' | 'author'> {
  /** False is --no-guard. */
  guard: boolean;
  method: Method;
  history: History | undefined;
}

/** What the render needs so that Helm keeps the guard, and the marks that stop other managers, on this object. */
export function editsFor(
  step: AdoptionStep,
  { guard, method, history, release, author }: EditOptions,
): [Rendered, Edit][] {
  if (step.reason.code === 'left-out') return step.copies.map((copy) => [copy, 'omit']);
  const effect = step.prediction?.effect;
  const sent = (copy: Rendered) => {
    const content = mayBeUnsendable(copy) ? copy.content() : undefined;
    const edited = content && sendable(copy, content, effect?.write.method ?? method);
    return edited === content ? undefined : edited;
  };
  if (step.state === 'absent') {
    const annotations = guard ? guardOfLost(step, { release, history, author }) : undefined;
    return step.copies.flatMap((copy): [Rendered, Edit][] =>
      sent(copy) || annotations ? [[copy, { annotations, content: sent(copy) }]] : [],
    );
  }
  if (!step.live || !['adoptable', 'adopted', 'owned'].includes(step.state)) return [];
  const { metadata } = step.live;
  const { treatment } = step;
  const renderEdit = overlay(('merged' in treatment && treatment.renderEdit) || {}, yieldedValue(step) ?? {});
  // Applying client-side, Helm patches a second copy against the live object, and so drops what the copy lacks.
  const replacing =
    method === 'replace' ||
    (step.copies.length > 1 && method === 'client') ||
    (treatment.type === 'replace' && !treatment.interim);
  // Only a dry run leaves an object adoptable, its upkeep undone.
  const pending = step.state === 'adoptable' ? guard : step.preexisting;
  const annotations = { ...renderedGuard(step, metadata, replacing, history), ...(pending && GUARD) };
  const managers = step.owners?.marks.map(({ manager }) => manager) ?? formerManagers(step, metadata);

  return step.copies.flatMap((copy): [Rendered, Edit][] => {
    const protection = protectionBy(managers, metadata, copy);
    const atRisk = (marks: Record<string, string | null>, charts: JsonMap) =>
      Object.entries(marks).filter(
        (mark): mark is [string, string] => mark[1] !== null && (replacing || mark[0] in charts),
      );
    // An uninstall does not read the policy of a List's item.
    const has = { ...copy.annotations, ...(!copy.keep && { [RESOURCE_POLICY]: undefined }) };
    const edit = {
      annotations: lacking([...Object.entries(annotations), ...atRisk(protection.annotations, copy.annotations)], has),
      labels: lacking(atRisk(protection.labels, copy.labels), copy.labels),
    };
    const contentOfCopy = () => sent(copy) ?? copy.content();
    const sparing = step.listedAs && effect && sparingOthers(step.listedAs, contentOfCopy(), effect);
    if (sparing || !isEmpty(renderEdit) || isHeld(metadata) || sent(copy))
      return [
        [copy, { ...edit, content: overlay(releasingHold({ ...contentOfCopy(), ...sparing }, metadata), renderEdit) }],
      ];
    return isEmpty(edit.annotations) && isEmpty(edit.labels) ? [] : [[copy, edit]];
  });
}

/** An object that someone has deleted comes back with the guard that the release has for it. */
function guardOfLost(step: AdoptionStep, { release, history, author }: Omit<EditOptions, 'guard' | 'method'>) {
  const stored = history?.deployed?.deployedCopiesOf(step).at(-1);
  if (stored?.annotations[GUARD_MARKER] === undefined) return undefined;
  const options = { release, history, attribution: author().attribution, chartKeeps: step.rendered.keep };
  const record = restoredRecord(step, { name: step.name, uid: '', resourceVersion: '' }, options);
  return { ...GUARD, [RECORD]: JSON.stringify({ ...record, inManifest: true }) };
}

function lacking(wanted: [string, string][], has: JsonMap): StringMap {
  return Object.fromEntries(wanted.filter(([key, value]) => has[key] !== value));
}
