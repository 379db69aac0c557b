import { foundDetails } from '../../helm/releases/as-found.js';
import { clearedContents, droppedFields } from '../../objects/compare/cleared.js';
import { differences } from '../../objects/compare/compare.js';
import { mergePatch } from '../../objects/compare/merge-patch.js';
import { LIFECYCLE_LISTS } from '../../objects/compare/normalise.js';
import { formatPath } from '../../objects/compare/path.js';
import type { Effect, HelmFailure, HelmWrite } from '../../objects/compare/prediction.js';
import { effectOf, isRejected } from '../../objects/compare/prediction.js';
import { isCustomResource, locatedOf } from '../../objects/kubernetes.js';
import { isPresent } from '../../objects/manifests/observed.js';
import { EDIT_FIELD_MANAGER } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { hasLabels, isService, selectorOf } from '../../objects/workloads/workloads.js';
import type { Action } from '../../plan/action.js';
import { asRead } from '../../plan/action.js';
import { notice, withFindings } from '../../util/findings.js';
import type { JsonMap } from '../../util/json.js';
import { asMap, isEmpty, without } from '../../util/json.js';
import { some } from '../../util/text.js';
import type { Planning } from '../planning.js';
import { dryRun, dryRunResult, isUnauthorised } from '../read/dry-run.js';
import { exactContent, restoredContent } from './exact-content.js';
import type { AdoptionStep, LiveStep } from './step.js';
import { isAdopted } from './step.js';

/** What the server says to the object with this content. Undefined when it cannot be asked. */
async function tryContent({ options, target }: Planning, step: LiveStep, { write, before }: Effect, content: JsonMap) {
  const patch = mergePatch(before, content);
  const query: Record<string, string> = write.method === 'server' ? { fieldValidation: 'Strict' } : {};
  // Helm will send the rest of the chart's metadata too, and may fail on that.
  const rest = without(asMap(write.desired.metadata), ['labels', 'annotations', ...LIFECYCLE_LISTS]);
  const body = { ...patch, metadata: { ...rest, ...asMap(patch.metadata) } };
  const reply =
    options.preflight === false
      ? undefined
      : await dryRun(target.cluster.client, step, { type: 'merge', body, query, depth: 'whole' });
  return dryRunResult(isUnauthorised(reply) ? undefined : reply);
}

export const exactDrops = (fields: string[]) =>
  notice('as-asked', `--exact drops these fields: ${some(fields, 10)}`, { fields });

/** A rollback to an object that was stored whole also removes what Helm's own merge would leave of the later versions. */
export function restoresWhole({ options }: Planning, { rendered }: AdoptionStep): boolean {
  return options.route.goesBack && rendered.asFound !== undefined && foundDetails(rendered).whole !== undefined;
}

export function exactContentOf(planning: Planning, step: LiveStep, write: HelmWrite): JsonMap {
  return restoresWhole(planning, step) ? restoredContent(write) : exactContent(write, step.released);
}

/** The object as --exact would leave it. */
export async function tryExact(
  planning: Planning,
  step: LiveStep,
): Promise<{ effect: Effect; failures: HelmFailure[] } | undefined> {
  const plain = step.prediction?.effect;
  if (!plain) return undefined;
  const { write } = plain;
  const content = exactContentOf(planning, step, write);
  const { after, failures } = await tryContent(planning, step, plain, content);
  const conflicts = step.prediction?.failures.filter(({ cause }) => cause === 'field-conflict') ?? [];
  const effect = after ? effectOf(write, after) : effectOf({ ...write, method: 'replace', desired: content });
  return { effect: { ...effect, write }, failures: [...failures, ...conflicts] };
}

export async function withExact(planning: Planning, step: LiveStep): Promise<LiveStep> {
  const trial = await tryExact(planning, step);
  const plain = step.prediction;
  if (!trial || !plain?.effect) return step;
  const { effect, failures } = trial;
  if (differences(plain.effect.after, effect.after, effect.write.schema).length === 0 && !isRejected(plain))
    return step;
  const fields = effect.changes.filter(({ after }) => after === undefined).map(({ path }) => formatPath(path));
  const prediction = { effect, failures, findings: plain.findings };
  return withFindings(
    { ...step, prediction, merged: plain.effect.after },
    fields.length > 0 && !planning.options.route.goesBack && exactDrops(fields),
  );
}

