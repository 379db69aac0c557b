/** Where Helm's merge would not lead to the chart's version of an object, this plans what does. */

import { isDeepStrictEqual } from 'node:util';
import { renderedIn } from '../../helm/releases/as-found.js';
import { currentRevision, type History, hasSucceeded } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { changesAmbiguousList, withAmbiguousLists, withListsAhead } from '../../objects/compare/ambiguous.js';
import { differences } from '../../objects/compare/compare.js';
import { withoutDropped, withoutExcluded } from '../../objects/compare/leftovers.js';
import { contentOf } from '../../objects/compare/normalise.js';
import { formatPath, withValueAt } from '../../objects/compare/path.js';
import type { HelmWrite } from '../../objects/compare/prediction.js';
import { type Effect, isRejected, leftByHelm } from '../../objects/compare/prediction.js';
import { isAggregated } from '../../objects/compare/sendable.js';
import { typeOf } from '../../objects/kubernetes.js';
import { isKubectl } from '../../objects/managed-fields.js';
import { FIELD_MANAGER, HELM_FIELD_MANAGER } from '../../objects/marks.js';
import { autoscalerSpec } from '../../objects/typed.js';
import { isWorkload, podSpecOf, podTemplateOf } from '../../objects/workloads/workloads.js';
import { type MaybeFinding, warning, withFindings } from '../../util/findings.js';
import { asMap, dig, type JsonMap } from '../../util/json.js';
import { some } from '../../util/text.js';
import type { Facts } from '../facts.js';
import { tryAs } from './exact.js';
import { isNeverDropped } from './exact-content.js';
import { type AdoptionStep, isAdopting, isCleared, type LiveStep, stampOf } from './step.js';

export function withDelivery(facts: Facts, step: LiveStep): LiveStep {
  const { prediction } = step;
  const effect = prediction?.effect;
  // Without Helm's old manifest, its merge cannot be told.
  if (!effect || (!facts.records && !isAdopting(step))) return step;
  const { write } = effect;
  const yields = yieldedField(facts, step, effect);
  const wanted = withValueAt(
    isCleared(step) ? effect.after : chartsVersion(facts, step, effect),
    yields,
    effect.before,
  );
  const tried =
    differences(effect.after, wanted, write.schema).length > 0 ? tryAs(facts, step, effect, wanted) : undefined;
  const final = tried?.effect ?? effect;
  // A client-side Helm fails on an old manifest that it cannot read, also where the object is to stay as it is.
  const isOther =
    differences(effect.after, final.after, write.schema).length > 0 ||
    (tried && isRejected(prediction) && !isRejected(tried)) ||
    withListsAhead(final) ||
    changesAmbiguousList(final);
  const merged =
    (isAppliedAnyway(facts, step) ? undefined : leftByHelm(effect)) ?? (isOther ? effect.after : undefined);
  if (!merged) return step;
  if (facts.options.route === 'bare' && facts.options.guard === false && !isCleared(step))
    return withFindings(step, notApplied(merged, final));
  return {
    ...step,
    yields,
    prediction: { ...prediction, ...tried },
    treatment: 'merged' in step.treatment ? step.treatment : { type: 'deliver', stamp: stampOf(step), merged },
  };
}

/** An adopted custom resource gets the chart's values from Helm by the revision "as found", or from us after an install. */
function isAppliedAnyway({ options: { route, guard = true } }: Facts, step: LiveStep): boolean {
  return isAdopting(step) && route !== 'post-renderer' && (guard || route !== 'bare');
}

function notApplied(merged: JsonMap, { after, write }: Effect): MaybeFinding {
  const fields = differences(merged, after, write.schema).map(({ path }) => formatPath(path));
  const message = `plain Helm will not give these fields the chart's values: ${some(fields, 10)}. \`kubectl adopt upgrade\` does`;
  return fields.length > 0 && warning('not-applied', message, { fields });
}

