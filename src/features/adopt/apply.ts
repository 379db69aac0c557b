import { finishEarlierRun } from '../../adopt/apply/unfinished.js';
import { adoptionResult, deployChecks, emptyAdoptionReport, secretTextsOf } from '../../adopt/report.js';
import { adoptionOf, applyPlan, readAndPlan } from '../../adopt/run.js';
import type { AdoptionReport } from '../../adopt/schema.js';
import { helmApplyMode } from '../../helm/apply-mode.js';
import { targetRelease } from '../../helm/cluster.js';
import { repeatOurs } from '../../helm/repeat.js';
import { wordingFor } from '../../helm/wording.js';
import { outcomeOf } from '../../report/outcome.js';
import { warningLines } from '../../report/text.js';
import { TABLE_VIEWS } from '../../report/views.js';
import { helmArgumentsOf, openSource } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import type { Wording } from '../../util/wording.js';
import { nextSteps } from './next-steps.js';
import { applyOptions } from './options.js';

/** The bare command. */
export const applyTask: Task<typeof applyOptions, AdoptionReport> = {
  options: applyOptions,
  async run(cluster, options) {
    const { dryRun = false, changes: detail } = options;
    const named = targetRelease(cluster, options.release);
    const first = await finishEarlierRun(named, { dryRun });
    const { target, source } = await openSource(cluster, options, named);
    const args = helmArgumentsOf('upgrade', options);
    const mode = helmApplyMode(target, args);
    const adoption = adoptionOf(target, source, { ...options, route: 'bare', dryRun, detail, mode });
    const ran = await applyPlan(adoption, await readAndPlan(adoption));
    const outcome = outcomeOf(target, dryRun, { ...ran, plan: ran.plan && [...first, ...ran.plan] });
    // Piped manifests are gone, and only a chart can be deployed.
    const isPiped = source.origin === 'manifests' && !options.files?.length;
    const repeat = outcome.wayOut && !isPiped ? repeatOurs(cluster, secretTextsOf(outcome.steps)) : undefined;
    const again: Wording['again'] = (flags, deploys) =>
      deploys && source.origin !== 'chart' ? undefined : repeat?.(flags, deploys);
    const wording = { ...wordingFor(cluster), again };
    const advice =
      options.guard === false || dryRun
        ? undefined
        : nextSteps(outcome, source, args, wording, cluster.context.secrecy);
    return adoptionResult(outcome, { wording, cliArgs: source.cliArgs, detail, advice });
  },
  emptyReport: emptyAdoptionReport,
  checks: deployChecks,
  views: {
    ...TABLE_VIEWS,
    // The advice says once that the guard is incomplete, for all that is adopted now.
    warnings: ({ objects }) =>
      warningLines(objects, ({ code }, { state }) => code !== 'unguarded' || state === 'owned'),
  },
};
