/** The part of a deploy's plan from Helm's run on. */

import type { HelmArguments } from '../../helm/arguments.js';
import { flag, flagWords } from '../../helm/pflag.js';
import { asFirstUpgrade, asReplacingInstall, withoutRollback } from '../../helm/verbs.js';
import { differences } from '../../objects/compare/compare.js';
import { touchesPodTemplate } from '../../objects/compare/fields.js';
import { isCustomResource, locatedOf, refOf } from '../../objects/kubernetes.js';
import { HOOK } from '../../objects/marks.js';
import {
  type ConfirmAlone,
  type EndSwitches,
  type HelmRun,
  type Operation,
  type Plan,
  type RollPods,
  type SwitchServices,
  withoutIdle,
} from '../../plan/plan.js';
import { stageOf } from '../../plan/step.js';
import { parseDuration } from '../../util/duration.js';
import { dig } from '../../util/json.js';
import { commandLine } from '../../util/text.js';
import { orFailure } from '../../util/unread.js';
import { crdMigration } from '../crds/upgrade.js';
import type { Facts } from '../facts.js';
import { planPruning } from '../prune/plan.js';
import { rollsPods } from '../replace/stateful-set.js';
import { digestsOf } from './digests.js';
import { planFailure } from './failure-plan.js';
import { planAdoption } from './planner.js';
import { requireRights } from './rights.js';
import { precedesHelm } from './stages.js';
import type { AdoptionStep } from './step.js';
import {
  effectOn,
  type HelmStart,
  isAdopted,
  isWritten,
  mergedOf,
  type Planned,
  replacementOf,
  supersededOf,
} from './step.js';
import { withUnknownFields } from './unknown.js';

const HELM_TIMEOUT = '5m';

export function helmRun(args: HelmArguments, objects: HelmRun['objects'] = [], onFailure: Plan = []): HelmRun {
  // The other flags decide what Helm renders, which the digests cover.
  const flags = flagWords(args.withRole('method', 'writes', 'waits', 'history', 'skips')).sort();
  // The digests stand for a chart, whose path may differ between a review and the deploy.
  const command = ['helm', ...args.positionals.slice(0, args.positionals[0] === 'rollback' ? 3 : 2), ...flags];
  return { type: 'helm', summary: `run ${commandLine(command)}`, objects, command, meanwhile: [], onFailure };
}

/** What Helm runs with, once the plan is known. */
export function argumentsFor(typed: HelmArguments, start: HelmStart | undefined): HelmArguments {
  const given = start?.skipsCrds ? typed.add(flag('skip-crds')) : typed;
  const args = start?.rollsBack ? withoutRollback(given) : given;
  if (start?.verb === 'install') return asReplacingInstall(args);
  return start?.verb === 'upgrade' && (args.positionals[0] === 'install' || !start.hasChart)
    ? asFirstUpgrade(args)
    : args;
}

export function planHelm(facts: Facts, planned: Planned, args: HelmArguments): Plan {
  const { steps, dropped, switches = [] } = planned;
  const { release, options } = facts;
  const applied = steps.filter(isWritten);
  const event = planned.helmStart?.verb ?? (facts.source.installs ? 'install' : 'upgrade');
  const isIdle = ({ rendered }: AdoptionStep) =>
    rendered.hook && !String(rendered.annotations[HOOK]).toLowerCase().includes(event);
  const rendered = options.detail ? steps.filter(({ reason }) => reason.code !== 'left-out') : [];
  const timeoutMs = parseDuration(args.value('timeout') ?? HELM_TIMEOUT) || parseDuration(HELM_TIMEOUT);
  const switching: SwitchServices = {
    type: 'switch-services',
    summary: "give the chart's values, when their time has come, to",
    objects: switches,
    timeoutMs,
  };
  const ending = (retires: boolean): EndSwitches => ({
    type: 'end-switches',
    summary: "put the chart's version into Helm's revision for",
    objects: switches,
    release,
    isServerSide: switches.length > 0 && options.mode.actual() === 'server',
    retires,
  });
  const pruning = planPruning(facts, planned, timeoutMs);
  const onFailure = [...withoutIdle([pruning.storing, ending(false)]), ...planFailure(facts, planned)];
  const sets = steps
    .filter((step) => rollsPods(facts, step))
    .map((set) => {
      const { prediction } = set;
      const helmWrites =
        prediction?.effect &&
        touchesPodTemplate(
          differences(replacementOf(set)?.interim ?? prediction.effect.before, prediction.effect.after),
        );
      return {
        ...locatedOf(set),
        generation: helmWrites ? Number(dig(set.live, 'metadata', 'generation')) : undefined,
      };
    });
  const rolling: RollPods = {
    type: 'roll-pods',
    summary: 'replace, one at a time, the pods that the controller cannot in',
    objects: sets,
    timeoutMs,
  };
  const custom = applied.filter(
    (step) => isCustomResource(step) && (isAdopted(step) || mergedOf(step) || !facts.records),
  );
  const leftOutByHelm = custom.length > 0 && options.mode.actual() === 'client' ? custom : [];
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
        [
          ...rendered.map((step) => ({ ...refOf(step), ...digestsOf(facts, step), isIdle: isIdle(step) || undefined })),
          ...dropped
            .filter((step) => step.deleted && !supersededOf(step) && options.detail)
            .map((step) => ({ ...refOf(step), verb: 'delete' as const, uid: step.live.metadata.uid })),
        ],
        onFailure,
      ),
      meanwhile: [rolling, pruning.beside, switching].filter(({ objects }) => objects.length > 0),
    },
    pruning.storing,
    ending(true),
    {
      type: 'apply-custom-resources',
      summary: 'apply the fields that client-side Helm leaves out',
      objects: leftOutByHelm.map((step) => ({ ...locatedOf(step), content: step.rendered.content() })),
      release,
    },
    {
      type: 'read-back',
      summary: 'confirm that the release owns',
      objects: applied
        .filter(({ served }) => served)
        .map((step) => ({
          ...refOf(step),
          uid: step.state === 'adoptable' && !replacementOf(step) ? step.live?.metadata.uid : undefined,
          effect: effectOn(step)?.changes.length ? effectOn(step) : undefined,
        })),
      release,
    },
    stageOf(steps, 'grow', 'grow the claims to the size of their template'),
    crdMigration(steps),
    pruning.last,
  ]);
}

/** The whole plan of a run that runs Helm. `earlier` is the plan by which Helm was started: what of it precedes Helm has been done. */
export function planDeploy(facts: Facts, args: HelmArguments, earlier?: Planned): Planned {
  const planned = planAdoption(facts);
  if (!planned.plan) return planned;
  const fromHelmOn = planHelm(facts, planned, args);
  const failure = orFailure(() => requireRights(facts, fromHelmOn)) ?? undefined;
  // Helm upgrades from no pending revision, so then all our writes come first.
  const isEarly = (operation: Operation) => planned.helmStart?.verb === 'upgrade' || precedesHelm(operation);
  const early = earlier ? precedingOf(earlier) : planned.plan.filter(isEarly);
  const plan = [...early, ...planned.plan.filter((operation) => !isEarly(operation)), ...fromHelmOn];
  return {
    ...planned,
    steps: facts.options.detail ? withUnknownFields(facts, planned.steps) : planned.steps,
    plan,
    preceding: early.length,
    failure,
  };
}

export function precedingOf({ plan = [], preceding = 0 }: Planned): Plan {
  return plan.slice(0, preceding);
}
