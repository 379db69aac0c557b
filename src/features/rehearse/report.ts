import type { Planned } from '../../adopt/plan/step.js';
import { adoptionResult } from '../../adopt/report.js';
import type { AdoptionReport } from '../../adopt/schema.js';
import { keyOf, nameOf, refOf, uniqueByKey } from '../../objects/kubernetes.js';
import type { ClusterRef, ObjectRef, Release } from '../../objects/refs.js';
import { buildReport, type Result, reportedFindings, resultOf } from '../../report/build.js';
import { refusalWith } from '../../report/refusal.js';
import { findingsIn } from '../../report/schema.js';
import type { Failure } from '../../util/errors.js';
import { type Finding, warning } from '../../util/findings.js';
import { commandLine, count, indent } from '../../util/text.js';
import type { Wording } from '../../util/wording.js';
import { startsPods } from './plan/playable.js';
import type { SourceState } from './plan/source-state.js';
import { GAPS, type Gap, type RehearsalState } from './plan/steps.js';
import type { PlayedStep } from './play.js';
import { installCommand, minorVersion } from './sandbox/programs.js';
import type { RehearsedObject, RehearsedStep, RehearseReport } from './schema.js';
import type { Leftovers } from './scratch/scratch.js';
import { GAP_TEXTS, STEP_NOUNS, sayStep, sayStepFailure, saySurprise } from './sentences.js';

export interface RehearsalOutcome {
  release: Release;
  cluster: ClusterRef;
  /** The source was read, and nothing was played. */
  dryRun: boolean;
  sourceVersion: string;
  /** Undefined when no copy was made. `started` is false for a cluster of the user's. */
  scratch?: ClusterRef & { version: string; controllers: boolean; started: boolean };
  /** What reads alone say of the adoption at the source. */
  sourcePlan: Planned;
  sourceState: SourceState;
  /** All that was followed through the steps, and the part of it that was copied. */
  objects: ObjectRef[];
  copied: ObjectRef[];
  steps: PlayedStep[];
  leftovers: Leftovers;
  /** What kept the rehearsal from being played to its end, or from being cleaned up. */
  failure?: Failure | undefined;
}

/** `wording` is for the source, where the user will run the adoption. */
export function rehearseResult(outcome: RehearsalOutcome, wording: Wording): Result<RehearseReport> {
  const deploys = outcome.steps.map(
    ({ deploy }) => deploy && adoptionResult({ ...deploy, failure: undefined }, { wording }),
  );
  const steps = outcome.steps.map((step, index) => reportedStep(step, deploys[index]?.failure));
  const { release, cluster, sourcePlan } = outcome;
  const atSource = adoptionResult({ release, cluster, dryRun: true, ...sourcePlan }, { wording });
  const objects = reportedObjects(outcome, deploys[0]?.report, atSource.report);
  const onScratch = outcome.steps[0]?.result === 'refused' ? deploys[0]?.failure : undefined;
  const refusal = (where: string, { message, remedy, blocks: [cause, ...details] = [message] }: Failure) =>
    refusalWith([`${where}, ${cause}`, ...details], remedy);
  const failure =
    outcome.failure ??
    (onScratch && refusal('on the scratch cluster', onScratch)) ??
    (atSource.failure && refusal('among the objects of the real cluster', atSource.failure));
  const summary = summaryOf(outcome.dryRun, outcome.copied.length, objects, steps);
  const report = {
    ...buildReport(outcome, summary, objects),
    scratch: scratchOf(outcome),
    steps,
    notRehearsed: gapsOf(outcome),
  };
  const findings = [...(sourcePlan.findings ?? []), ...scratchWarnings(outcome)];
  return resultOf(report, { failure, findings, advice: keepAdvice(outcome) });
}

export function summaryOf(dryRun: boolean, copied: number, objects: RehearsedObject[], steps: RehearsedStep[]) {
  const total = (matches: (object: RehearsedObject) => boolean) => objects.filter(matches).length;
  return {
    [dryRun ? 'copyable' : 'copied']: copied,
    adopted: total(({ adoption }) => adoption === 'adopted'),
    changed: total(({ changedFields }) => changedFields.length > 0),
    restart: total(({ podTemplateChanged }) => podTemplateChanged),
    surprises: steps.flatMap(({ surprises }) => surprises).length,
    passed: steps.filter(({ result }) => result === 'passed').length,
    failed: steps.filter(({ result }) => result !== 'passed' && result !== 'skipped').length,
    lost: total(({ state }) => state === 'lost'),
  } as RehearseReport['summary'];
}

function reportedStep(step: PlayedStep, refusal: Failure | undefined): RehearsedStep {
  const { name, release, result, effects } = step;
  const reason = [sayStep(step), ...sayStepFailure(step, refusal?.message)].join(': ');
  const surprises = step.surprises.map((surprise) => ({ ...refOf(surprise), message: saySurprise(surprise) }));
  return { name, release, result, reason, objects: effects, surprises, ...step.serving };
}

