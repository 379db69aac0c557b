/** The part of a deploy's plan from Helm's run on. */

import { historyIfReadable, type TargetRelease } from '../cluster/cluster.js';
import type { HelmArguments } from '../helm/arguments.js';
import { flagWords } from '../helm/pflag.js';
import { readObject } from '../kube/objects.js';
import { isCustomResource, keyOf, locatedOf, refOf } from '../model/kubernetes.js';
import { isOwnedBy, RECORD } from '../model/marks.js';
import { commandLine, some } from '../model/text.js';
import { isGuarded } from '../ownership/guard.js';
import { type HelmRun, type Plan, type RestoreGuards, withoutIdle } from '../plan/plan.js';
import { withWarnings } from '../plan/step.js';
import type { Execution } from '../runner/writer.js';
import { mapLimited } from '../system/async.js';
import { digestsOf } from './digests.js';
import type { PlannerOptions } from './planning.js';
import type { AdoptionStep, DroppedStep, LiveStep, Planned } from './step.js';

/** The flags that decide how Helm writes. The others decide what it renders, which the digests cover. */
const WRITE_FLAGS =
  `atomic cleanup-on-fail create-namespace disable-openapi-validation force force-conflicts force-replace
  history-max install labels no-hooks replace rollback-on-failure server-side skip-crds take-ownership timeout wait
  wait-for-jobs`.split(/\s+/);

export function helmRun(args: HelmArguments, objects: HelmRun['objects'] = [], onFailure: Plan = []): HelmRun {
  const flags = flagWords(args.flags.filter(({ name }) => WRITE_FLAGS.includes(name))).sort();
  const command = ['helm', ...args.positionals.slice(0, 2), ...flags];
  return { type: 'helm', summary: `run ${commandLine(command)}`, objects, command, onFailure };
}

export async function planHelm(
  target: TargetRelease,
  { steps, dropped }: Planned,
  args: HelmArguments,
  options: PlannerOptions,
): Promise<Plan> {
  const { release } = target;
  const applied = steps.filter(({ state }) => state !== 'skipped');
  const rendered = options.detail ? steps.filter(({ reason }) => reason.code !== 'left-out') : [];
  const recreated = steps.flatMap(({ actions, prediction, ...step }) =>
    actions.orphan?.length && prediction?.effect ? [{ ...locatedOf(step), content: prediction.effect.before }] : [],
  );
  const onFailure = withoutIdle([
    {
      type: 'restore-guards',
      summary: 'restore the guard',
      objects: await guardedObjects(target, [...steps, ...dropped], options),
    },
    { type: 'put-back', summary: 'put back what was recreated', objects: recreated },
  ]);
  const custom = applied.filter((step) => isCustomResource(step) && isAdopted(step));
  const leftOutByHelm = custom.length > 0 && (await options.mode.actual()) === 'client' ? custom : [];
  return withoutIdle([
    helmRun(
      args,
      rendered.map((step) => ({ ...refOf(step), digests: digestsOf(step, release) })),
      onFailure,
    ),
    {
      type: 'read-back',
      summary: 'confirm that the release owns',
      objects: applied
        .filter(({ served }) => served)
        .map((step) => ({ ...refOf(step), uid: step.state === 'adoptable' ? step.live?.metadata.uid : undefined })),
      release,
    },
    {
      type: 'apply-custom-resources',
      summary: 'apply the fields that client-side Helm leaves out',
      objects: leftOutByHelm.map((step) => ({ ...locatedOf(step), content: step.rendered.content() })),
      release,
    },
  ]);
}

function isAdopted({ state, preexisting, live }: AdoptionStep): boolean {
  return state === 'adoptable' || preexisting || live?.metadata.annotations?.[RECORD] !== undefined;
}

/** Helm 4.2, rolling back client-side to an object that the failed upgrade dropped, removes its live-only fields too. */
async function guardedObjects(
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

/** Notes in the steps what the operations after Helm's run did to their objects. */
export function withEffectsOfHelm(planned: Planned, affected: Execution['affected']): Planned {
  if (affected.length === 0) return planned;
  const effects = new Map(affected.map((effect) => [keyOf(effect.object), effect]));
  const noted = <T extends AdoptionStep | DroppedStep>(step: T): T => {
    const { by, fields = [] } = effects.get(keyOf(step)) ?? {};
    if (by === 'put-back')
      return { ...step, warnings: ['was replaced, and is put back as it was because Helm failed'] };
    if (by === 'restore-guards')
      return withWarnings(step, `Helm's rollback removed these fields, and they were put back: ${some(fields, 10)}`);
    return by === 'apply-custom-resources' && step.state !== 'skipped' ? { ...step, applied: fields } : step;
  };
  return { ...planned, steps: planned.steps.map(noted), dropped: planned.dropped.map(noted) };
}
