import type { DeployOutcome } from '../../../adopt/outcome.js';
import type { AdoptionOutcome } from '../../../adopt/plan/step.js';
import { adoptionResult, deployResult } from '../../../adopt/report.js';
import type { Flag } from '../../../helm/pflag.js';
import { keyOf, nameOf } from '../../../objects/kubernetes.js';
import { describeRelease } from '../../../objects/marks.js';
import type { Release } from '../../../objects/refs.js';
import {
  buildReport,
  countStates,
  type Result,
  reportedObject,
  resultOf,
  withRunFindings,
} from '../../../report/build.js';
import type { ChangedObject } from '../../../report/changes.js';
import type { Outcome } from '../../../report/outcome.js';
import { refusalWith } from '../../../report/refusal.js';
import { reviewPage } from '../../../report/review.js';
import type { Report } from '../../../report/schema.js';
import { warningLines } from '../../../report/text.js';
import { TABLE_VIEWS, tableWithChanges, type Views } from '../../../report/views.js';
import { Failure, type Refusal } from '../../../util/errors.js';
import { isWarning } from '../../../util/findings.js';
import { count } from '../../../util/text.js';
import type { Wording } from '../../../util/wording.js';
import type { RenameRequest } from '../options.js';
import { type EditStep, RENAME_STATES, type RenameState } from '../plan.js';
import { editFailure, isWorthReporting, listBlocked } from '../report.js';
import type { RenameReport } from '../schema.js';
import type { RenameFlags } from './chart.js';

export interface RenameOutcome extends Outcome<EditStep<RenameState>> {
  to: Release;
  revisions: number[];
  /** With a chart: how to name it again, its checks, and what gets past them. */
  cliArgs?: string[] | undefined;
  checks?: AdoptionOutcome | undefined;
  way?: RenameFlags | undefined;
  deployed?: DeployOutcome | undefined;
  /** The chart would create an object anew under the same name, in the new namespace. */
  movesObjects?: boolean;
}

/** What the user asked for, so that a remedy can repeat it. */
interface Call {
  options: RenameRequest;
  helmFlags: Flag[];
}

export function renameResult(outcome: RenameOutcome, call: Call, wording: Wording): Result<RenameReport> {
  const { steps, checks, deployed, to, revisions, dryRun } = outcome;
  const deploy = deployed
    ? deployResult(deployed, wording)
    : checks && adoptionResult(checks, { wording, detail: dryRun });
  const findings = new Map(deploy?.report.objects.map((object) => [keyOf(object), object.findings]));
  const own = steps.filter(isWorthReporting).map((step) => reportedObject(step, step.reason));
  const objects = own.map((object) => ({
    ...object,
    findings: findings.get(keyOf(object)) ?? [],
  }));
  const failure =
    editFailure(outcome, wording) ??
    refusalOf(outcome, call, wording) ??
    (deployed ? unfinished(outcome, deploy?.failure) : deploy?.failure);
  const report = {
    ...buildReport(outcome, countStates(RENAME_STATES, objects), objects),
    to,
    revisions,
    deploy: deploy?.report,
  };
  const carried = `${dryRun ? 'Would rename' : 'Renamed'} it to ${describeRelease(to)}, with ${count(revisions.length, 'revision')}`;
  const advice = failure
    ? undefined
    : `${carried}${call.options.chart ? `, and ${dryRun ? 'deploy' : 'deployed'} the chart` : ''}.`;
  return resultOf(withRunFindings(report, deploy?.report.findings ?? []), { failure, advice });
}

function unfinished({ to }: RenameOutcome, failure: Failure | undefined): Failure | undefined {
  if (!failure) return undefined;
  const state = `The objects and the history are now those of ${describeRelease(to)}, and the old release can no longer touch them.`;
  const remedy = [failure.remedy, `${state} Fix the cause, and run the same command again to finish.`];
  return new Failure(
    failure.message.replace(' Nothing was changed.', ''),
    remedy.filter(Boolean).join('\n\n'),
    failure,
  );
}