/** For a server-side Helm: the claims that make its own apply remove the fields. */
export function fieldsForHelm({ merged, prediction, replacement }: AdoptionStep): JsonMap | undefined {
  const effect = merged && prediction?.effect;
  if (effect?.write.method !== 'server') return undefined;
  const fields = droppedFields(replacement?.interim ?? effect.before, effect.after, effect.write.schema);
  return isEmpty(fields) ? undefined : fields;
}

/** What a swap changes before an object's own write. */
export interface AfterSwap {
  selectorOf(service: ObjectRef): JsonMap | undefined;
  podLabelsIn(namespace: string): Promise<JsonMap[] | undefined>;
}

/**
 * A client-side Helm removes only what its old manifest lists. Where we can give it none, we remove those fields first,
 * and leave every other value as it is. That starts no pod, since `not-exact` refuses it for a pod template.
 */
export async function withClearingWrite(
  planning: Planning,
  step: AdoptionStep,
  swapped: AfterSwap,
): Promise<AdoptionStep> {
  const effect = step.prediction?.effect;
  const isListed = step.listedAs !== undefined || planning.options.route.goesBack;
  if (!step.merged || isListed || step.inexact || !isPresent(step) || effect?.write.method !== 'client') return step;
  const { route } = planning.options;
  const switched = swapped.selectorOf(step);
  const base = step.replacement?.interim ?? effect.before;
  const before = switched ? withSelector(base, switched) : base;

  const [oldValues, newValues] = clearedContents({ ...effect, before });
  const selection = isService(step) ? await selectionBeforeHelm(planning, step, before, swapped) : undefined;
  const finish = (content: JsonMap) => (selection ? withSelector(content, selection.selector) : content);
  // Client-side, Helm sends none of a custom resource's values, and only a deploy sends them afterwards.
  const helmDelivers = !isCustomResource(step) || (route.runsHelm && isAdopted(step));
  const isValid = async (content: JsonMap) =>
    step.replacement !== undefined || (await tryContent(planning, step, effect, content)).failures.length === 0;
  const cleared = !helmDelivers ? effect.after : finish((await isValid(finish(oldValues))) ? oldValues : newValues);

  const patch = mergePatch(before, cleared);
  const precondition = step.replacement ? undefined : asRead(step.live.metadata);
  const edit: Action = {
    type: 'patch',
    target: locatedOf(step),
    precondition,
    followsCreate: step.replacement !== undefined,
    patch,
    fieldManager: EDIT_FIELD_MANAGER,
  };
  return {
    ...step,
    renderEdit: selection?.renderEdit,
    actions: { ...step.actions, exact: isEmpty(patch) ? [] : [edit] },
  };
}

function withSelector(service: JsonMap, selector: JsonMap): JsonMap {
  return { ...service, spec: { ...asMap(service.spec), selector: isEmpty(selector) ? undefined : selector } };
}

/** The chart's selector goes in early only where it selects the running pods. Otherwise Helm's own write removes the old keys. */
async function selectionBeforeHelm({ options }: Planning, step: LiveStep, before: JsonMap, swapped: AfterSwap) {
  const [now, wanted] = [selectorOf(before), selectorOf(step.prediction?.effect?.after)];
  const dropped = Object.keys(now).filter((key) => !(key in wanted));
  if (dropped.length === 0) return { selector: now };
  const running = (await swapped.podLabelsIn(step.namespace))?.filter((labels) => hasLabels(labels, now));
  if (!options.route.editsRender || running?.every((labels) => hasLabels(labels, wanted))) return { selector: wanted };
  return { selector: now, renderEdit: { spec: { selector: Object.fromEntries(dropped.map((key) => [key, null])) } } };
}
