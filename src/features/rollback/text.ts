import { diffBody } from '../../report/changes-text.js';
import { planLines } from '../../report/plan.js';
import { type Brevity, page, summaryLine, tableView } from '../../report/text.js';
import type { RollbackReport } from './schema.js';

export function rollbackView(report: RollbackReport, brevity: Brevity): string {
  if (brevity === 'quiet') return tableView(report, brevity);
  const changes = diffBody(report.objects, report.dropped ?? [], brevity);
  const plan = planLines(report).map((line) => `  ${line}`);
  const body = [
    ...(changes.length > 0 || report.error ? changes : ['No object changes.']),
    ...(plan.length > 0 ? ['', 'Plan:', ...plan] : []),
  ];
  return page(report, body, summaryLine(report));
}
