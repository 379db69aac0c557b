import { finishEarlierRun } from '../../adopt/apply/unfinished.js';
import { POST_RENDERER } from '../../helm/caller.js';
import { historyIfReadable, targetRelease } from '../../helm/cluster.js';
import { wordingFor } from '../../helm/wording.js';
import { buildReport, countStates } from '../../report/build.js';
import { TABLE_VIEWS } from '../../report/views.js';
import { openSource } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import { amend } from './amend.js';
import { amendOptions } from './options.js';
import { UNGUARD_STATES, type UnguardState, unguardChange } from './plan.js';
import { amendResult } from './report.js';
import type { UnguardReport } from './schema.js';

export const unguardTask: Task<typeof amendOptions, UnguardReport> = {
  options: amendOptions,
  async run(cluster, options) {
    const named = targetRelease(cluster, options.release);
    await finishEarlierRun(named, { dryRun: options.dryRun });
    const { target, source } = await openSource(cluster, options, named);
    const outcome = await amend<UnguardState>({ target, source }, options, {
      command: 'unguard',
      summary: 'remove the guard',
      done: 'unguarded',
      event: ['Unguarded', 'Guard removed for'],
      async change(object, attribution) {
        // In a stored or piped manifest, a `keep` may well be the one that we put there.
        const chartKeeps = source.origin === 'chart' && object.rendered.keep;
        const history = (await historyIfReadable(target)) ?? undefined;
        return unguardChange(object, object.live.metadata, {
          release: target.release,
          attribution,
          history,
          chartKeeps,
        });
      },
    });
    const advice = `The stored manifest keeps its guard until the next upgrade, with or without --post-renderer ${POST_RENDERER}.`;
    return amendResult(
      outcome,
      UNGUARD_STATES,
      wordingFor(cluster),
      outcome.steps.some(({ state }) => state === 'unguarded') ? advice : undefined,
    );
  },
  emptyReport: (call) => buildReport(call, countStates(UNGUARD_STATES, []), []),
  views: TABLE_VIEWS,
};
