import { diffBody } from '../../report/changes-text.js';
import { releasesViews } from '../../report/releases.js';
import { reviewPage } from '../../report/review.js';
import { counts, heading, needsAttention, warningLines } from '../../report/text.js';
import type { Views } from '../../report/views.js';
import { renderedObjects } from './report.js';
import type { DiffObject, DiffReport } from './schema.js';

export const DIFF_VIEWS: Views<DiffReport> = {
  text(report, brevity) {
    const shown = (objects: DiffObject[] = []) => (brevity === 'quiet' ? objects.filter(needsAttention) : objects);
    const body = diffBody(shown(renderedObjects(report)), shown(report.dropped), brevity);
    return brevity === 'quiet' && !body ? [] : [heading(report), body || 'No differences.'];
  },
  summary(report) {
    const rare = (['replace', 'run'] as const).filter((key) => report.summary[key] > 0);
    return counts(report, ['create', 'update', 'delete', 'restart', 'fail', 'liveOnly', 'conflict', ...rare]);
  },
  page: (report, format) => reviewPage({ ...report, objects: renderedObjects(report) }, format),
  // The text shows each deletion.
  warnings: ({ objects }) => warningLines(objects, ({ code }) => code !== 'delete'),
};

export const DIFF_ALL_VIEWS = releasesViews<DiffReport>((report, format) => [
  report.status !== 'deployed' && `Its last revision, ${report.revision}, is ${report.status}.`,
  diffBody(renderedObjects(report), report.dropped ?? [], format === 'whole' ? format : 'folded'),
]);
