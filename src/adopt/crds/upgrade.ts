/** Helm never upgrades a chart's `crds/`, so a deploy applies them before Helm starts. */

import { currentRevision } from '../../helm/releases/history.js';
import { ApiError } from '../../kube/api-error.js';
import { isUnauthorised } from '../../kube/dry-run-reply.js';
import { mergePatch } from '../../objects/compare/merge-patch.js';
import { type Effect, effectOf } from '../../objects/compare/prediction.js';
import { retiredVersions, signOfAge, withRetiredVersions } from '../../objects/crds.js';
import { isCrd, locatedOf, refOf, type Typed } from '../../objects/kubernetes.js';
import { describeRelease, HELM_FIELD_MANAGER, isOwnedBy, markedRelease } from '../../objects/marks.js';
import { crdSpec, metadataOf } from '../../objects/typed.js';
import type { CrdObstacle } from '../../ownership/reason.js';
import type { Action, PatchAction } from '../../plan/action.js';
import { type Need, needsOf } from '../../plan/needs.js';
import { type MigrateCrds, type Plan, writeStage } from '../../plan/plan.js';
import { requestFor } from '../../plan/send.js';
import { stageOf } from '../../plan/step.js';
import { asList, asMap, dig, type JsonMap, overlay, without } from '../../util/json.js';
import { each } from '../../util/unread.js';
import type { Facts } from '../facts.js';
import { type AdoptionStep, chartCrdOf } from '../plan/step.js';
import { can } from '../route.js';
import { otherOwner, sayLosses, storedLosses } from './losses.js';

/** The step with its write, or with the reason why the live CRD stays. `effect` is missing where that is not installed. */
export function withCrdApplied(
  facts: Facts,
  step: AdoptionStep,
  stale: string[],
  effect: Effect | undefined,
): AdoptionStep {
  const left = (obstacle: CrdObstacle) => ({
    ...step,
    reason: { code: 'chart-crd' as const, staleFields: stale, obstacle },
  });
  const objection = effect && objectionTo(facts, effect);
  if (objection && !facts.overrides.allows('crd-overwrite', step)) return left({ by: 'objection', why: objection });
  const chart = without(step.rendered.content(), ['status']);
  const retires = effect !== undefined && retiredVersions(effect.write.live, chart).length > 0;
  if (!can(facts.options.route, 'follow-helm')) return left({ by: retires ? 'migration' : 'route' });

  const write = { target: locatedOf(step), fieldManager: HELM_FIELD_MANAGER };
  const action: Action = effect
    ? { type: 'patch', ...write, ...patchOf(effect, chart) }
    : { type: 'create', ...write, body: chart };
  const needs = [...needsOf([writeStage('crds', [action])]), ...(effect && retires ? migrationNeeds(chart) : [])];
  if (can(facts.options.route, 'write') && facts.missingRights(needs))
    return left({ by: retires ? 'migration' : 'rights' });
  const reply =
    facts.options.preflight === false
      ? undefined
      : facts.dryRun(step, { ...requestFor(action, undefined), depth: 'whole' });
  if (reply instanceof ApiError && !isUnauthorised(reply)) return left({ by: 'server', why: reply.detail });

  const isFinal = reply && !(reply instanceof ApiError) && !retires;
  const final =
    effect &&
    effectOf(
      effect.write,
      isFinal
        ? reply
        : { ...effect.after, spec: overlay(asMap(effect.after.spec), { versions: dig(chart, 'spec', 'versions') }) },
    );
  return {
    ...step,
    reason: { code: 'chart-crd', isApplied: true, creates: !effect, retires },
    prediction: { failures: [], findings: [], effect: final },
    actions: { 'apply-crds': [action] },
  };
}

/** Helm upgrades no release whose stored manifest has a version that is gone. */
function releaseOnRetiredVersion(
  { list, historyOf, release }: Facts,
  { write: { live, desired } }: Effect,
): string | undefined {
  const { group, names, versions = [] } = crdSpec(live);
  const retired = retiredVersions(live, desired).map((name) => `${group}/${name}`);
  const served = versions.find((version) => version.served);
  const resources =
    (retired.length > 0 && served && list(`${group}/${served.name}`, String(names?.kind), '', 'metadata')) || [];
  const users = each(resources, (resource) => {
    const { name, namespace } = markedRelease(resource.live.metadata);
    const other = name && namespace && !isOwnedBy(resource.live.metadata, release) ? { name, namespace } : undefined;
    const copy =
      other &&
      currentRevision(historyOf(other, [resource]))
        ?.copiesOf(resource)
        .at(-1);
    return other && copy && retired.includes(copy.apiVersion)
      ? `${describeRelease(other)} still uses ${copy.apiVersion}`
      : undefined;
  });
  return users.find(Boolean);
}

function objectionTo(facts: Facts, effect: Effect): string | undefined {
  const { policy, list, release } = facts;
  const { live, desired } = effect.write;
  const owner = isOwnedBy(live.metadata, release) ? undefined : otherOwner(effect, policy);
  if (owner) return `it belongs to ${owner}`;
  // The server prunes at once, and a rollback leaves the CRD, so what this deploy would take out of a resource counts too.
  const resources = ({ apiVersion, kind }: Typed) =>
    list(apiVersion, kind, '', 'whole')?.map((one) => ({ ...refOf(one), before: one.live, after: one.live }));
  const losses = storedLosses(effect, resources, true);
  if (losses.lost.length > 0) return `it ${sayLosses(losses)}`;
  const age = signOfAge(live, desired);
  return age ? `the chart's is the older one: ${age}` : releaseOnRetiredVersion(facts, effect);
}

function patchOf({ write: { live } }: Effect, chart: JsonMap): Pick<PatchAction, 'patch' | 'precondition'> {
  const { labels, annotations } = metadataOf(chart);
  const spec = mergePatch(asMap(live.spec), asMap(withRetiredVersions(live, chart).spec));
  // Its controllers write its status at any time, so only the uid is a precondition.
  return { patch: { metadata: { labels, annotations }, spec }, precondition: { uid: live.metadata.uid } };
}

function migrationNeeds(chart: JsonMap): Need[] {
  const { group, names } = crdSpec(chart);
  const resource = { apiVersion: `${group}/*`, plural: String(names?.plural), namespaced: false };
  const target = { apiVersion: resource.apiVersion, kind: String(names?.kind), namespace: '', name: '*', resource };
  return ['list', 'patch'].map((verb) => ({ verb, target }));
}

/** It comes last, since Helm's stored manifest and our own writes may still use the old version. */
export function crdMigration(steps: AdoptionStep[]): MigrateCrds {
  return {
    type: 'migrate-crds',
    summary: "store the resources in the chart's version, and drop the old versions of",
    objects: steps
      .filter((step) => chartCrdOf(step)?.retires)
      .map((step) => ({ ...locatedOf(step), versions: asList(dig(step.rendered.content(), 'spec', 'versions')) })),
  };
}

export function crdStages(steps: AdoptionStep[]): Plan {
  const applying = stageOf(steps, 'apply-crds', "apply the chart's crds/", { precedesHelm: true });
  const objects = applying.actions.map(({ target }) => target).filter(isCrd);
  return [applying, { type: 'await-crds', summary: 'wait until the server serves', objects }];
}
