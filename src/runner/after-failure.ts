import { putBackStages } from '../adoption/recreate.js';
import type { AdoptionPlan } from '../adoption/step.js';
import { historyIfReadable, type TargetRelease } from '../cluster/cluster.js';
import { differences } from '../compare/compare.js';
import { merge } from '../compare/merge.js';
import { mergePatch } from '../compare/merge-patch.js';
import { contentOf } from '../compare/normalise.js';
import { formatPath } from '../compare/path.js';
import { mergeRules } from '../compare/prediction.js';
import { readObject } from '../kube/objects.js';
import { asMap, isEmpty } from '../model/json.js';
import { keyOf, type LiveObject, type Located, locatedOf } from '../model/kubernetes.js';
import { isOwnedBy, RECORD, RESOURCE_POLICY, sparedByUpgrade } from '../model/marks.js';
import { isGuarded } from '../ownership/guard.js';
import { asRead } from '../plan/actions.js';
import type { Action, Step } from '../plan/plan.js';
import { mapLimited } from '../system/async.js';
import { executePlan } from './writer.js';

/** A guarded object as it was just before Helm wrote. */
export interface Snapshot extends Located {
  live: LiveObject;
  whole: boolean;
}

/** Helm 4.2, rolling back client-side to an object that the failed upgrade dropped, removes its live-only fields too. */
export async function takeSnapshots(
  target: TargetRelease,
  plan: AdoptionPlan,
  rollsBack: boolean,
): Promise<Snapshot[]> {
  const { client } = target.cluster;
  const history = (await historyIfReadable(target)) ?? undefined;
  const guarded = [...plan.steps, ...plan.dropped].flatMap(({ live, ...step }) =>
    live && isOwnedBy(live.metadata, target.release) && isGuarded(step, live.metadata, history)
      ? [{ ...step, live }]
      : [],
  );
  return mapLimited(guarded, client.concurrency, async (step) => {
    const leaves = step.reason.code === 'dropped' || step.reason.code === 'left-out';
    const whole = rollsBack && leaves ? await readObject(client, step, 'whole') : undefined;
    return { ...locatedOf(step), live: whole ?? step.live, whole: whole !== undefined };
  });
}

/** After Helm has failed: puts back the workloads that we replaced, and what its rollback took from guarded objects. */
export async function recover<P extends AdoptionPlan>(
  target: TargetRelease,
  plan: P,
  snapshots: Snapshot[],
): Promise<P> {
  const { cluster } = target;
  const restored = new Map<string, string[]>();
  const planRestore = async (snapshot: Snapshot | undefined): Promise<Action[]> => {
    const live = snapshot && (await readObject(cluster.client, snapshot, snapshot.whole ? 'whole' : 'metadata'));
    if (!snapshot || !live || live.metadata.uid !== snapshot.live.metadata.uid) return [];
    const record = snapshot.live.metadata.annotations?.[RECORD];
    const annotations = {
      ...(!sparedByUpgrade(live.metadata) && { [RESOURCE_POLICY]: 'keep' }),
      ...(record !== undefined && live.metadata.annotations?.[RECORD] !== record && { [RECORD]: record }),
    };
    let content = {};
    if (snapshot.whole) {
      const schema = await cluster.openApi.schemaOf(snapshot);
      const [before, now] = [contentOf(snapshot, snapshot.live), contentOf(snapshot, live)];
      const whole = merge(before, now, undefined, mergeRules({ ref: snapshot, method: 'client', schema }));
      restored.set(
        keyOf(snapshot),
        differences(now, whole, schema).map(({ path }) => formatPath(path)),
      );
      content = mergePatch(now, whole);
    }
    if (isEmpty(annotations) && isEmpty(content)) return [];
    const metadata = asMap(asMap(content).metadata);
    const patch = {
      ...content,
      metadata: { ...metadata, annotations: { ...asMap(metadata.annotations), ...annotations } },
    };
    return [{ type: 'patch', target: locatedOf(snapshot), precondition: asRead(live.metadata), patch }];
  };

  cluster.context.progress('Putting back what the failure changed');
  const actions = (await mapLimited(snapshots, cluster.client.concurrency, planRestore)).flat();
  const byKey = new Map(snapshots.map((snapshot) => [keyOf(snapshot), snapshot]));
  const guard = await executePlan(cluster, { stages: [{ name: 'restore', actions }] }, (action) =>
    planRestore(byKey.get(keyOf(action.target))),
  );
  if (guard.failure) throw guard.failure;
  // A pod that has gone meanwhile needs no label.
  const { failure, written } = await executePlan(
    cluster,
    { stages: await putBackStages(cluster, plan.steps) },
    async () => [],
  );
  if (failure) throw failure;

  const putBack = new Set(
    written.filter(({ action }) => action.type === 'create').map(({ action }) => keyOf(action.target)),
  );
  const noted = <T extends Step>(step: T): T => {
    const fields = restored.get(keyOf(step)) ?? [];
    if (putBack.has(keyOf(step))) return { ...step, notes: [{ code: 'put-back' }] };
    return fields.length > 0 ? { ...step, notes: [...step.notes, { code: 'restored-after-helm', fields }] } : step;
  };
  return { ...plan, steps: plan.steps.map(noted), dropped: plan.dropped.map(noted) };
}