function chartsVersion({ history }: Facts, step: LiveStep, { write, after }: Effect): JsonMap {
  if (write.method === 'replace') return after;
  const isEditor = (manager: string) => isKubectl(manager) || [HELM_FIELD_MANAGER, FIELD_MANAGER].includes(manager);
  const mayGo = (managers: string[], shape: string) => managers.every(isEditor) && !isNeverDropped(step, shape);
  // A failed revision may have ended before it wrote the object.
  const wasWritten = (managers: string[], shape: string) =>
    managers.includes(HELM_FIELD_MANAGER) && mayGo(managers, shape);
  // What a revision lists as found, no chart has dropped.
  const deployed = write.previous && renderedIn(currentRevision(history)?.copiesOf(step).at(-1));
  const current = deployed ? withoutDropped(write, after, deployed, mayGo) : after;
  const cleaned = failedSinceDeploy(history)
    .flatMap((revision) => revision.copiesOf(step).filter(({ asFound }) => !asFound))
    .reduce((content, copy) => withoutDropped(write, content, copy.content(), wasWritten), current);
  // At an adoption, the user says with --exact whether the former applier's fields may go.
  return isAdopting(step)
    ? cleaned
    : withoutFormerAccount({ ...write, previous: deployed }, withoutExcluded(write, cleaned));
}

/** The server copies a pod's account into an older field, and from there back again when only the newer one is removed. */
function withoutFormerAccount({ ref, desired, previous, live }: HelmWrite, content: JsonMap): JsonMap {
  const accountOf = (object: JsonMap | undefined) => podSpecOf(ref, object).serviceAccountName;
  const isSet = accountOf(desired) || dig(podTemplateOf(ref, desired), 'spec', 'serviceAccount');
  const isDropped = accountOf(previous) || (accountOf(live) && !accountOf(content));
  if (!isWorkload(ref) || isSet || !isDropped) return content;
  const copy = structuredClone(content);
  const pod = asMap(podTemplateOf(ref, copy).spec);
  for (const key of ['serviceAccountName', 'serviceAccount']) delete pod[key];
  return copy;
}

/** Helm upgrades from the last deployed revision, and so forgets what these have set. */
export function failedSinceDeploy(history: History | undefined): Revision[] {
  const revisions = history?.revisions ?? [];
  const success = revisions.findIndex((revision) => hasSucceeded(revision) && revision.found.length === 0);
  return revisions
    .slice(0, success === -1 ? undefined : success)
    .filter(({ status, isDamaged }) => status === 'failed' && !isDamaged);
}

function yieldedField(facts: Facts, step: LiveStep, { write, before, after }: Effect): string[] | undefined {
  const path = isAggregated(step, write.desired) ? ['rules'] : ['spec', 'replicas'];
  const [was, is] = [write.previous, write.desired].map((manifest) => dig(manifest, ...path));
  const isLost =
    was !== undefined &&
    (is ?? undefined) === undefined &&
    !isDeepStrictEqual(dig(before, ...path), dig(after, ...path));
  return isLost && (path[0] === 'rules' || isAutoscaled(facts, step)) ? path : undefined;
}

const AUTOSCALERS = /^(?:autoscaling\/HorizontalPodAutoscaler|keda\.sh\/ScaledObject)$/;

function isAutoscaled({ observed, list }: Facts, { kind, name, namespace }: LiveStep): boolean {
  const scales = (autoscaler: JsonMap) => {
    const target = autoscalerSpec(autoscaler).scaleTargetRef;
    return target?.name === name && (target.kind ?? 'Deployment') === kind;
  };
  const rendered = observed.filter((object) => object.namespace === namespace && AUTOSCALERS.test(typeOf(object)));
  return (
    rendered.some((object) => scales(object.rendered.content())) ||
    (list('autoscaling/v2', 'HorizontalPodAutoscaler', namespace, 'whole') ?? []).some(({ live }) => scales(live))
  );
}

/** The document of an old manifest, such that a client-side Helm leaves alone what we settle for it. */
export function withSettledFields({ yields }: AdoptionStep, effect: Effect, listed: JsonMap): JsonMap {
  const { ref, desired } = effect.write;
  return withValueAt(withAmbiguousLists(effect, listed, contentOf(ref, desired)), yields, {});
}

/** A server-side Helm leaves a field that it does not own. */
export function fieldsFromHelm({ yields, prediction }: AdoptionStep): JsonMap | undefined {
  const isServerSide = prediction?.effect?.write.method === 'server';
  return isServerSide ? yields?.reduceRight<JsonMap>((inner, key) => ({ [`f:${key}`]: inner }), {}) : undefined;
}

/** Where we can give Helm no old manifest, the render repeats the live value. */
export function yieldedValue({ yields, listedAs, prediction }: AdoptionStep): JsonMap | undefined {
  const effect = prediction?.effect;
  return yields && effect && !listedAs && effect.write.method !== 'server'
    ? withValueAt({}, yields, effect.before)
    : undefined;
}
