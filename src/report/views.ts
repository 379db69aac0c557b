import type { JsonMap } from '../util/json.js';
import type { MaybeBlock, Page } from './blocks.js';
import { section } from './blocks.js';
import type { ChangedObject } from './changes.js';
import { diffBody } from './changes-text.js';
import { reviewPage } from './review.js';
import type { Report } from './schema.js';
import { type Brevity, type PageFormat, summaryLine, tableView, warningLines } from './text.js';

/** How a report is shown to people. Each view is made from the report alone. */
export interface Views<R> {
  /** For a pipe and for a terminal. A string is one message. */
  text?(report: R, brevity: Brevity): MaybeBlock[] | string;
  /** The last line of the text, which is for scripts. */
  summary?(report: R): string;
  /** For Markdown and for HTML. */
  page?(report: R, format: PageFormat): Page;
  /** The warnings about single objects, for stderr. */
  warnings?(report: R): string[];
  /** The report may hold 100,000 objects, so JSON and YAML are printed in batches. */
  large?: boolean;
  /** A file's content, which takes the place of the text on stdout. */
  document?(report: R): string;
  /** Objects for kubectl, which take the place of the text on stdout. */
  manifests?(report: R): { items: JsonMap[]; comment: string[] } | undefined;
}

/** The views of a report on one release. */
export const TABLE_VIEWS: Views<Report> = {
  text: tableWithChanges,
  summary: summaryLine,
  page: reviewPage,
  warnings: ({ objects, dropped = [] }) => warningLines([...objects, ...dropped]),
};

/** A dry run shows each object's changes before its last block, the plan. */
export function tableWithChanges(report: Report<ChangedObject>, brevity: Brevity): MaybeBlock[] {
  const blocks = tableView(report, brevity);
  if (!report.dryRun || brevity === 'quiet') return blocks;
  const changing = report.objects.filter(({ changes }) => changes?.length);
  return blocks.toSpliced(-1, 0, section('Changes', [diffBody(changing, [], brevity)]));
}
