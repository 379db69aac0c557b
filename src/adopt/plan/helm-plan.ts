/** The part of a deploy's plan from Helm's run on. */

import type { HelmArguments } from '../../helm/arguments.js';
import type { TargetRelease } from '../../helm/cluster.js';
import { flagWords } from '../../helm/pflag.js';
import { asFirstUpgrade, asReplacingInstall, withoutRollback } from '../../helm/verbs.js';
import { differences } from '../../objects/compare/compare.js';
import { touchesPodTemplate } from '../../objects/compare/fields.js';
import { isCustomResource, keyOf, locatedOf, refOf } from '../../objects/kubernetes.js';
import type { ConfirmAlone, RollPods } from '../../plan/plan.js';
import { type HelmRun, type Plan, withoutIdle } from '../../plan/plan.js';
import type { Execution } from '../../plan/runner/writer.js';
import { stageOf } from '../../plan/step.js';
import { groupBy } from '../../util/collections.js';
import { parseDuration } from '../../util/duration.js';
import { warning, withFindings } from '../../util/findings.js';
import { dig } from '../../util/json.js';
import { commandLine, some } from '../../util/text.js';
import type { HelmStart } from '../as-found/decision.js';
import type { PlannerOptions } from '../planning.js';
import { digestsOf } from './digests.js';
import { planFailure } from './failure-plan.js';
import type { AdoptionStep, DroppedStep, Planned } from './step.js';
import { isAdopted } from './step.js';

/** The flags that decide how Helm writes. The others decide what it renders, which the digests cover. */
const WRITE_FLAGS =
  `atomic cleanup-on-fail create-namespace disable-openapi-validation force force-conflicts force-replace
  history-max install labels no-hooks replace rollback-on-failure server-side skip-crds take-ownership timeout wait
  wait-for-jobs`.split(/\s+/);

const HELM_TIMEOUT = '5m';

export function helmRun(args: HelmArguments, objects: HelmRun['objects'] = [], onFailure: Plan = []): HelmRun {
  const flags = flagWords(args.flags.filter(({ name }) => WRITE_FLAGS.includes(name))).sort();
  // The digests stand for a chart, whose path may differ between a review and the deploy.
  const command = ['helm', ...args.positionals.slice(0, args.positionals[0] === 'rollback' ? 3 : 2), ...flags];
  return { type: 'helm', summary: `run ${commandLine(command)}`, objects, command, onFailure };
}

/** What Helm runs with, once the plan is known. */
export function argumentsFor(typed: HelmArguments, start: HelmStart | undefined): HelmArguments {
  const args = start?.rollsBack ? withoutRollback(typed) : typed;
  if (start?.verb === 'install') return asReplacingInstall(args);
  return start?.verb === 'upgrade' && (args.positionals[0] === 'install' || !start.hasChart)
    ? asFirstUpgrade(args)
    : args;
}

export async function planHelm(
  target: TargetRelease,
  planned: Planned,
  args: HelmArguments,
  options: PlannerOptions,
): Promise<Plan> {
  const { steps } = planned;
  const { release } = target;
  const applied = steps.filter(({ state }) => state !== 'skipped');
  const rendered = options.detail ? steps.filter(({ reason }) => reason.code !== 'left-out') : [];
  const timeoutMs = parseDuration(args.value('timeout') ?? HELM_TIMEOUT) || parseDuration(HELM_TIMEOUT);
  const onFailure = await planFailure(target, planned, options);
  const sets = steps
    .filter(({ rollsPods }) => rollsPods)
    .map(({ prediction, ...set }) => {
      const helmWrites =
        prediction?.effect &&
        touchesPodTemplate(differences(set.replacement?.interim ?? prediction.effect.before, prediction.effect.after));
      return {
        ...locatedOf(set),
        generation: helmWrites ? Number(dig(set.live, 'metadata', 'generation')) : undefined,
      };
    });
  const meanwhile: RollPods = {
    type: 'roll-pods',
    summary: 'replace, one at a time, the pods that the controller cannot in',
    objects: sets,
    timeoutMs,
  };
  const custom = applied.filter((step) => isCustomResource(step) && isAdopted(step));
  const leftOutByHelm = custom.length > 0 && (await options.mode.actual()) === 'client' ? custom : [];
  const alone: ConfirmAlone = {
    type: 'confirm-alone',
    summary: 'confirm that no other run has started',
    objects: [],
    release,
  };
  return withoutIdle([
    ...(planned.helmStart?.verb === 'upgrade' ? [alone] : []),
    {
      ...helmRun(
        argumentsFor(args, planned.helmStart),
        rendered.map((step) => ({ ...refOf(step), digests: digestsOf(step, release) })),
        onFailure,
      ),
      meanwhile: sets.length > 0 ? meanwhile : undefined,
    },
    {
      type: 'read-back',
      summary: 'confirm that the release owns',
      objects: applied
        .filter(({ served }) => served)
        .map((step) => ({
          ...refOf(step),
          uid: step.state === 'adoptable' && !step.replacement ? step.live?.metadata.uid : undefined,
        })),
      release,
    },
    {
      type: 'apply-custom-resources',
      summary: 'apply the fields that client-side Helm leaves out',
      objects: leftOutByHelm.map((step) => ({ ...locatedOf(step), content: step.rendered.content() })),
      release,
    },
    stageOf(steps, 'grow', 'grow the claims to the size of their template'),
  ]);
}

/** Notes in the steps what the operations after Helm's run did to their objects. */
export function withEffectsOfHelm(planned: Planned, affected: Execution['affected']): Planned {
  if (affected.length === 0) return planned;
  const effects = new Map(
    groupBy(affected, ({ object }) => keyOf(object)).map((same) => [keyOf(same[0].object), same]),
  );
  const note = <T extends AdoptionStep | DroppedStep>(
    step: T,
    { by, fields, note: text }: Execution['affected'][number],
  ): T => {
    if (step.state === 'skipped') return step;
    if (by === 'apply-custom-resources') return { ...step, applied: fields };
    const message = text ?? `Helm's rollback removed these fields, and they were put back: ${some(fields, 10)}`;
    // What was said of its replacement no longer holds.
    const findings = step.findings.filter(({ code }) => by !== 'roll-back' || code !== 'as-asked');
    return withFindings({ ...step, findings }, warning('after-failure', message, { by, fields }));
  };
  const noted = <T extends AdoptionStep | DroppedStep>(step: T): T =>
    (effects.get(keyOf(step)) ?? []).reduce(note, step);
  return { ...planned, steps: planned.steps.map(noted), dropped: planned.dropped.map(noted) };
}
