import { documentInBatches } from '../report/batches.js';
import type { Page } from '../report/blocks.js';
import { type Block, blocksAmong, list, message } from '../report/blocks.js';
import { type Result, resultOf, withRunFindings } from '../report/build.js';
import { asDocument, asJson } from '../report/documents.js';
import { hideInReport } from '../report/hide.js';
import type { CommonReport } from '../report/schema.js';
import type { PageFormat } from '../report/text.js';
import { type Brevity, isPageFormat } from '../report/text.js';
import type { Views } from '../report/views.js';
import { checkWritable, writeAtomically } from '../system/files.js';
import { asFailure, Exit } from '../util/errors.js';
import { ANNOUNCED, describeFailure, FINDINGS, SECRECY } from './context.js';
import { invokedAs } from './self.js';
import { blocksOf, terminal } from './terminal.js';

export interface OutputFlags {
  output?: string | undefined;
  report?: string | undefined;
  quiet?: boolean | undefined;
}

/**
 * Runs `work` and writes `--report`. When it fails before it has a report, `empty` stands in for one: an older file
 * left in place would pass for this run's.
 */
export async function withReport<T extends Result<CommonReport>>(
  { report: file, output }: OutputFlags,
  empty: () => CommonReport,
  work: () => Promise<T>,
): Promise<T> {
  const save = (report: object) => file !== undefined && writeAtomically(file, `${asJson(report)}\n`);
  let isWritable = false;
  const checkedWork = async () => {
    if (file !== undefined) checkWritable(file);
    isWritable = true;
    return work();
  };
  const ran = await checkedWork().catch(async (error: unknown) => {
    const failure = asFailure(error);
    // After a usage error nothing was counted, and zeros would say otherwise.
    const { report } = resultOf({ ...empty(), ...(failure.exit === Exit.usage && { summary: {} }) }, { failure });
    const hidden = hideInReport(withRunFindings(report, FINDINGS), SECRECY);
    if (isWritable) save(hidden);
    if (output === 'json' || output === 'yaml') terminal.document(await asDocument(hidden, output));
    if (isPageFormat(output)) await printPage(undefined, { report: hidden, failure }, output, undefined);
    throw error;
  });
  const result = { ...ran, report: hideInReport(withRunFindings(ran.report, FINDINGS), SECRECY) };
  try {
    save(result.report);
    return result;
  } catch (error) {
    return { ...result, failure: result.failure ?? asFailure(error) };
  }
}

/** Warnings, advice and the failure. */
export function messagesOf<R extends CommonReport>({ report, failure }: Result<R>, views: Views<R>): Block[] {
  const warnings = [...(views.warnings?.(report) ?? []), ...(report.findings ?? []).map((found) => found.message)]
    .filter((text) => !ANNOUNCED.has(text))
    .map((text) => message(`Warning: ${text}`));
  return blocksAmong([list(warnings), message(report.advice), ...(failure ? describeFailure(failure) : [])]);
}

/** What needs attention comes after the table, and only the summary line after that, also when both streams are read as one. */
export async function present<R extends CommonReport>(
  result: Result<R>,
  views: Views<R>,
  { output, quiet }: OutputFlags,
  checks?: string[],
): Promise<void> {
  const { report } = result;
  const messages = messagesOf(result, views);
  const say = () => messages.length > 0 && terminal.err(messages, '\n\n');
  const text = (usual: Brevity) =>
    blocksAmong(blocksOf(views.text?.(report, quiet ? 'quiet' : output === 'wide' ? 'wide' : usual) ?? []));
  const summary = () => views.summary?.(report);
  const manifests = (output === undefined || (output === 'yaml' && !views.text)) && views.manifests?.(report);

  if (output === undefined && views.document) {
    const document = views.document(report);
    if (document) terminal.document(document);
    await terminal.flush();
    terminal.err([...text('whole'), ...messages, summary()]);
  } else if (manifests || result.helmPrinted) {
    // Only one document goes to stdout, for a file or for another program.
    if (manifests && manifests.items.length > 0)
      terminal.document((await import('../report/yaml.js')).asManifests(manifests.items, manifests.comment));
    if (views.text || result.failure) terminal.err([...messages, ...text('whole'), summary()]);
  } else if (output === 'json' || output === 'yaml') {
    say();
    for await (const lines of views.large ? documentInBatches(report, output) : [asDocument(report, output)]) {
      terminal.document(lines);
      await terminal.flush();
    }
  } else if (isPageFormat(output) && views.page) {
    say();
    await printPage(views.page(report, output), result, output, checks);
  } else {
    const blocks = blocksAmong([...text(process.stdout.isTTY ? 'folded' : 'whole'), summary()]);
    const last = blocks.pop();
    if (blocks.length > 0) terminal.out(blocks, '\n\n');
    // Otherwise a full pipe could let the messages overtake the table.
    await terminal.flush();
    say();
    terminal.out([last]);
  }
}

/** Without a page of its own, a run that has failed gets a plain one. */
async function printPage(
  page: Page | undefined,
  { report, failure }: Result<CommonReport>,
  format: PageFormat,
  checks: string[] | undefined,
): Promise<void> {
  const [{ failurePage, withAbout }, { typedCommand }] = await Promise.all([
    import('../report/about.js'),
    import('../helm/repeat.js'),
  ]);
  const render =
    format === 'html' ? (await import('../report/html.js')).asHtml : (await import('../report/markdown.js')).asMarkdown;
  const about = { command: typedCommand(invokedAs(), process.argv.slice(2), SECRECY), at: new Date(), checks };
  terminal.document(render(withAbout(page ?? failurePage(report, failure?.exit), report, about)));
}
