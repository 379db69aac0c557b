import { foundDetails } from '../../helm/releases/as-found.js';
import { isNoRelease } from '../../helm/releases/history.js';
import { dryRunResult, isUnauthorised } from '../../kube/dry-run-reply.js';
import { changesAmbiguousList, withListsAhead } from '../../objects/compare/ambiguous.js';
import { clearedContents, droppedFields } from '../../objects/compare/cleared.js';
import { differences } from '../../objects/compare/compare.js';
import { touchesPodTemplate } from '../../objects/compare/fields.js';
import { mergePatch } from '../../objects/compare/merge-patch.js';
import { contentOf, LIFECYCLE_LISTS } from '../../objects/compare/normalise.js';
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
import { EDIT_FIELD_MANAGER, HOOK } from '../../objects/marks.js';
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
import { type AdoptionStep, isCleared, type LiveStep, mergedOf, replacementOf, stampOf } from './step.js';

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
export function tryExact(facts: Facts, step: LiveStep): Trial | undefined {
  const plain = step.prediction?.effect;
  return plain && tryAs(facts, step, plain, exactContentOf(facts, step, plain.write));
}

interface Trial {
  effect: Effect;
  failures: HelmFailure[];
}

/** The prediction for a Helm that leaves this content in the place of its own. */
export function tryAs(facts: Facts, step: LiveStep, plain: Effect, content: JsonMap): Trial {
  const { write } = plain;
  const { after, failures } = tryContent(facts, step, plain, content);
  // Only a server-side apply meets these, and the dry run of a patch does not.
  const ofApply =
    step.prediction?.failures.filter(({ cause }) => cause === 'field-conflict' || cause === 'not-applicable') ?? [];
  const effect = after ? effectOf(write, after) : effectOf({ ...write, method: 'replace', desired: content });
  return { effect: { ...effect, write }, failures: [...failures, ...ofApply] };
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
      prediction: { ...plain, ...prediction },
      treatment: { type: 'exact', stamp: stampOf(step), merged: plain.effect.after },
    },
    fields.length > 0 && facts.options.route !== 'rollback' && exactDrops(fields),
  );
}

/** For a server-side Helm: the managed fields that make its own apply remove the fields. */
export function fieldsForHelm(step: AdoptionStep): JsonMap | undefined {
  const effect = mergedOf(step) && step.prediction?.effect;
  if (effect?.write.method !== 'server') return undefined;
  const fields = droppedFields(
    replacementOf(step)?.interim ?? effect.before,
    effect.after,
    effect.write.schema,
    contentOf(step, effect.write.desired),
  );
  return isEmpty(fields) ? undefined : fields;
}

/** What a swap changes before an object's own write. */
export interface AfterSwap {
  selectorOf(service: ObjectRef): JsonMap | undefined;
  podLabelsIn(namespace: string): StringMap[] | undefined;
}

/**
 * A client-side Helm removes only what its old manifest lists. Where we can give it none, we remove those fields first,
 * and leave every other value as it is. That starts no pod, since `not-exact` refuses it for a pod template. A list that
 * Helm cannot merge is written here on every route.
 */
export function withClearingWrite(facts: Facts, step: AdoptionStep, swapped: AfterSwap): AdoptionStep {
  const effect = step.prediction?.effect;
  const { treatment } = step;
  if (
    !('merged' in treatment) ||
    !treatment.merged ||
    obstacleToExact(facts, step) ||
    !isPresent(step) ||
    effect?.write.method !== 'client'
  )
    return step;
  const { route } = facts.options;
  const switched = swapped.selectorOf(step);
  const base = replacementOf(step)?.interim ?? effect.before;
  const before = switched ? withSelector(base, switched) : base;

  const isListed = hasListing(facts, step);
  const ahead = withListsAhead(effect, before);
  if (isListed && !ahead) return step;
  const [oldValues, newValues] = isListed
    ? [ahead ?? before, effect.after]
    : clearedContents({ ...effect, before: ahead ?? before });
  const selection = isService(step) && !isListed ? selectionBeforeHelm(facts, step, before, swapped) : undefined;
  const finish = (content: JsonMap) => (selection ? withSelector(content, selection.selector) : content);
  // Client-side, Helm sends none of a custom resource's values, and only a deploy sends them afterwards.
  const helmDelivers = !isCustomResource(step) || can(route, 'run-helm');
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
    treatment: { ...treatment, renderEdit: selection?.renderEdit ?? treatment.renderEdit },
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

function hasListing({ options }: Facts, step: AdoptionStep): boolean {
  return step.listedAs !== undefined || options.route === 'rollback';
}

/** A write of ours would start `pods`, or come before `hooks`. Helm would remove the fields of `others`, or merge `lists` wrongly. */
export type Obstacle = 'pods' | 'others' | 'lists' | 'hooks';

/** Why this route cannot give the object its planned content. */
export function obstacleToExact(facts: Facts, step: AdoptionStep): Obstacle | undefined {
  const { route } = facts.options;
  const [effect, merged] = [step.prediction?.effect, mergedOf(step)];
  if (!effect) return undefined;
  const isListed = hasListing(facts, step);
  if (merged && route === 'bare' && withListsAhead(effect)) return 'lists';
  if (step.listedAs)
    return !can(route, 'edit-render') && sparingOthers(step.listedAs, step.rendered.content(), effect)
      ? 'others'
      : undefined;
  if (!merged || isListed || effect.write.method !== 'client' || !can(route, 'write')) return undefined;
  if (changesAmbiguousList(effect)) return 'lists';
  if (isWorkload(step) && touchesPodTemplate(differences(merged, effect.after))) return 'pods';
  const isEarly = isCustomResource(step) && !isCleared(step) && !can(route, 'run-helm');
  return isEarly && hasPreHooks(facts) ? 'hooks' : undefined;
}

function hasPreHooks({ source, history }: Facts): boolean {
  const event = isNoRelease(history) ? 'pre-install' : 'pre-upgrade';
  return !source.skipsHooks && source.objects.some(({ annotations }) => String(annotations[HOOK]).includes(event));
}
