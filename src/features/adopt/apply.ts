import { Planner } from '../../adoption/planner.js';
import { ROUTES } from '../../adoption/planning.js';
import { adoptionResult, emptyAdoptionReport } from '../../adoption/report.js';
import type { AdoptionReport } from '../../adoption/schema.js';
import type { AdoptionOutcome } from '../../adoption/step.js';
import { helmApplyMode } from '../../cluster/apply-mode.js';
import type { Source } from '../../cluster/source.js';
import { wordingFor } from '../../cluster/wording.js';
import { POST_RENDERER } from '../../helm/caller.js';
import type { Wording } from '../../model/wording.js';
import { outcomeOf } from '../../report/outcome.js';
import { warningLines } from '../../report/text.js';
import { TABLE_VIEWS } from '../../report/views.js';
import { helmArgumentsOf, openSource } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import { applyOptions } from './options.js';

/** The bare command. */
export const applyTask: Task<typeof applyOptions, AdoptionReport> = {
  options: applyOptions,
  async run(cluster, options) {
    const { dryRun = false, changes: detail } = options;
    const { target, source } = await openSource(cluster, options);
    const mode = helmApplyMode(target, helmArgumentsOf('upgrade', options));
    const planner = new Planner(target, source, { ...options, route: ROUTES.stamp, dryRun, detail, mode });
    const outcome = outcomeOf(target, dryRun, await planner.run(await planner.plan()));
    const wording = wordingFor(cluster);
    const advice = options.guard === false ? undefined : guardAdvice(outcome, source, wording);
    return adoptionResult(outcome, { wording, cliArgs: source.cliArgs, detail, advice });
  },
  emptyReport: emptyAdoptionReport,
  views: {
    ...TABLE_VIEWS,
    // The advice says once that the guard is incomplete, for all that is adopted now.
    warnings: ({ objects }) =>
      warningLines(objects, ({ code }, { state }) => code !== 'unguarded' || state === 'owned'),
  },
};

/** The bare command reaches only the live half of the guard, and says so. */
function guardAdvice({ steps, release }: AdoptionOutcome, source: Source, wording: Wording): string | undefined {
  if (!steps.some(({ state, rendered }) => state === 'adopted' && !rendered.keep)) return undefined;
  const chart = source.origin === 'chart' ? source.cliArgs : ['CHART'];
  const upgrade = ['upgrade', '--install', release.name, ...chart, '-n', release.namespace];
  return [
    'The guard is on the live objects only: a failed atomic install, or an uninstall, would still delete them.',
    'Deploy with your usual values and the post-renderer (on Helm 4, after `kubectl adopt setup`) to cover that:',
    `  ${wording.command('helm', ...upgrade, '--post-renderer', POST_RENDERER)}`,
    'or, with no set-up:',
    `  ${wording.ours(...upgrade)}`,
  ].join('\n');
}
