import type { AdoptionStep } from '../adoption/step.js';
import type { TargetRelease } from '../cluster/cluster.js';
import { readFormer } from '../cluster/observe.js';
import { differences } from '../compare/compare.js';
import { mergePatch } from '../compare/merge-patch.js';
import { contentOf } from '../compare/normalise.js';
import { formatPath } from '../compare/path.js';
import { effectOf } from '../compare/prediction.js';
import { readObject } from '../kube/objects.js';
import { isSkipped } from '../manifests/observed.js';
import { Failure } from '../model/errors.js';
import { isCustomResource, keyOf, type LiveObject, locatedOf, nameOf } from '../model/kubernetes.js';
import { HELM_FIELD_MANAGER, isOwnedBy, RECORD } from '../model/marks.js';
import { indent } from '../model/text.js';
import { asRead } from '../plan/actions.js';
import type { Action } from '../plan/plan.js';
import { mapLimited } from '../system/async.js';
import { executePlan } from './writer.js';

/** After Helm has succeeded: fails unless all that was live is still there, and is the release's. */
export async function readBack({ cluster, release }: TargetRelease, steps: AdoptionStep[]): Promise<void> {
  cluster.context.progress('Reading the result back');
  const checked = steps.filter((step) => step.served && step.state !== 'skipped');
  const now = new Map((await readFormer(cluster, checked, 'metadata')).map((object) => [keyOf(object), object.live]));
  const problems = checked.flatMap((step) => {
    const live = now.get(keyOf(step));
    if (live && !isOwnedBy(live.metadata, release)) return [`${nameOf(step)} does not belong to the release`];
    // Others may go by themselves, as a finished Job does.
    if (step.state !== 'adopted' || live?.metadata.uid === step.live?.metadata.uid) return [];
    return [`${nameOf(step)} was ${live ? 'recreated' : 'deleted'}`];
  });
  if (problems.length === 0) return;
  throw new Failure(
    `Helm succeeded, but the cluster does not show it:\n\n${indent(problems)}`,
    'Look for a hook or a controller that acts on these objects.',
  );
}

/** Applies what client-side Helm leaves out of adopted custom resources, under Helm's name. */
export async function syncCustomResources(
  { cluster, release }: TargetRelease,
  steps: AdoptionStep[],
): Promise<AdoptionStep[]> {
  const isAdopted = (step: AdoptionStep) => !isSkipped(step) && step.live?.metadata.annotations?.[RECORD] !== undefined;
  const stale = new Map(
    steps.filter((step) => isAdopted(step) && isCustomResource(step)).map((step) => [keyOf(step), step]),
  );
  const before = new Map<string, LiveObject>();
  const planSync = async (step: AdoptionStep | undefined, live: LiveObject | undefined): Promise<Action[]> => {
    if (!step || !live || !isOwnedBy(live.metadata, release)) return [];
    const schema = await cluster.openApi.schemaOf(step);
    const desired = step.rendered.content();
    const effect = effectOf({ ref: step, method: 'client', live, desired, previous: undefined, schema });
    if (effect.changes.length === 0) return [];
    before.set(keyOf(step), live);
    const patch = mergePatch(effect.before, effect.after);
    const precondition = asRead(live.metadata);
    return [{ type: 'patch', target: locatedOf(step), precondition, patch, fieldManager: HELM_FIELD_MANAGER }];
  };
  const actions = await mapLimited([...stale.values()], cluster.client.concurrency, async (step) =>
    planSync(step, await readObject(cluster.client, step, 'whole')),
  );
  const { written, failure } = await executePlan(
    cluster,
    { stages: [{ name: 'sync', actions: actions.flat() }] },
    ({ target }) =>
      readObject(cluster.client, target, 'whole').then((live) => planSync(stale.get(keyOf(target)), live)),
  );
  if (failure) throw failure;
  const after = new Map(written.map(({ action, live }) => [keyOf(action.target), live]));
  return steps.map((step) => {
    const [from, to] = [before, after].map((objects) => objects.get(keyOf(step)));
    if (!from || !to || isSkipped(step)) return step;
    return {
      ...step,
      synced: differences(contentOf(step, from), contentOf(step, to)).map(({ path }) => formatPath(path)),
    };
  });
}
