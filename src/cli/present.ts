import { asFailure, Exit, type ExitCode, type Failure } from '../model/errors.js';
import { asDocument, asJson } from '../report/documents.js';
import { type Brevity, WORD_COLORS } from '../report/text.js';
import { checkWritable, writeAtomically } from '../system/files.js';
import { describeFailure } from './context.js';
import type { Result } from './reports/result.js';
import { terminal } from './terminal.js';

/** How a report is shown to people. */
export interface Views<R> {
  /** Its last line is for scripts. */
  table(report: R, brevity: Brevity): string;
  markdown?(report: R): string;
}

export interface OutputFlags {
  output?: string | undefined;
  report?: string | undefined;
}

/**
 * Runs `work` and writes `--report`. When it fails before it has a report, `empty` stands in for one: an older file
 * left in place would pass for this run's.
 */
export async function withReport<T extends Result<object>>(
  { report: file, output }: OutputFlags,
  empty: (failure: Failure) => object,
  work: () => Promise<T>,
): Promise<T> {
  const save = (report: object) => file !== undefined && writeAtomically(file, `${asJson(report)}\n`);
  if (file !== undefined) checkWritable(file);
  const result = await work().catch(async (error: unknown) => {
    const report = { ...empty(asFailure(error)), error: asFailure(error).message };
    save(report);
    if (output === 'json' || output === 'yaml') terminal.out(await asDocument(report, output));
    throw error;
  });
  try {
    save(result.report);
    return result;
  } catch (error) {
    return { ...result, failure: result.failure ?? asFailure(error) };
  }
}

/** Warnings, advice and the failure, each followed by an empty line. */
export function messagesOf({ warnings = [], advice, failure }: Result<unknown>): string {
  const messages = [warnings.join('\n'), advice, failure && describeFailure(failure)];
  return messages.map((message) => (message ? `${message}\n\n` : '')).join('');
}

/** What needs attention comes after the table, and only the summary line after that, also when both streams are read as one. */
export async function present<R>(
  result: Result<R>,
  views: Views<R>,
  format?: string,
  quiet = false,
): Promise<ExitCode> {
  const { report } = result;
  const messages = messagesOf(result);
  const say = () => messages && terminal.err(messages.slice(0, -1));
  const markdown = format === 'markdown' ? (result.markdown?.() ?? views.markdown?.(report)) : undefined;
  const document = format === 'json' || format === 'yaml' ? await asDocument(report, format) : markdown;
  if (document !== undefined) {
    say();
    terminal.out(document);
  } else {
    const page = views.table(report, quiet ? 'quiet' : process.stdout.isTTY ? 'folded' : 'whole');
    const last = page.lastIndexOf('\n');
    if (last !== -1) terminal.out(page.slice(0, last), WORD_COLORS);
    // Otherwise a full pipe could let the messages overtake the table.
    await terminal.flush();
    say();
    terminal.out(page.slice(last + 1));
  }
  return result.failure?.exit ?? Exit.done;
}
