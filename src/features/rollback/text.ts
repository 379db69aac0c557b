import type { MaybeBlock } from '../../report/blocks.js';
import { diffBody } from '../../report/changes-text.js';
import { type Brevity, tableView, withPlan } from '../../report/text.js';
import type { RollbackReport } from './schema.js';

export function rollbackView(report: RollbackReport, brevity: Brevity): MaybeBlock[] {
  if (brevity === 'quiet') return tableView(report, brevity);
  const changes = diffBody(report.objects, report.dropped ?? [], brevity);
  return withPlan(report, changes || (!report.error && 'No object changes.'));
}
