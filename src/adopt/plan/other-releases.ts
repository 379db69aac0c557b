import { enclosuresIn, type History, listingIn, revisionsListing } from '../../helm/releases/history.js';
import { describeRelease, HOOK, isSameRelease } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { namedRelease, type Policy } from '../../ownership/classify.js';
import { decided } from '../../ownership/reason.js';
import { unique } from '../../util/collections.js';
import { Failure } from '../../util/errors.js';
import { warning, withFindings } from '../../util/findings.js';
import { each, orFailure } from '../../util/unread.js';
import type { Facts } from '../facts.js';
import type { AdoptionStep } from './step.js';

export function isMoved(release: Release, { moveFrom }: Policy): boolean {
  return moveFrom.some((moved) => isSameRelease(moved, release));
}

/** Checks a decision that involves another release against that release's history. */
export function checkOtherRelease(facts: Facts, step: AdoptionStep): AdoptionStep {
  const { policy, historyOf } = facts;
  const { reason, state } = step;
  const marked = step.owners?.release;
  if (!marked && state === 'adoptable' && step.live?.metadata.annotations?.[HOOK] !== undefined)
    return checkHook(facts, step);
  if (!marked || (reason.code !== 'other-owner' && reason.code !== 'taken')) return step;
  const isGone = (history: History | undefined) => !history || history.latest.status === 'uninstalled';

  const named = state === 'adoptable' && namedRelease(marked, policy);
  if (!named) {
    if (!marked.name || !marked.namespace) return step;
    const release = { name: marked.name, namespace: marked.namespace };
    // The refusal stands either way, so a record that we cannot read only costs the hint.
    const history = orFailure(() => historyOf(release, [step]));
    const gone = !(history instanceof Failure) && isGone(history);
    return gone ? { ...step, reason: { ...reason, gone: release } } : step;
  }

  const history = historyOf(named, [step]);
  if (!history || isGone(history)) return { ...step, reason: { ...reason, gone: named } };
  const inRender = ({ kind, name }: ObjectRef) =>
    facts.source.objects.some((object) => object.kind === kind && object.name === name);
  const enclosures = enclosuresIn(history, step)
    .filter((enclosure) => !inRender(enclosure))
    .map((enclosure) => ({ release: named, enclosure }));
  if (isMoved(named, policy)) return { ...step, listedBy: enclosures };
  const listing = listingIn(history, step);
  if (listing === 'deletable')
    return { ...step, ...decided('conflict', { code: 'still-listed', release: named }), owners: undefined };
  const takesBack = warning(
    'open-step',
    `take it out of the chart of ${describeRelease(named)}, or that release's next upgrade takes it back`,
    { release: named },
  );
  const listedBy = revisionsListing(history, [step]).length > 0 ? [{ release: named }] : [];
  return { ...(listing === 'kept' ? withFindings(step, takesBack) : step), listedBy: [...listedBy, ...enclosures] };
}

/** Helm puts no marks on a hook, so only the stored releases tell whose it is. */
function checkHook({ policy, releasesIn }: Facts, step: AdoptionStep): AdoptionStep {
  const found = each(unique([step.namespace, policy.release.namespace]), releasesIn);
  const release = found
    .flat()
    .find((other) => other && !isSameRelease(other.release, policy.release) && other.latest.hasHook(step))?.release;
  const unknown = warning(
    'unchecked',
    "was a Helm hook, and these credentials may not read the releases to learn whose; that release's next run would recreate it",
  );
  if (!release) return found.includes(undefined) ? withFindings(step, unknown) : step;
  if (isMoved(release, policy)) return step;
  if (namedRelease(release, policy)) return { ...step, listedBy: [{ release, asHook: true }] };
  return { ...step, ...decided('conflict', { code: 'foreign-hook', release }), owners: { release, marks: [] } };
}
