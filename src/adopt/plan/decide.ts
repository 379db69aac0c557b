import { currentRevision } from '../../helm/releases/history.js';
import { asHelmSends } from '../../objects/compare/normalise.js';
import { isNamespace, locatedOf } from '../../objects/kubernetes.js';
import { isPresent, type Observed } from '../../objects/manifests/observed.js';
import {
  EDIT_FIELD_MANAGER,
  HELM_FIELD_MANAGER,
  isOwnedBy,
  RECORD,
  RESOURCE_POLICY,
  sparedByUpgrade,
} from '../../objects/marks.js';
import { unattributed } from '../../ownership/attribution.js';
import { decided } from '../../ownership/reason.js';
import { patchMetadata } from '../../plan/action.js';
import { warning } from '../../util/findings.js';
import type { Planning } from '../planning.js';
import { formersOf, readHoldings, runnersAmong, withContainersMarked } from './managers.js';
import { checkOtherRelease, isMoved } from './other-releases.js';
import { type AdoptionStep, classified, type LiveStep, stepOf, withStamp } from './step.js';
import { mendOf } from './upkeep.js';

/** Whose the object is, and what we write to its metadata before Helm runs. */
export async function decide(planning: Planning, object: Observed): Promise<AdoptionStep> {
  const { overrides, policy } = planning;
  if (overrides.names('skip', object)) return leftOut(planning, object);
  const step = await checkOtherRelease(planning, classified(object, policy));
  if (step.state === 'skipped') return step;
  if (!isPresent(step)) return ownNamespace(planning, step);
  const held = { ...step, holdings: await readHoldings(planning, step) };
  return withContainersMarked(planning, await (held.state === 'owned' ? owned : taken)(planning, held));
}

async function taken({ target, options, author }: Planning, step: LiveStep): Promise<AdoptionStep> {
  if (step.state !== 'adoptable' || !options.route.stamps) return step;
  const failure = step.owners && unattributed(await author(), 'taking an object from another owner');
  if (failure) throw failure;
  return withStamp(step, {
    release: target.release,
    attribution: (await author()).attribution,
    guard: options.guard ?? true,
    runners: formersOf(runnersAmong(step.holdings)),
  });
}

async function owned(planning: Planning, step: LiveStep): Promise<AdoptionStep> {
  const {
    target: { release },
    history,
    knowsHistory,
    policy,
    formerReleases,
    author,
  } = planning;
  const { route, guard = true } = planning.options;
  const knowsManifest =
    knowsHistory && (route.wholeRelease || (guard && ['chart', 'manifests'].includes(planning.source.origin)));
  const runners = runnersAmong(step.holdings);
  const mend = mendOf(step, {
    release,
    history,
    from: [...policy.from, ...runners.map(({ manager }) => manager.name)],
    runners: formersOf(runners.filter(({ isRecorded }) => !isRecorded)),
    guard,
    guardsPreexisting: guard && knowsManifest,
    deploysChart: !route.goesBack,
  });
  const patch = route.stamps ? mend?.patch((await author()).attribution) : undefined;
  const adopted = step.live.metadata.annotations?.[RECORD] !== undefined;
  const formers = adopted && knowsHistory ? await formerReleases.stillListing(step, release) : [];
  return {
    ...step,
    ...(patch && {
      reason: { code: mend?.preexisting ? 'guarded-now' : 'mended' },
      actions: { stamp: [patchMetadata(step, patch)] },
    }),
    listedBy: formers.filter((former) => former.container || !isMoved(former.release, policy)),
    // An earlier run stamped it, and Helm has not yet written it.
    firstWrite: adopted && knowsManifest && !history?.deployed?.deployedCopiesOf(step).length,
    preexisting: mend?.preexisting ?? false,
    released: mend?.releases ?? [],
  };
}

/** Helm deletes what leaves its manifest, unless the live object says `keep`. */
function leftOut({ history, target, options }: Planning, object: Observed): AdoptionStep {
  const step = stepOf(object, decided('skipped', { code: 'left-out' }));
  if (!isPresent(step) || sparedByUpgrade(step.live.metadata) || !options.route.stamps) return step;
  if (!currentRevision(history)?.copiesOf(step).length && !isOwnedBy(step.live.metadata, target.release)) return step;
  // Under our usual field manager, this keep would later be taken for a guard.
  const keep = patchMetadata(step, { annotations: { [RESOURCE_POLICY]: 'keep' } });
  return {
    ...step,
    findings: [
      warning('kept', `the release holds it, so it gets ${RESOURCE_POLICY}=keep, without which Helm would delete it`),
    ],
    actions: { stamp: [{ ...keep, fieldManager: EDIT_FIELD_MANAGER }] },
  };
}

/** With --create-namespace, client-side Helm makes the Namespace and then fails to create the chart's own. */
async function ownNamespace({ target: { release }, options }: Planning, step: AdoptionStep): Promise<AdoptionStep> {
  const isOwn = isNamespace(step) && step.name === release.namespace;
  if (!isOwn || !options.mode.createsNamespace || (await options.mode.actual()) === 'server') return step;
  const body = asHelmSends(step, step.rendered.content(), release);
  return {
    ...step,
    actions: { namespace: [{ type: 'create', target: locatedOf(step), body, fieldManager: HELM_FIELD_MANAGER }] },
  };
}
