/** Which objects a run stores as it found them, and what it stores of each. */

import { type FoundObject, foundDetails, renderedIn, unfinishedAdoption } from '../../helm/releases/as-found.js';
import type { Records } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { project } from '../../objects/compare/found.js';
import { contentOf, LIFECYCLE_LISTS } from '../../objects/compare/normalise.js';
import { type Effect, mergeRules } from '../../objects/compare/prediction.js';
import { sendable } from '../../objects/compare/sendable.js';
import { refOf } from '../../objects/kubernetes.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import { isPresent } from '../../objects/manifests/observed.js';
import type { Release } from '../../objects/refs.js';
import { hasEnded } from '../../objects/workloads/pods.js';
import { isJob } from '../../objects/workloads/workloads.js';
import { GUARD } from '../../ownership/guard.js';
import { endOfHold } from '../../plan/hold.js';
import { asMap, dig, isEmpty, type JsonMap, overlay, without } from '../../util/json.js';
import { withSettledFields } from '../plan/delivery.js';
import {
  type AdoptionStep,
  isAdopted,
  isAdopting,
  isCleared,
  type LiveStep,
  mergedOf,
  needsListing,
  replacementOf,
  stampedMetadata,
} from '../plan/step.js';
import { can, type Route } from '../route.js';
import { asListed, withoutUnlisted, withUnlisted } from './listing.js';

export interface FoundStep {
  step: LiveStep;
  found: FoundObject;
  /** The run changes the object, or an earlier run of the same adoption may have. */
  changes: boolean;
}

export interface Circumstances {
  release: Release;
  route: Route;
  guard: boolean;
  /** We may still write the revision that Helm starts from. */
  revises: boolean;
  records: Records;
  /** That revision. */
  current: Revision | undefined;
}

export function foundSteps(steps: AdoptionStep[], run: Circumstances): FoundStep[] {
  const { records, current, revises, route } = run;
  const candidates = steps.filter(isPresent).filter(({ state }) => state === 'adoptable' || state === 'owned');
  const listedIn = (revision: Revision | undefined, step: LiveStep) =>
    revision?.copiesOf(step).find(({ asFound }) => asFound);
  if (!candidates.some((step) => isAdopting(step) || needsListing(step) || listedIn(current, step))) return [];

  // A failed atomic install takes Helm's history with it, and leaves our copy.
  const isRetry = !records.history && route === 'post-renderer';
  const earlier = isRetry ? records.asFound : unfinishedAdoption(records.history);
  const wasReplaced = (step: LiveStep) => {
    const copy = listedIn(current, step);
    return copy !== undefined && foundDetails(copy).uid !== step.live.metadata.uid;
  };
  // Until Helm or a replacement has touched them, the live objects are a better witness than what an earlier run stored.
  const isUntouched = revises && current === records.history?.latest && !candidates.some(wasReplaced);

  return candidates.flatMap((step): FoundStep[] => {
    const effect = step.prediction?.effect;
    const open = listedIn(current, step);
    const copy = step.state === 'owned' || !isRetry ? listedIn(earlier, step) : undefined;
    // After a failed install, Helm must go on from the failed revision's document, to remove what only that has set.
    const adopts = isAdopting(step) && !(copy && current?.copiesOf(step).length);
    const added = !run.guard ? undefined : adopts ? 'adopted' : needsListing(step) && revises ? 'deployed' : undefined;
    const asFound = open?.asFound ?? added;
    if (!effect || !asFound) return [];
    const saved = open ? (isUntouched ? undefined : open) : adopts ? copy : undefined;
    return [foundStep(step, effect, { asFound, saved, displaced: current?.copiesOf(step).at(-1) }, run)];
  });
}

interface Origin {
  asFound: FoundObject['asFound'];
  /** What an earlier run of the same adoption stored. */
  saved: Rendered | undefined;
  /** Its document in the revision that Helm starts from. */
  displaced: Rendered | undefined;
}

function foundStep(
  step: LiveStep,
  effect: Effect,
  { asFound, saved, displaced }: Origin,
  run: Circumstances,
): FoundStep {
  const { release, route, guard } = run;
  const { write, before, after } = effect;
  const details = saved && foundDetails(saved);
  const whole = saved
    ? withUnlisted(step, details?.whole ?? overlay(before, contentOf(step, saved.content())), before)
    : liveContent(step, effect);
  const previous = renderedIn(displaced);
  const manifests = [write.desired, previous ?? {}].map((manifest) => contentOf(step, manifest));
  const content = project(whole, { manifests, before, after, ...mergeRules(write) });

  const rendered = sendable(step, step.rendered.content(), write.method);
  const keep = (asFound === 'adopted' && guard) || Boolean(displaced?.keep);
  // Where the next manifest has the guard, a client-side rollback would remove it from an object that lacks it here.
  const annotations = keep && can(route, 'edit-render') && isAdopted(step) ? GUARD : {};
  const other = overlay(rendered, { metadata: { annotations } });
  const stamped = stampedMetadata(step);
  const marks = { ...stamped, annotations: { ...stamped.annotations, ...annotations } };
  const listed = asListed(withSettledFields(step, effect, content), { ref: step, release, other, marks });
  const exact = route === 'bare' && isCleared(step) && mergedOf(step) ? true : undefined;
  const uid = details?.uid ?? step.live.metadata.uid;
  return {
    step,
    found: {
      ...refOf(step),
      asFound,
      keep,
      listed,
      details: { version: 1, uid, whole: withoutUnlisted(step, whole, content), previous, exact },
    },
    changes: Boolean(saved || replacementOf(step)) || needsListing(step) || effect.changes.length > 0,
  };
}

function liveContent(step: LiveStep, { write, before }: Effect): JsonMap {
  // Finalizers and owners are the controllers' business. An owner that came back after it was gone would delete the object.
  const controllers = LIFECYCLE_LISTS.filter((list) => dig(write.desired, 'metadata', list) === undefined);
  const content = { ...before, metadata: without(asMap(before.metadata), controllers) };
  // A Job that a rollback creates again must not run again.
  const hasRun = isJob(step) && replacementOf(step) && hasEnded(write.live);
  const spec = { ...endOfHold(write.live.metadata), ...(hasRun && { suspend: true }) };
  return isEmpty(spec) ? content : overlay(content, { spec });
}
