/** Predicts a replacement. `clear-way.ts` plans its writes. */

import { dryRun, dryRunResult } from '../cluster/dry-run.js';
import { differences } from '../compare/compare.js';
import { renamedContainers } from '../compare/containers.js';
import { isServerDefault } from '../compare/defaults.js';
import { exactContent } from '../compare/exact.js';
import { creatable, immutableFields, withImmutables } from '../compare/immutable.js';
import { merge } from '../compare/merge.js';
import { contentOf } from '../compare/normalise.js';
import { formatPath } from '../compare/path.js';
import type { HelmFailure } from '../compare/prediction.js';
import { mergeRules } from '../compare/prediction.js';
import {
  isJob,
  isRollingWorkload,
  isService,
  isWorkload,
  podLabelsOf,
  podSelectorsOf,
  podTemplateOf,
  selectorKeys,
  selects,
  selectsPods,
} from '../compare/workloads.js';
import { exceedsQuota, hasCode } from '../kube/api-error.js';
import type { JsonMap } from '../model/json.js';
import { asMap, dig, without } from '../model/json.js';
import { groupOf, isCustomResource, locatedOf, RBAC_GROUP } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/refs.js';
import { some } from '../model/text.js';
import { withLabels, withPodLabels } from '../plan/handover.js';
import { withHold } from '../plan/hold.js';
import { successorOf } from '../plan/swap.js';

import type { Planning } from './planning.js';
import type { LiveStep } from './step.js';
import { withNotes } from './step.js';

export const sayExactDrops = (fields: string[]) =>
  `--exact drops these fields, and undo does not bring them back: ${some(fields, 10)}`;

/** What the server would refuse in a new object with this content. */
export async function tryCreate(
  { target: { cluster } }: Planning,
  step: LiveStep,
  content: JsonMap,
): Promise<HelmFailure[]> {
  const body = successorOf(locatedOf(step), content, step.live.metadata);
  const reply = await dryRun(cluster.client, step, { type: 'create', body, query: {}, depth: 'metadata' });
  // The server validates an object before it finds that the old one has its name, its address or its place in a quota.
  const meetsItself =
    hasCode(reply, 409) || exceedsQuota(reply) || (hasCode(reply, 422) && /already allocated/.test(reply.detail));
  return meetsItself ? [] : dryRunResult(reply).failures;
}

/**
 * The new object keeps the live-only fields, as after any adoption, unless merging them does harm or is invalid: then it is
 * as --exact would make it.
 */
export async function withRecreate(planning: Planning, step: LiveStep, exact: boolean): Promise<LiveStep> {
  const { prediction } = step;
  if (!prediction?.effect) return step;
  const { write, before } = prediction.effect;
  const desired = contentOf(step, write.desired);
  const base = isRollingWorkload(step) ? withNewSelector(planning, step, before, desired) : before;

  const attempt = async (content: JsonMap) => {
    const after = creatable(step, content);
    const changes = differences(before, after, write.schema).filter(
      (change) => change.after !== undefined || !isServerDefault(step.kind, change.path, change.before),
    );
    return { effect: { write, before, after, changes }, failures: await tryCreate(planning, step, after) };
  };
  const previous = write.method === 'replace' ? base : write.previous && contentOf(step, write.previous);
  const rules = { ...mergeRules(write), offline: { builtIn: !isCustomResource(step) } };
  // A Job runs once, so nothing of the old one is worth keeping.
  const merged = await attempt(runsOnce(step) ? desired : merge(base, desired, previous, rules));
  const isSound = merged.failures.length === 0 && renamedContainers(merged.effect).length === 0;
  const drops = !runsOnce(step) && (exact || !isSound);
  const live = { ...base, metadata: write.live.metadata };
  const { effect, failures } = drops ? await attempt(exactContent({ ...write, live }, step.released)) : merged;

  const dropped = differences(merged.effect.after, effect.after, write.schema)
    .filter(({ path, before: value, after }) => after === undefined && !isServerDefault(step.kind, path, value))
    .map(({ path }) => formatPath(path));
  const replaced = {
    ...step,
    prediction: { effect, failures, warnings: [] },
    replacement: { interim: await interimOf(planning, step, base, effect.after) },
    merged: drops ? merged.effect.after : undefined,
  };
  return withNotes(
    replaced,
    `is replaced, and gets a new uid, to change ${some(immutableFields(prediction))}; ${costOf(step)}`,
    dropped.length > 0 &&
      (exact
        ? sayExactDrops(dropped)
        : `its live fields cannot be merged with the chart's, so it is recreated without: ${some(dropped, 10)}`),
  );
}

function runsOnce(ref: ObjectRef): boolean {
  return isWorkload(ref) && ['Job', 'Pod'].includes(ref.kind);
}

function costOf(ref: ObjectRef): string {
  if (isRollingWorkload(ref)) return 'its pods stay, and then roll';
  if (isJob(ref)) return 'its pods and their logs are deleted, and it runs again';
  if (isWorkload(ref)) return 'its pods end, and Helm creates it anew after its hooks';
  if (isService(ref)) return 'it is missing for a moment, and its address and load balancer may change';
  if (groupOf(ref.apiVersion) === RBAC_GROUP) return "its subjects lose the old role before Helm's hooks run";
  if (isCustomResource(ref)) return 'its controller sees a deletion, and may delete what the object stands for';
  return ['ConfigMap', 'Secret'].includes(ref.kind)
    ? 'it is missing for a moment, and running pods keep the old content until they are replaced'
    : 'it is missing for a moment';
}

/** The old workload under the chart's selector, with each label by which the chart's objects select its pods. */
function withNewSelector({ source, target }: Planning, step: LiveStep, before: JsonMap, desired: JsonMap): JsonMap {
  const labels = podLabelsOf(step, desired);
  const selector = dig(desired, 'spec', 'selector');
  const others = source.objects
    .filter(
      (object) =>
        selectsPods(object) && !object.hook && (object.namespace ?? target.release.namespace) === step.namespace,
    )
    .flatMap((object) => podSelectorsOf(object, object.content()))
    .filter((other) => selects(other, labels));
  const needed = [selector, ...others].flatMap(selectorKeys).map((key) => [key, labels[key] ?? null]);
  const template = withPodLabels(
    podTemplateOf(step, before),
    withLabels(podLabelsOf(step, before), Object.fromEntries(needed)),
  );
  return { ...before, spec: { ...asMap(before.spec), selector, template } };
}

/** The old version with the new immutable fields, as far as such a thing exists. Helm's write then brings the new version. */
async function interimOf(
  planning: Planning,
  step: LiveStep,
  old: JsonMap,
  wanted: JsonMap,
): Promise<JsonMap | undefined> {
  if (isRollingWorkload(step)) return withImmutables(old, wanted);
  if (isWorkload(step))
    return isJob(step) && planning.options.route.editsRender ? withHold(step, wanted, wanted) : undefined;
  const { selector, ports } = asMap(old.spec);
  const interim = isService(step)
    ? { ...wanted, spec: { ...asMap(wanted.spec), selector, ports } }
    : step.apiVersion === 'v1' &&
      ['ConfigMap', 'Secret'].includes(step.kind) && { ...without(old, ['immutable']), type: wanted.type };
  return interim && (await tryCreate(planning, step, interim)).length === 0 ? interim : wanted;
}
