import { dryRun, dryRunResult, isUnauthorised } from '../cluster/dry-run.js';
import { listIfAllowed } from '../cluster/neighbours.js';
import { differences } from '../compare/compare.js';
import { exactContent } from '../compare/exact.js';
import { mergePatch } from '../compare/merge-patch.js';
import { LIFECYCLE_LISTS } from '../compare/normalise.js';
import { formatPath } from '../compare/path.js';
import { type Effect, effectOf, type HelmFailure, type HelmWrite, isRejected } from '../compare/prediction.js';
import { asMap, dig, type JsonMap, without } from '../model/json.js';
import { locatedOf } from '../model/kubernetes.js';
import { EDIT_FIELD_MANAGER } from '../model/marks.js';
import { some } from '../model/text.js';
import { type Action, asRead } from '../plan/action.js';
import type { Planning } from './planning.js';
import type { LiveStep } from './step.js';

export const sayExactDrops = (fields: string[]) =>
  `--exact drops these fields, and undo does not bring them back: ${some(fields, 10)}`;

export async function exactContentOf(planning: Planning, step: LiveStep, write: HelmWrite): Promise<JsonMap> {
  const wouldReset =
    dig(write.live, 'spec', 'replicas') !== undefined && dig(write.desired, 'spec', 'replicas') === undefined;
  return exactContent(write, {
    released: step.released,
    autoscaled: wouldReset && (await isAutoscaled(planning, step)),
  });
}

/** If listing autoscalers is forbidden, assume that there is one. */
async function isAutoscaled({ target, source }: Planning, { kind, name, namespace }: LiveStep): Promise<boolean> {
  const live = await listIfAllowed(target.cluster, 'autoscaling/v2', 'HorizontalPodAutoscaler', namespace, 'whole');
  const rendered = source.objects
    .filter((object) => object.kind === 'HorizontalPodAutoscaler')
    .map((object) => object.content());
  const targets = [...rendered, ...(live ?? []).map((scaler) => scaler.live)].map((scaler) =>
    asMap(dig(scaler, 'spec', 'scaleTargetRef')),
  );
  return !live || targets.some((scaled) => scaled.kind === kind && scaled.name === name);
}

/** What the server says to the object as --exact would leave it. Undefined when it cannot be asked. */
export async function tryExact(
  planning: Planning,
  step: LiveStep,
): Promise<{ patch: JsonMap; effect: Effect; failures: HelmFailure[] } | undefined> {
  const plain = step.prediction?.effect;
  if (!plain) return undefined;
  const { write } = plain;
  const content = await exactContentOf(planning, step, write);
  const patch = mergePatch(plain.before, content);
  const query: Record<string, string> = write.method === 'server' ? { fieldValidation: 'Strict' } : {};
  // Helm will send the rest of the chart's metadata too, and may fail on that.
  const rest = without(asMap(write.desired.metadata), ['labels', 'annotations', ...LIFECYCLE_LISTS]);
  const body = { ...patch, metadata: { ...rest, ...asMap(patch.metadata) } };
  const asks = planning.options.preflight !== false;
  const reply = asks
    ? await dryRun(planning.target.cluster.client, step, { type: 'merge', body, query, depth: 'whole' })
    : undefined;
  const { after, failures } = dryRunResult(isUnauthorised(reply) ? undefined : reply);
  // Our write would take the field from its manager, so a conflict that Helm would have stands.
  const conflicts = step.prediction?.failures.filter(({ cause }) => cause === 'field-conflict') ?? [];
  const effect = after ? effectOf(write, after) : effectOf({ ...write, method: 'replace', desired: content });
  return { patch, effect: { ...effect, write }, failures: [...failures, ...conflicts] };
}

/** Helm cannot drop what it never set, so we write the object ourselves: in one step, since half of it may be invalid. */
export async function withExact(planning: Planning, step: LiveStep): Promise<LiveStep> {
  const trial = await tryExact(planning, step);
  const plain = step.prediction;
  if (!trial || !plain?.effect) return step;
  const { effect, failures, patch } = trial;
  const gone = differences(plain.effect.after, effect.after, effect.write.schema);
  if (gone.length === 0 && !isRejected(plain)) return step;

  const { metadata } = effect.write.live;
  const target = locatedOf(step);
  const edit: Action = {
    type: 'patch',
    target,
    precondition: asRead(step.live.metadata),
    patch,
    fieldManager: EDIT_FIELD_MANAGER,
  };
  // The claims that this write gets would conflict with Helm's later ones, so the next patch puts the others back.
  const [stamp] = step.actions.stamp ?? [];
  const claims = { managedFields: dig(stamp, 'patch', 'metadata', 'managedFields') ?? metadata.managedFields };
  const follows: Action =
    stamp?.type === 'patch'
      ? { ...stamp, preserves: undefined, patch: { metadata: { ...asMap(stamp.patch.metadata), ...claims } } }
      : { type: 'patch', target, patch: { metadata: claims } };
  const fields = effect.changes.filter(({ after }) => after === undefined).map(({ path }) => formatPath(path));
  const warnings = [...plain.warnings, ...(fields.length > 0 ? [sayExactDrops(fields)] : [])];
  return {
    ...step,
    prediction: { effect, failures, warnings },
    actions: { ...step.actions, exact: [edit], stamp: [follows] },
  };
}
