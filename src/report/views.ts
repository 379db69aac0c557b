import { reviewPage } from './review-html.js';
import { reviewView } from './review-markdown.js';
import type { Report } from './schema.js';
import { tableView, type Views, warningLines } from './text.js';

/** The views of a report on one release. */
export const TABLE_VIEWS: Views<Report> = {
  text: tableView,
  markdown: reviewView,
  html: reviewPage,
  warnings: ({ objects, dropped = [] }) => warningLines([...objects, ...dropped]),
};
