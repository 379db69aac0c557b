import { deployChecks, emptyAdoptionReport, secretTextsOf } from '../../adopt/report.js';
import { rollBack, rollbackResult, sayRolledBack } from '../../adopt/rollback/rollback.js';
import { targetRelease } from '../../helm/cluster.js';
import { repeatOurs } from '../../helm/repeat.js';
import { TABLE_VIEWS } from '../../report/views.js';
import { helmArgumentsOf } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import { UsageError } from '../../util/errors.js';
import { rollbackOptions } from './options.js';
import type { RollbackReport } from './schema.js';
import { rollbackView } from './text.js';

export const rollbackTask: Task<typeof rollbackOptions, RollbackReport> = {
  options: rollbackOptions,
  async run(cluster, options) {
    const args = helmArgumentsOf('rollback', options);
    // Helm would refuse it too, but only after our writes.
    if (args.isOn('help')) throw new UsageError('--help would keep Helm from rolling back', 'Leave it out.');
    await cluster.helm.checkFlags(args.omit('dry-run'));
    if (options.asFound && options.revision !== undefined)
      throw new UsageError('--as-found and a revision both say where to go back to', 'Leave out one of them.');
    const outcome = await rollBack(
      targetRelease(cluster, options.release),
      options.asFound ? 'as-found' : options.revision || undefined,
      args,
      options,
    );
    const result = rollbackResult(
      cluster,
      outcome,
      outcome.wayOut && repeatOurs(cluster, secretTextsOf(outcome.steps)),
    );
    const advice = result.failure ? undefined : sayRolledBack(outcome);
    return { ...result, report: { ...result.report, revision: outcome.revision, advice } };
  },
  emptyReport: emptyAdoptionReport,
  checks: deployChecks,
  views: { ...TABLE_VIEWS, text: rollbackView },
};
