import { pruneWarnings } from '../cli/prose/managers.js';
import type { Result } from '../cli/reports/result.js';
import type { Source } from '../cluster/source.js';
import { POST_RENDERER } from '../helm/caller.js';
import { Failure, Refusal } from '../model/errors.js';
import { nameOf } from '../model/kubernetes.js';
import { describeRelease } from '../model/marks.js';
import type { AdoptionOptions } from '../model/options.js';
import { count, indent } from '../model/text.js';
import type { Wording } from '../model/wording.js';
import { STATES } from '../ownership/states.js';
import { buildReport, countStates, reportedObject, warningLines } from '../report/build.js';
import type { AdoptionOutcome, Outcome } from '../report/outcome.js';
import type { DeployOutcome } from './deploy.js';
import { refusalOf } from './refusal.js';
import type { AdoptionReport } from './schema.js';
import { type AdoptionStep, refusedAmong } from './step.js';

type Adoption = Outcome<AdoptionStep> & Partial<AdoptionOutcome>;

function resultOf(outcome: Adoption, failure?: Failure): Result<AdoptionReport> {
  const objects = outcome.steps.map((step) => {
    const object = reportedObject(step);
    return step.synced?.length
      ? { ...object, reason: `${object.reason}; applied after Helm: ${step.synced.join(', ')}` }
      : object;
  });
  const dropped = (outcome.dropped ?? []).map(reportedObject);
  const report = { ...buildReport(outcome, countStates(STATES, objects), objects, failure), dropped };
  return { report, failure, warnings: [...warningLines([...objects, ...dropped]), ...pruneWarnings(outcome.steps)] };
}

/** `cliArgs` name the source, for the command that reverts a run that stopped part-way. */
export function adoptionResult(outcome: Adoption, cliArgs: string[], wording: Wording): Result<AdoptionReport> {
  return resultOf(outcome, failureOf(outcome, cliArgs, wording));
}

/** The bare command reaches only the live half of the guard, and says so. */
export function applyResult(
  outcome: Adoption,
  source: Source,
  options: AdoptionOptions,
  wording: Wording,
): Result<AdoptionReport> {
  const said = adoptionResult(outcome, source.cliArgs, wording);
  // The advice says this once for all that is adopted now.
  const ofOwned = new Set(
    said.report.objects.filter(({ state }) => state === 'owned').flatMap(({ findings }) => findings ?? []),
  );
  const result = {
    ...said,
    warnings: [
      ...warningLines(said.report.objects, (found) => found.code !== 'unguarded' || ofOwned.has(found)),
      ...pruneWarnings(outcome.steps),
    ],
  };
  const exposed = outcome.steps.some(({ state, rendered }) => state === 'adopted' && !rendered.keep);
  if (result.failure || options.guard === false || !exposed) return result;

  const { name, namespace } = outcome.release;
  const upgrade = [
    'upgrade',
    '--install',
    name,
    ...(source.origin === 'chart' ? source.cliArgs : ['CHART']),
    '-n',
    namespace,
  ];
  const advice = [
    'The guard is on the live objects only: a failed atomic install, or an uninstall, would still delete them.',
    'Deploy with your usual values and the post-renderer (on Helm 4, after `kubectl adopt setup`) to cover that:',
    `  ${wording.command('helm', ...upgrade, '--post-renderer', POST_RENDERER)}`,
    'or, with no set-up:',
    `  ${wording.ours(...upgrade)}`,
  ];
  return { ...result, advice: advice.join('\n') };
}

export function deployResult(outcome: DeployOutcome, wording: Wording): Result<AdoptionReport> {
  const { helm, steps } = outcome;
  if (!helm || helm.code === 0) return adoptionResult(outcome, outcome.cliArgs, { ...wording, deploys: true });
  const said = helm.stderr.slice(Math.max(0, helm.stderr.search(/^Error: /m))).trim();
  const failure = new Failure(
    `Helm failed (${helm.code === null ? 'ended by a signal' : `exit ${helm.code}`})${said && `\n\n${said}`}`,
    outcome.failure?.message ??
      (steps.some(({ state }) => state === 'adopted')
        ? 'What was adopted stays adopted. Fix the cause and run this again, or revert with `kubectl adopt undo`.'
        : undefined),
  );
  return resultOf(outcome, failure);
}

export function captureResult(outcome: Adoption & { captured: number }, file: string): Result<AdoptionReport> {
  return { ...resultOf(outcome), advice: `Captured ${count(outcome.captured, 'live object')} in ${file}.` };
}

function isStamped({ state, notes }: AdoptionStep): boolean {
  return state === 'adopted' || notes.some(({ code }) => code === 'reply-lost');
}

function failureOf(
  { release, steps, dropped, failure, wrote }: Adoption,
  cliArgs: string[],
  wording: Wording,
): Failure | undefined {
  const refused = refusedAmong({ steps, dropped });
  const stamped = steps.filter(isStamped);
  if (stamped.length === 0)
    return refused.length > 0 ? refusalOf(release, refused, 'Nothing was changed.', wording) : failure;
  if (refused.length === 0 && !(failure && wrote === 'part')) return failure;

  const held = stamped.map(
    (step) => `${nameOf(step)}${step.state === 'adopted' ? '' : ' (perhaps: the reply was lost)'}`,
  );
  const account = `This run stamped ${count(stamped.length, 'object')} for ${describeRelease(release)}:\n\n${indent(held)}`;
  const undo = wording.ours('undo', release.name, ...cliArgs, '-n', release.namespace);
  const revert = `To put them back, with the same chart and values or manifests:\n  ${undo}`;
  if (refused.length > 0) {
    const { message } = refusalOf(release, refused, 'That came about while this run was writing.', wording);
    return new Refusal(`${message}\n\n${account}`, revert);
  }
  const remedy = [failure?.remedy, `Run the same command again to finish. ${revert}`].filter(Boolean).join('\n\n');
  return new Failure(`${failure?.message}\n\n${account}`, remedy, failure);
}
