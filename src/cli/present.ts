import { asFailure, Exit, type ExitCode } from '../model/errors.js';
import { checkWritable, writeAtomically } from '../system/files.js';
import { describeFailure } from './context.js';
import { asDocument, asJson } from './output/documents.js';
import { terminal } from './output/terminal.js';
import { WORD_COLORS } from './output/views.js';
import type { Result } from './reports/result.js';

/** How a report is shown to people. */
export interface Views<R> {
  /** Its last line is for scripts. */
  table(report: R): string;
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
  empty: () => object,
  work: () => Promise<T>,
): Promise<T> {
  const save = (report: object) => file !== undefined && writeAtomically(file, `${asJson(report)}\n`);
  if (file !== undefined) checkWritable(file);
  const result = await work().catch(async (error: unknown) => {
    const report = { ...empty(), error: asFailure(error).message };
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
export async function present<R>(result: Result<R>, views: Views<R>, format?: string): Promise<ExitCode> {
  const { report } = result;
  const messages = messagesOf(result);
  const say = () => messages && terminal.err(messages.slice(0, -1));
  if (format === 'json' || format === 'yaml' || (format === 'markdown' && views.markdown)) {
    say();
    terminal.out(format === 'markdown' ? (views.markdown?.(report) ?? '') : await asDocument(report, format));
  } else {
    const page = views.table(report);
    const last = page.lastIndexOf('\n');
    if (last !== -1) terminal.out(page.slice(0, last), WORD_COLORS);
    // Otherwise a full pipe could let the messages overtake the table.
    await terminal.flush();
    say();
    terminal.out(page.slice(last + 1));
  }
  return result.failure?.exit ?? Exit.done;
}
