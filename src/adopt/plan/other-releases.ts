import { containersIn, type History, listingIn, revisionsListing } from '../../helm/releases/history.js';
import { describeRelease, HOOK, isSameRelease } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { namedRelease, type Policy } from '../../ownership/classify.js';
import { decided } from '../../ownership/reason.js';
import { unique } from '../../util/collections.js';
import { Failure } from '../../util/errors.js';
import { warning, withFindings } from '../../util/findings.js';
import type { Planning } from '../planning.js';
import type { AdoptionStep } from './step.js';

export function isMoved(release: Release, { moveFrom }: Policy): boolean {
  return moveFrom.some((moved) => isSameRelease(moved, release));
}

/** Checks a decision that involves another release against that release's history. */
export async function checkOtherRelease(planning: Planning, step: AdoptionStep): Promise<AdoptionStep> {
  const { policy, formerReleases, target } = planning;
  const { reason, state } = step;
  const marked = step.owners?.release;
  if (!marked && state === 'adoptable' && step.live?.metadata.annotations?.[HOOK] !== undefined)
    return checkHook(planning, step);
  if (!marked || (reason.code !== 'other-owner' && reason.code !== 'taken')) return step;
  const isGone = (history: History | undefined) => !history || history.latest.status === 'uninstalled';

  const named = state === 'adoptable' && namedRelease(marked, policy);
  if (!named) {
    if (!marked.name || !marked.namespace) return step;
    const release = { name: marked.name, namespace: marked.namespace };
    // The refusal stands either way, so a record that we cannot read only costs the hint.
    const gone = await formerReleases.historyOf(release, [step]).then(isGone, (error: unknown) => {
      if (error instanceof Failure && !target.cluster.context.interrupt.stopping.aborted) return false;
      throw error;
    });
    return gone ? { ...step, reason: { ...reason, gone: release } } : step;
  }

  const history = await formerReleases.historyOf(named, [step]);
  if (!history || isGone(history)) return { ...step, reason: { ...reason, gone: named } };
  const inRender = ({ kind, name }: ObjectRef) =>
    planning.source.objects.some((object) => object.kind === kind && object.name === name);
  const containers = containersIn(history, step)
    .filter((container) => !inRender(container))
    .map((container) => ({ release: named, container }));
  if (isMoved(named, policy)) return { ...step, listedBy: containers };
  const listing = listingIn(history, step);
  if (listing === 'deletable')
    return { ...step, ...decided('conflict', { code: 'still-listed', release: named }), owners: undefined };
  const takesBack = warning(
    'open-step',
    `take it out of the chart of ${describeRelease(named)}, or that release's next upgrade takes it back`,
    { release: named },
  );
  const listedBy = revisionsListing(history, [step]).length > 0 ? [{ release: named }] : [];
  return { ...(listing === 'kept' ? withFindings(step, takesBack) : step), listedBy: [...listedBy, ...containers] };
}

/** Helm puts no marks on a hook, so only the stored releases tell whose it is. */
async function checkHook({ policy, formerReleases }: Planning, step: AdoptionStep): Promise<AdoptionStep> {
  const found = await Promise.all(unique([step.namespace, policy.release.namespace]).map(formerReleases.installedIn));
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
