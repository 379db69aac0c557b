import type * as v from 'valibot';
import { deploy } from '../../adopt/deploy/deploy.js';
import { adoptionResult, deployChecks, deployResult, emptyAdoptionReport, secretTextsOf } from '../../adopt/report.js';
import type { AdoptionReport } from '../../adopt/schema.js';
import type { HelmArguments } from '../../helm/arguments.js';
import { type Cluster, targetRelease } from '../../helm/cluster.js';
import { flag } from '../../helm/pflag.js';
import { repeatOurs } from '../../helm/repeat.js';
import { wordingFor } from '../../helm/wording.js';
import type { Result } from '../../report/build.js';
import { hideInReport } from '../../report/hide.js';
import { isPageFormat } from '../../report/text.js';
import { TABLE_VIEWS } from '../../report/views.js';
import { helmArgumentsOf } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import { readApprovedPlan, refuseIfChanged } from './approved-plan.js';
import { installOptions, upgradeOptions } from './options.js';
import { unknownFieldsIn } from './plan-comparison.js';

const shared = { emptyReport: emptyAdoptionReport, views: TABLE_VIEWS, checks: deployChecks };

export const installTask: Task<typeof installOptions, AdoptionReport> = {
  ...shared,
  options: installOptions,
  run: (cluster, options) => runDeploy(cluster, helmArgumentsOf('install', options), options),
};

export const upgradeTask: Task<typeof upgradeOptions, AdoptionReport> = {
  ...shared,
  options: upgradeOptions,
  run: (cluster, options) =>
    runDeploy(cluster, helmArgumentsOf('upgrade', options).add(...(options.install ? [flag('install')] : [])), options),
};

async function runDeploy(
  cluster: Cluster,
  args: HelmArguments,
  options: v.InferOutput<typeof installOptions>,
): Promise<Result<AdoptionReport>> {
  const wording = wordingFor(cluster);
  const approved = options.plan === undefined ? undefined : await readApprovedPlan(options.plan);
  const output = args.value('output');
  // These formats are ours, and take the place of Helm's output.
  const hidesHelm = isPageFormat(output);
  const outcome = await deploy(targetRelease(cluster, options.release), hidesHelm ? args.omit('output') : args, {
    ...options,
    hidesHelm,
    unknown: approved && unknownFieldsIn(approved.report),
    approve:
      approved &&
      ((planned, started) =>
        refuseIfChanged(
          approved,
          hideInReport(adoptionResult(planned, { wording, detail: true }).report, cluster.context.secrecy),
          started,
        )),
  });
  // More flags would make another plan than the approved one.
  const again = outcome.wayOut && !approved ? repeatOurs(cluster, secretTextsOf(outcome.steps)) : undefined;
  return {
    ...deployResult(outcome, {
      ...wording,
      again,
    }),
    helmPrinted: Boolean(outcome.helm?.stdout.length) && (output === 'json' || output === 'yaml'),
  };
}
