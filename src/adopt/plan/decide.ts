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
import { stamp } from '../../ownership/stamp.js';
import { patchMetadata } from '../../plan/action.js';
import { warning, withFindings } from '../../util/findings.js';
import type { Facts } from '../facts.js';
import { can } from '../route.js';
import { formersOf, holdingsOf, runnersAmong, withEnclosuresMarked } from './managers.js';
import { checkOtherRelease, isMoved } from './other-releases.js';
import { type AdoptionStep, classified, type LiveStep, stepOf, withStamp } from './step.js';
import { upkeepOf } from './upkeep.js';

/** Whose the object is, and what we write to its metadata before Helm runs. */
export function decide(facts: Facts, object: Observed): AdoptionStep {
  const { overrides, policy } = facts;
  if (overrides.names('skip', object)) return leftOut(facts, object);
  const step = checkOtherRelease(facts, classified(object, policy));
  if (step.state === 'skipped') return step;
  if (!isPresent(step)) return ownNamespace(facts, step);
  const held = { ...step, holdings: holdingsOf(facts, step) };
  return withEnclosuresMarked(facts, (held.state === 'owned' ? owned : taken)(facts, held));
}

function taken({ release, options, author }: Facts, step: LiveStep): AdoptionStep {
  if (step.state !== 'adoptable' || !can(options.route, 'write')) return step;
  const failure = step.owners && unattributed(author(), 'taking an object from another owner');
  if (failure) throw failure;
  const stamped = stamp({ ...step, apiVersion: step.resource.apiVersion }, step.live.metadata, {
    release,
    attribution: author().attribution,
    guard: options.guard ?? true,
    runners: formersOf(runnersAmong(step.holdings)),
    owners: step.owners,
    chart: step.rendered,
  });
  if (!stamped) return { ...step, ...decided('blocked', { code: 'no-room' }) };
  return withStamp(withFindings(step, ...stamped.findings), patchMetadata(step, stamped.patch));
}

function owned(facts: Facts, step: LiveStep): AdoptionStep {
  const { release, history, records, policy, source } = facts;
  const { route, guard = true } = facts.options;
  const adopted = step.live.metadata.annotations?.[RECORD] !== undefined;
  const formers = adopted && records ? facts.stillListing(step) : [];
  const knowsManifest =
    records !== undefined && (can(route, 'see-release') || (guard && ['chart', 'manifests'].includes(source.origin)));
  const runners = runnersAmong(step.holdings);
  const upkeep = upkeepOf(step, {
    release,
    history,
    from: [...policy.from, ...runners.map(({ manager }) => manager.name)],
    runners: formersOf(runners.filter(({ isRecorded }) => !isRecorded)),
    guard,
    guardsPreexisting: guard && knowsManifest,
    deploysChart: route !== 'rollback',
  });
  const patch = can(route, 'write') ? upkeep?.patch(facts.author().attribution) : undefined;
  return {
    ...withStamp(step, patch && patchMetadata(step, patch)),
    ...(patch && { reason: { code: upkeep?.preexisting ? 'guarded-now' : 'mended' } }),
    listedBy: formers.filter((former) => former.enclosure || !isMoved(former.release, policy)),
    // An earlier run stamped it, and Helm has not yet written it.
    firstWrite: adopted && knowsManifest && !history?.deployed?.deployedCopiesOf(step).length,
    preexisting: upkeep?.preexisting ?? false,
    released: upkeep?.releases ?? [],
  };
}

/** Helm deletes what leaves its manifest, unless the live object says `keep`. */
function leftOut({ history, release, options }: Facts, object: Observed): AdoptionStep {
  const step = stepOf(object, decided('skipped', { code: 'left-out' }));
  if (!isPresent(step) || sparedByUpgrade(step.live.metadata) || !can(options.route, 'write')) return step;
  if (!currentRevision(history)?.copiesOf(step).length && !isOwnedBy(step.live.metadata, release)) return step;
  // Under our usual field manager, this keep would later be taken for a guard.
  const keep = patchMetadata(step, { annotations: { [RESOURCE_POLICY]: 'keep' } });
  return {
    ...withStamp(step, { ...keep, fieldManager: EDIT_FIELD_MANAGER }),
    findings: [
      warning('kept', `the release holds it, so it gets ${RESOURCE_POLICY}=keep, without which Helm would delete it`),
    ],
  };
}

/** With --create-namespace, client-side Helm makes the Namespace and then fails to create the chart's own. */
function ownNamespace({ release, options }: Facts, step: AdoptionStep): AdoptionStep {
  const isOwn = isNamespace(step) && step.name === release.namespace;
  if (!isOwn || !options.mode.createsNamespace || options.mode.actual() === 'server') return step;
  const body = asHelmSends(step, step.rendered.content(), release);
  return {
    ...step,
    actions: { namespace: [{ type: 'create', target: locatedOf(step), body, fieldManager: HELM_FIELD_MANAGER }] },
  };
}