/** `checked` is the source's account. It has the findings that take neighbours to see, which the copy lacks. */
function reportedObjects(
  outcome: RehearsalOutcome,
  adoption: AdoptionReport | undefined,
  checked: AdoptionReport,
): RehearsedObject[] {
  const byKey = <T extends ObjectRef>(objects: T[]) => new Map(objects.map((object) => [keyOf(object), object]));
  const copied = byKey(outcome.copied);
  const decided = byKey([...(adoption?.dropped ?? []), ...(adoption?.objects ?? [])]);
  const atSource = byKey([...(checked.dropped ?? []), ...checked.objects]);
  const steps = outcome.steps.map(({ name, effects }) => ({ name, effects: byKey(effects) }));
  if (!outcome.dryRun && steps.length === 0) return [];
  return outcome.objects.map((ref) => {
    const key = keyOf(ref);
    const history = steps.flatMap(({ name, effects }) => {
      const effect = effects.get(key);
      return effect ? { ...effect, step: name } : [];
    });
    const end = history.find(({ lost }) => lost) ?? history.find(({ fate }) => fate !== 'kept' && fate !== 'created');
    const [state, reason] = stateOf(
      end && { ...end, noun: STEP_NOUNS[end.step] },
      copied.has(key),
      history.length > 0,
      outcome.dryRun,
      outcome.steps,
    );
    const { changedFields = [], podTemplateChanged = false } = steps[0]?.effects.get(key) ?? {};
    const [adopted, played] = [decided.get(key)?.state ?? null, findingsIn(decided.get(key) ?? {})];
    const seen = atSource.get(key)?.findings ?? [];
    const findings = [...seen, ...played.filter(({ code }) => !seen.some((other) => other.code === code))];
    const uidKept = copied.has(key) && !outcome.dryRun ? !end : null;
    return {
      ...refOf(ref),
      state,
      reason,
      ...reportedFindings(findings),
      adoption: adopted,
      uidKept,
      changedFields,
      podTemplateChanged,
      deletedBy: end?.step ?? null,
    };
  });
}

function stateOf(
  end: { lost: boolean; fate: string; noun: string } | undefined,
  copied: boolean,
  seen: boolean,
  dryRun: boolean,
  steps: PlayedStep[],
): [RehearsalState, string] {
  const recreated = end?.fate === 'recreated';
  const how = `${recreated ? 'recreated' : 'deleted'} by ${end?.noun}`;
  if (end?.lost) return ['lost', how];
  if (!copied)
    return seen ? ['created', end ? `created by Helm, and ${how}` : 'created by Helm'] : ['absent', 'is not live'];
  if (dryRun) return ['copyable', 'would be copied'];
  if (end) return [recreated ? 'recreated' : 'removed', `${how}, as intended`];
  if (steps[0]?.result === 'refused') return ['kept', 'is untouched, because the adoption was refused'];
  const ran = steps.filter(({ result }) => result !== 'skipped').length;
  return ['kept', `has its uid after ${ran === steps.length ? 'every step' : `the ${count(ran, 'step')} that ran`}`];
}

function scratchOf({ scratch, sourceVersion, leftovers: { running } }: RehearsalOutcome): RehearseReport['scratch'] {
  if (!scratch) return null;
  const { server, context, version, controllers } = scratch;
  return {
    server,
    context,
    version,
    sourceVersion,
    controllers,
    ...(running && { kubeconfig: running.kubeconfig, pids: running.pids }),
  };
}

function gapsOf({ sourceState: { leftOut, limits }, scratch }: RehearsalOutcome): RehearseReport['notRehearsed'] {
  const always: Gap[] = ['admission-webhooks', 'operators'];
  if (!startsPods(limits)) always.push('pods', 'pod-hooks');
  if (limits.pods === 'simulated') always.push('containers');
  if (scratch && !scratch.controllers) always.push('controllers');
  return GAPS.flatMap((code) => {
    const objects = uniqueByKey(leftOut.filter(({ gap }) => gap === code)).map(refOf);
    return objects.length > 0 || always.includes(code) ? { code, message: GAP_TEXTS[code], objects } : [];
  });
}

function scratchWarnings({ scratch, sourceVersion, leftovers: { objects = [] } }: RehearsalOutcome): Finding[] {
  const warnings: Finding[] = [];
  if (scratch && minorVersion(scratch.version) !== minorVersion(sourceVersion)) {
    const remedy = scratch.started ? ` To rehearse on that:\n  ${installCommand(sourceVersion)}` : '';
    warnings.push(
      warning(
        'assumed',
        `the scratch cluster is Kubernetes ${scratch.version}, and the source is ${sourceVersion}.${remedy}`,
        { scratch: scratch.version, source: sourceVersion },
      ),
    );
  }
  if (objects.length > 0)
    warnings.push(
      warning('to-clean-up', `these may be left on the scratch cluster:\n${indent(objects.map(nameOf))}`, { objects }),
    );
  return warnings;
}

function keepAdvice({ leftovers: { running } }: RehearsalOutcome): string | undefined {
  if (!running) return undefined;
  return [
    'The scratch cluster is still up. To look at it:',
    `  ${commandLine(['export', `KUBECONFIG=${running.kubeconfig}`])}`,
    'To stop and remove it:',
    `  ${commandLine(['kill', '-9', ...running.pids.map(String)])} && ${commandLine(['rm', '-r', running.folder])}`,
  ].join('\n');
}
