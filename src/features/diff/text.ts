import type { DiffReport } from '../../report/changes.js';
import { diffBody } from '../../report/changes-text.js';
import { type Brevity, counts, needsAttention, page } from '../../report/text.js';

export function diffView(report: DiffReport, brevity: Brevity = 'whole'): string {
  const last = counts(report, ['create', 'update', 'delete', 'restart', 'fail', 'liveOnly', 'conflict']);
  const body = diffBody(brevity === 'quiet' ? { ...report, objects: report.objects.filter(needsAttention) } : report);
  if (brevity === 'quiet' && body.length === 0) return last;
  return page(report, body.length > 0 ? body : ['No differences.'], last);
}
