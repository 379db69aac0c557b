import type { Cluster } from '../helm/cluster.js';
import { isSecret, nameOf } from '../objects/kubernetes.js';
import { describeRelease } from '../objects/marks.js';
import { mayHoldPassword } from '../objects/secrets/password-text.js';
import { passwordsIn } from '../objects/secrets/passwords.js';
import { revealingTexts, secretValues } from '../objects/secrets/values.js';
import { STATES, sayReason } from '../ownership/reason.js';
import { buildReport, countStates, type Result, reportedObject, resultOf } from '../report/build.js';
import { refusalWith } from '../report/refusal.js';
import { warningLines } from '../report/text.js';
import type { FailedCall } from '../task/task.js';
import { explain, Failure, Refusal } from '../util/errors.js';
import { refuses } from '../util/findings.js';
import { count, indent } from '../util/text.js';
import type { Wording } from '../util/wording.js';
import { actionOf, changesOf } from './changes.js';
import type { DeployOutcome } from './outcome.js';
import {
  type AdoptionOutcome,
  type AdoptionStep,
  type DroppedStep,
  goesAhead,
  type Planned,
  refusedAmong,
  supersededOf,
} from './plan/step.js';
import { refusalOf } from './refusal.js';
import type { AdoptionReport } from './schema.js';

export interface ReportSettings {
  wording: Wording;
  /** They name the source, for the command that reverts a run that stopped part-way. */
  cliArgs?: string[];
  /** The plan was made in detail, so each object's field changes are known. */
  detail?: boolean | undefined;
  /** Helm was let through, so the report says what it did to each object. */
  isDeployed?: boolean;
  advice?: string | undefined;
}

export function adoptedObject(step: AdoptionStep | DroppedStep) {
  const refusals = step.findings.filter(refuses).map(({ message }) => message);
  const reason = step.reason.code === 'findings' ? refusals.join('; ') : sayReason(step.reason);
  const applied = 'prediction' in step && step.prediction?.applied;
  const successor = supersededOf(step)?.successor;
  return {
    ...reportedObject(step, applied ? `${reason}; applied after Helm: ${applied.join(', ')}` : reason),
    ...(successor && { successor }),
  };
}

export function adoptionResult(
  outcome: AdoptionOutcome,
  settings: ReportSettings,
  failure = failureOf(outcome, settings),
): Result<AdoptionReport> {
  const { detail, advice, isDeployed } = settings;
  const reported = (step: AdoptionStep | DroppedStep) => ({ ...adoptedObject(step), ...(detail && changesOf(step)) });
  const objects = outcome.steps.map((step) => ({
    ...reported(step),
    ...(isDeployed && !detail && { action: actionOf(step) }),
  }));
  const report = {
    ...buildReport(outcome, countStates(STATES, objects), objects),
    dropped: outcome.dropped.map(reported),
  };
  return resultOf(report, {
    failure,
    findings: outcome.findings,
    advice: failure ? undefined : advice,
  });
}

export function deployResult(
  outcome: DeployOutcome,
  wording: Wording,
  detail = outcome.dryRun,
): Result<AdoptionReport> {
  const { helm, steps, cliArgs } = outcome;
  const settings = { wording: { ...wording, deploys: true }, cliArgs, detail, isDeployed: helm !== undefined };
  if (!helm || helm.code === 0) return adoptionResult(outcome, settings);
  const said = helm.stderr.slice(Math.max(0, helm.stderr.search(/^Error: /m))).trim();
  const adopted = steps.some(({ state }) => state === 'adopted');
  const why = helm.causes.length > 0 ? `\n\nThe cluster shows why:\n${indent(helm.causes)}` : '';
  const failure = new Failure(
    `Helm failed (${helm.code === null ? 'ended by a signal' : `exit ${helm.code}`})${said && `\n\n${said}`}${why}`,
    (outcome.failure && explain(outcome.failure)) ??
      (adopted
        ? 'What was adopted stays adopted. Fix the cause and run this again, or revert with `kubectl adopt undo`.'
        : undefined),
  );
  return adoptionResult(outcome, settings, failure);
}

export function emptyAdoptionReport(call: FailedCall): AdoptionReport {
  return buildReport(call, countStates(STATES, []), []);
}

function failureOf(outcome: AdoptionOutcome, { wording, cliArgs = [] }: ReportSettings): Failure | undefined {
  const { release, steps, failure, wrote } = outcome;
  const refused = refusedAmong(outcome);
  const stamped = steps.filter(
    ({ state, findings }) => state === 'adopted' || findings.some(({ code }) => code === 'lost-reply'),
  );
  if (stamped.length === 0)
    return refused.length > 0 ? refusalOf(release, refused, 'Nothing was changed.', wording, outcome.wayOut) : failure;
  if (refused.length === 0 && !(failure && wrote === 'part')) return failure;

  const names = stamped.map(
    (step) => `${nameOf(step)}${step.state === 'adopted' ? '' : ' (perhaps: the reply was lost)'}`,
  );
  const account = `This run stamped ${count(stamped.length, 'object')} for ${describeRelease(release)}:\n\n${indent(names)}`;
  const undo = wording.ours('undo', release.name, ...cliArgs, '-n', release.namespace);
  const revert = `To put them back, with the same chart and values or manifests:\n  ${undo}`;
  const withAccount = ({ message, blocks = [message] }: Failure, remedy: string) =>
    refusalWith([...blocks, { type: 'message', text: account }], remedy);
  if (refused.length > 0)
    return withAccount(refusalOf(release, refused, 'That came about while this run was writing.', wording), revert);
  if (failure instanceof Refusal) return withAccount(failure, `${failure.remedy}\n\n${revert}`);
  const remedy = [failure?.remedy, `Run the same command again to finish. ${revert}`].filter(Boolean).join('\n\n');
  return new Failure(`${failure?.message}\n\n${account}`, remedy, failure);
}

/** Says the warnings of a plan that is about to run, since afterwards Helm may have done what they warn of. */
export function announce({ context }: Cluster, planned: Planned): void {
  const { steps, dropped, findings = [] } = planned;
  if (goesAhead(planned))
    context.announce?.([
      ...warningLines([...steps, ...dropped].map(adoptedObject)),
      ...findings.map(({ message }) => message),
    ]);
}

/** The run's Secret values and passwords, which no command may show, however short they are. */
export function secretTextsOf(steps: AdoptionStep[]): string[] {
  return steps.flatMap((step) => {
    const { text } = step.rendered.document;
    if (!isSecret(step))
      return mayHoldPassword(text) ? passwordsIn(step, step.rendered.content()).map(({ value }) => value) : [];
    const content = step.rendered.content();
    return [...revealingTexts(content), ...[...secretValues(content)].map(([, bytes]) => bytes.toString())].filter(
      ({ length }) => length >= 3,
    );
  });
}

/** What a run that deploys or plans a deploy checks, for its page. */
export function deployChecks({
  preflight = true,
  allow = [],
}: {
  preflight?: boolean | undefined;
  allow?: string[] | undefined;
}): string[] {
  return [
    'who owns each object',
    preflight ? "Helm's writes, by dry runs on the server" : 'no dry runs on the server (--no-preflight)',
    `each finding of the manual${allow.length > 0 ? `, with ${allow.join(', ')} allowed` : ''}`,
  ];
}