function refusalOf(outcome: RenameOutcome, call: Call, wording: Wording): Refusal | undefined {
  const blocked = outcome.steps.filter(({ state }) => state === 'blocked');
  if (blocked.length === 0) return undefined;
  const what = `${call.options.chart ? 'would' : 'may'} not come through the rename`;
  return refusalWith(
    [`${count(blocked.length, 'object')} ${what}. Nothing was changed.`, listBlocked(blocked)],
    remedyFor(outcome, call, wording),
  );
}

function remedyFor(
  { release, to, way, steps, cliArgs = ['CHART'], movesObjects }: RenameOutcome,
  call: Call,
  { ours }: Wording,
): string {
  const moves = to.namespace !== release.namespace;
  const again = (...flags: string[]) =>
    `  ${ours('rename', release.name, to.name, ...cliArgs, '-n', release.namespace, ...(moves ? ['--to-namespace', to.namespace] : []), ...flags)}`;
  if (!call.options.chart)
    return `Give the chart, so that it is rendered under the new name and checked first:\n${again()}`;
  if (way)
    return [
      ...explain(way),
      'Run this, with any other flags that you gave:',
      again(...repeated(call), ...flagsOf(way)),
    ].join('\n');
  return [
    movesObjects
      ? '--to-namespace moves only the records. Make the chart name the namespace of these objects, as many do with --set namespaceOverride=NAMESPACE.'
      : 'Make the chart render these names under the new release name, by its values or its templates.',
    `If these objects are meant to leave the release, they can do so first, and keep running:\n  ${ours('disown', release.name, ...steps.filter(({ state }) => state === 'blocked').map(nameOf), '-n', release.namespace)}`,
  ].join('\n');
}

function explain({ set, selectors }: RenameFlags): string[] {
  return [
    set.length > 0 && '--set keeps the names.',
    selectors.some(({ workload }) => workload) &&
      '--recreate replaces a workload for its new selector; its pods keep running, and its Services keep their endpoints.',
    selectors.some(({ workload }) => !workload) &&
      '--allow accepts a selector that may select no pod until the new ones are ready.',
  ].filter((line) => line !== false);
}

function flagsOf({ set, selectors }: RenameFlags): string[] {
  return [
    ...set.flatMap((value) => ['--set', value]),
    ...selectors.flatMap(({ object, workload }) =>
      workload ? ['--recreate', nameOf(object)] : ['--allow', `selector-merge=${nameOf(object)}`],
    ),
  ];
}

/** What an earlier remedy may have added. Other `--set` values may be secret. */
function repeated({ options, helmFlags }: Call): string[] {
  const { recreate = [], allow = [] } = options;
  return [
    ...helmFlags.flatMap(({ name, value = '' }) =>
      name === 'set' && /^[\w.-]*Override=[\w.-]*$/.test(value) ? ['--set', value] : [],
    ),
    ...recreate.flatMap((name) => ['--recreate', name]),
    ...allow.flatMap((code) => ['--allow', code]),
  ];
}

/** The renamed objects with what the chart does to them, and those that only the chart has. */
function withDeploy(report: RenameReport): Report<ChangedObject> {
  const { objects, deploy } = report;
  if (!deploy) return report;
  const rendered = new Map(deploy.objects.map((object) => [keyOf(object), object]));
  const own = new Set(objects.map(keyOf));
  const merged = objects.map((object) => {
    const other = rendered.get(keyOf(object));
    return other?.action === 'run' ? other : { ...other, ...object };
  });
  return {
    ...report,
    objects: [...merged, ...deploy.objects.filter((one) => !own.has(keyOf(one)))],
    dropped: deploy.dropped,
  };
}

export const RENAME_VIEWS: Views<RenameReport> = {
  ...TABLE_VIEWS,
  text: (report, brevity) => tableWithChanges(withDeploy(report), brevity),
  page: (report, format) => reviewPage(withDeploy(report), format),
  // The deploy's report has the findings of every rendered object, also of those that are new.
  warnings: ({ objects, deploy: deployed }) => [
    ...warningLines(objects, isWarning),
    ...warningLines([...(deployed?.objects ?? []), ...(deployed?.dropped ?? [])]),
  ],
};
