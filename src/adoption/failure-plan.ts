/** What a deploy does if Helm fails. Whatever happens, one version is left serving, and the report says which. */

import type { TargetRelease } from '../cluster/cluster.js';
import { historyIfReadable } from '../cluster/cluster.js';
import { touchesPodTemplate } from '../compare/fields.js';
import { contentOf } from '../compare/normalise.js';
import { shapeOf } from '../compare/path.js';
import { hasCondition } from '../compare/pods.js';
import { isJob, isRollingWorkload, isWorkload, podTemplateOf } from '../compare/workloads.js';
import { readObject } from '../kube/objects.js';
import { readMany } from '../kube/read-many.js';
import { isPresent } from '../manifests/observed.js';
import { overlay } from '../model/json.js';
import { holdsData, locatedOf } from '../model/kubernetes.js';
import { isOwnedBy } from '../model/marks.js';
import { isGuarded } from '../ownership/guard.js';
import type { FormerObject, Plan, RestoreGuards } from '../plan/plan.js';
import { withoutIdle } from '../plan/plan.js';
import { lastSuccessIn } from '../releases/history.js';
import { mapLimited } from '../system/async.js';
import type { PlannerOptions } from './planning.js';
import type { AdoptionStep, DroppedStep, LiveStep, Planned } from './step.js';
import { stampedMetadata } from './step.js';

export async function planFailure(
  target: TargetRelease,
  { steps, dropped }: Planned,
  timeoutMs: number,
  options: PlannerOptions,
): Promise<Plan> {
  const { release, cluster } = target;
  const { mode, rollsBackTo } = options;
  const history = (await historyIfReadable(target)) ?? undefined;
  const changed = steps
    .filter(isPresent)
    .filter(
      (step) =>
        step.state !== 'skipped' && !holdsData(step) && (step.replacement || step.prediction?.effect?.changes.length),
    );
  const cleared = changed.filter(({ replacement, merged }) => replacement || merged);
  // Helm's own rollback restores only what the earlier revision lists, and an uninstall restores nothing.
  const helmRestores = (step: LiveStep) =>
    mode.atomic && rollsBackTo === undefined && !step.merged && history?.deployed?.copiesOf(step).length;
  const restored = cleared.length > 0 || mode.atomic ? changed.filter((step) => !helmRestores(step)) : [];
  const deleted =
    cleared.length > 0 && (!mode.atomic || rollsBackTo !== undefined)
      ? dropped.filter((step) => step.deleted && !holdsData(step) && !isWorkload(step))
      : [];
  const deletedWhole = await readMany(cluster.client, deleted, 'whole');

  const workloads = changed.filter(
    (step) => isRollingWorkload(step) && touchesPodTemplate(step.prediction?.effect?.changes ?? []),
  );
  // Going back after a migration is a risk of its own, so a new version that runs stays, unless Helm was told to be atomic.
  const mayStay = !mode.atomic && !cleared.some((step) => step.replacement && !isRollingWorkload(step));
  // Helm 3's own rollback fails on a live object that the failed revision has dropped.
  const helmCannot = mode.atomic && dropped.some(({ deleted }) => !deleted) && (await mode.major()) < 4;
  const revision = rollsBackTo ?? (helmCannot ? lastSuccessIn(history) : undefined);
  return withoutIdle([
    {
      type: 'restore-guards',
      summary: 'restore the guard',
      objects: await guardedObjects(target, [...steps, ...dropped], options),
    },
    {
      type: 'put-back',
      summary: mayStay && workloads.length > 0 ? 'unless the new version has rolled out, put back' : 'put back',
      objects: [
        ...restored.map(formerOf),
        ...[...deletedWhole].map(
          ([step, live]): FormerObject => ({
            ...locatedOf(step),
            content: contentOf(step, live),
            metadata: live.metadata,
            by: 'create',
            scales: false,
          }),
        ),
      ],
      release,
      timeoutMs,
      unlessRolledOut: mayStay ? workloads.map(locatedOf) : [],
    },
    ...(revision === undefined
      ? []
      : [
          {
            type: 'roll-back' as const,
            summary: `roll back to revision ${revision}${rollsBackTo ? '' : ', if Helm could not'}`,
            objects: [],
            revision,
          },
        ]),
    {
      type: 'read-versions',
      summary: 'say which version runs in',
      objects: workloads.map((step) => ({
        ...locatedOf(step),
        template: podTemplateOf(step, step.prediction?.effect?.before),
      })),
    },
  ]);
}

function formerOf(step: LiveStep): FormerObject {
  const { before = {}, changes = [], write } = step.prediction?.effect ?? {};
  // A Job that is created again would run again.
  const hasRun = isJob(step) && ['Complete', 'Failed'].some((type) => hasCondition(write?.live, type));
  return {
    ...locatedOf(step),
    content: step.replacement && hasRun ? overlay(before, { spec: { suspend: true } }) : before,
    metadata: stampedMetadata(step),
    by: step.replacement ? 'replace' : 'patch',
    scales: changes.some(({ path }) => shapeOf(path) === 'spec.replicas'),
  };
}

/** Helm 4.2, rolling back client-side to an object that the failed upgrade dropped, removes its live-only fields too. */
export async function guardedObjects(
  target: TargetRelease,
  steps: (AdoptionStep | DroppedStep)[],
  { mode, guard = true }: PlannerOptions,
): Promise<RestoreGuards['objects']> {
  const { client } = target.cluster;
  const history = (await historyIfReadable(target)) ?? undefined;
  const guarded = steps.filter((step): step is LiveStep | DroppedStep => {
    if (step.state === 'adoptable' || ('preexisting' in step && step.preexisting)) return guard;
    return (
      step.live !== undefined &&
      isOwnedBy(step.live.metadata, target.release) &&
      isGuarded(step, step.live.metadata, history)
    );
  });
  return mapLimited(guarded, client.concurrency, async (step) => {
    const leaves = step.reason.code === 'dropped' || step.reason.code === 'left-out';
    const whole = mode.atomic && leaves ? await readObject(client, step, 'whole') : undefined;
    return { ...locatedOf(step), live: whole ?? step.live, whole: whole !== undefined };
  });
}
