import { foundDetails } from '../../helm/releases/as-found.js';
import { dryRunResult, isUnauthorised } from '../../kube/dry-run-reply.js';
import { clearedContents, droppedFields } from '../../objects/compare/cleared.js';
import { differences } from '../../objects/compare/compare.js';
import { touchesPodTemplate } from '../../objects/compare/fields.js';
import { mergePatch } from '../../objects/compare/merge-patch.js';
import { LIFECYCLE_LISTS } from '../../objects/compare/normalise.js';
import { formatPath } from '../../objects/compare/path.js';
import {
  type Effect,
  effectOf,
  type HelmFailure,
  type HelmWrite,
  isRejected,
} from '../../objects/compare/prediction.js';
import { isCustomResource, locatedOf, type StringMap } from '../../objects/kubernetes.js';
import { isPresent } from '../../objects/manifests/observed.js';
import { EDIT_FIELD_MANAGER } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { hasLabels, isService, isWorkload, selectorOf } from '../../objects/workloads/workloads.js';
import { type Action, asRead } from '../../plan/action.js';
import { notice, withFindings } from '../../util/findings.js';
import { asMap, isEmpty, type JsonMap, without } from '../../util/json.js';
import { some } from '../../util/text.js';
import { sparingOthers } from '../as-found/listing.js';
import type { Facts } from '../facts.js';
import { can } from '../route.js';
import { exactContent, restoredContent } from './exact-content.js';
import { type AdoptionStep, isAdopted, type LiveStep, mergedOf, replacementOf, stampOf } from './step.js';

/** What the server says to the object with this content. Undefined when it cannot be asked. */
function tryContent({ options, dryRun }: Facts, step: LiveStep, { write, before }: Effect, content: JsonMap) {
  const patch = mergePatch(before, content);
  const query: Record<string, string> = write.method === 'server' ? { fieldValidation: 'Strict' } : {};
  // Helm will send the rest of the chart's metadata too, and may fail on that.
  const rest = without(asMap(write.desired.metadata), ['labels', 'annotations', ...LIFECYCLE_LISTS]);
  const body = { ...patch, metadata: { ...rest, ...asMap(patch.metadata) } };
  const reply = options.preflight === false ? undefined : dryRun(step, { type: 'merge', body, query, depth: 'whole' });
  return dryRunResult(isUnauthorised(reply) ? undefined : reply);
}

export const exactDrops = (fields: string[]) =>
  notice('as-asked', `--exact drops these fields: ${some(fields, 10)}`, { fields });

/** A rollback to an object that was stored whole also removes what Helm's own merge would leave of the later versions. */
export function restoresWhole({ options }: Facts, { rendered }: AdoptionStep): boolean {
  return options.route === 'rollback' && rendered.asFound !== undefined && foundDetails(rendered).whole !== undefined;
}

export function exactContentOf(facts: Facts, step: LiveStep, write: HelmWrite): JsonMap {
  return restoresWhole(facts, step) ? restoredContent(write) : exactContent(write, step.released);
}

/** The object as --exact would leave it. */
export function tryExact(facts: Facts, step: LiveStep): { effect: Effect; failures: HelmFailure[] } | undefined {
  const plain = step.prediction?.effect;
  if (!plain) return undefined;
  const { write } = plain;
  const content = exactContentOf(facts, step, write);
  const { after, failures } = tryContent(facts, step, plain, content);
  const conflicts = step.prediction?.failures.filter(({ cause }) => cause === 'field-conflict') ?? [];
  const effect = after ? effectOf(write, after) : effectOf({ ...write, method: 'replace', desired: content });
  return { effect: { ...effect, write }, failures: [...failures, ...conflicts] };
}

export function withExact(facts: Facts, step: LiveStep): LiveStep {
  const trial = tryExact(facts, step);
  const plain = step.prediction;
  if (!trial || !plain?.effect) return step;
  const { effect, failures } = trial;
  if (differences(plain.effect.after, effect.after, effect.write.schema).length === 0 && !isRejected(plain))
    return step;
  const fields = effect.changes.filter(({ after }) => after === undefined).map(({ path }) => formatPath(path));
  const prediction = { effect, failures };
  return withFindings(
    {
      ...step,
      prediction: { ...plain, ...prediction, stale: undefined },
      treatment: { type: 'exact', stamp: stampOf(step), merged: plain.effect.after },
    },
    fields.length > 0 && facts.options.route !== 'rollback' && exactDrops(fields),
  );
}

