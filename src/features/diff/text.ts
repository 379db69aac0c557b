import { diffBody } from '../../report/changes-text.js';
import { reviewPage } from '../../report/review-html.js';
import { reviewView } from '../../report/review-markdown.js';
import { counts, needsAttention, page, type Views, warningLines } from '../../report/text.js';
import { renderedObjects } from './report.js';
import type { DiffObject, DiffReport } from './schema.js';

export const DIFF_VIEWS: Views<DiffReport> = {
  text(report, brevity) {
    const last = counts(report, ['create', 'update', 'delete', 'restart', 'fail', 'liveOnly', 'conflict']);
    const shown = (objects: DiffObject[] = []) => (brevity === 'quiet' ? objects.filter(needsAttention) : objects);
    const body = diffBody(shown(renderedObjects(report)), shown(report.dropped), brevity);
    if (brevity === 'quiet' && body.length === 0) return last;
    return page(report, body.length > 0 ? body : ['No differences.'], last);
  },
  markdown: (report) => reviewView({ ...report, objects: renderedObjects(report) }),
  html: (report) => reviewPage({ ...report, objects: renderedObjects(report) }),
  // The text shows each deletion.
  warnings: ({ objects }) => warningLines(objects, ({ code }) => code !== 'delete'),
};