/** For a server-side Helm: the managed fields that make its own apply remove the fields. */
export function fieldsForHelm(step: AdoptionStep): JsonMap | undefined {
  const effect = mergedOf(step) && step.prediction?.effect;
  if (effect?.write.method !== 'server') return undefined;
  const fields = droppedFields(replacementOf(step)?.interim ?? effect.before, effect.after, effect.write.schema);
  return isEmpty(fields) ? undefined : fields;
}

/** What a swap changes before an object's own write. */
export interface AfterSwap {
  selectorOf(service: ObjectRef): JsonMap | undefined;
  podLabelsIn(namespace: string): StringMap[] | undefined;
}

/**
 * A client-side Helm removes only what its old manifest lists. Where we can give it none, we remove those fields first,
 * and leave every other value as it is. That starts no pod, since `not-exact` refuses it for a pod template.
 */
export function withClearingWrite(facts: Facts, step: AdoptionStep, swapped: AfterSwap): AdoptionStep {
  const effect = step.prediction?.effect;
  const isListed = step.listedAs !== undefined || facts.options.route === 'rollback';
  const { treatment } = step;
  if (
    !('merged' in treatment) ||
    !treatment.merged ||
    isListed ||
    obstacleToExact(facts, step) ||
    !isPresent(step) ||
    effect?.write.method !== 'client'
  )
    return step;
  const { route } = facts.options;
  const switched = swapped.selectorOf(step);
  const base = replacementOf(step)?.interim ?? effect.before;
  const before = switched ? withSelector(base, switched) : base;

  const [oldValues, newValues] = clearedContents({ ...effect, before });
  const selection = isService(step) ? selectionBeforeHelm(facts, step, before, swapped) : undefined;
  const finish = (content: JsonMap) => (selection ? withSelector(content, selection.selector) : content);
  // Client-side, Helm sends none of a custom resource's values, and only a deploy sends them afterwards.
  const helmDelivers = !isCustomResource(step) || (can(route, 'run-helm') && isAdopted(step));
  const isValid = (content: JsonMap) =>
    replacementOf(step) !== undefined || tryContent(facts, step, effect, content).failures.length === 0;
  const cleared = !helmDelivers ? effect.after : finish(isValid(finish(oldValues)) ? oldValues : newValues);

  const patch = mergePatch(before, cleared);
  const precondition = replacementOf(step) ? undefined : asRead(step.live.metadata);
  const edit: Action = {
    type: 'patch',
    target: locatedOf(step),
    precondition,
    followsCreate: replacementOf(step) !== undefined,
    patch,
    fieldManager: EDIT_FIELD_MANAGER,
  };
  return {
    ...step,
    treatment: { ...treatment, renderEdit: selection?.renderEdit },
    actions: { ...step.actions, exact: isEmpty(patch) ? [] : [edit] },
  };
}

function withSelector(service: JsonMap, selector: JsonMap): JsonMap {
  return { ...service, spec: { ...asMap(service.spec), selector: isEmpty(selector) ? undefined : selector } };
}

/** The chart's selector goes in early only where it selects the running pods. Otherwise Helm's own write removes the old keys. */
function selectionBeforeHelm({ options }: Facts, step: LiveStep, before: JsonMap, swapped: AfterSwap) {
  const [now, wanted] = [selectorOf(before), selectorOf(step.prediction?.effect?.after)];
  const dropped = Object.keys(now).filter((key) => !(key in wanted));
  if (dropped.length === 0) return { selector: now };
  const running = swapped.podLabelsIn(step.namespace)?.filter((labels) => hasLabels(labels, now));
  if (!can(options.route, 'edit-render') || running?.every((labels) => hasLabels(labels, wanted)))
    return { selector: wanted };
  return { selector: now, renderEdit: { spec: { selector: Object.fromEntries(dropped.map((key) => [key, null])) } } };
}

/** Why this route cannot remove the fields that an object is to lose: not without starting `pods`, or not without those of `others`. */
export function obstacleToExact({ options: { route } }: Facts, step: AdoptionStep): 'pods' | 'others' | undefined {
  const [effect, merged] = [step.prediction?.effect, mergedOf(step)];
  if (effect && step.listedAs)
    return !can(route, 'edit-render') && sparingOthers(step.listedAs, step.rendered.content(), effect)
      ? 'others'
      : undefined;
  if (!merged || effect?.write.method !== 'client' || !isWorkload(step)) return undefined;
  const startsPods =
    route !== 'rollback' && can(route, 'write') && touchesPodTemplate(differences(merged, effect.after));
  return startsPods ? 'pods' : undefined;
}
