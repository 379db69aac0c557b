import { asFailure, Exit, type ExitCode, explain } from '../model/errors.js';
import type { Report } from '../model/report.js';
import { checkWritable, writeAtomically } from '../system/files.js';
import { Interrupt } from '../system/interrupt.js';
import { buildReport, type Outcome, type Surroundings } from '../workflows/session.js';
import { asDocument, asJson, type Format } from './output/documents.js';
import { Terminal } from './output/terminal.js';
import { WORD_COLORS, warningLines } from './output/views.js';

export const terminal = new Terminal();

export function surroundings(warn = (text: string) => terminal.err(text)): Surroundings {
  const said = new Set<string>();
  return {
    interrupt: new Interrupt(),
    progress: (text) => terminal.progress(text),
    warn: (text) => {
      if (!said.has(text)) warn(`Warning: ${text}`);
      said.add(text);
    },
  };
}

/**
 * Runs a workflow and writes `--report`, also when it fails before there is a plan: an older file left in place would
 * pass for this run's. `known` is filled in by `work` as it learns what the run is about.
 */
export async function withReport<O extends Outcome>(
  file: string | undefined,
  work: (known: Pick<Report, 'release' | 'cluster'>) => Promise<O>,
): Promise<O> {
  const known = { release: { name: '', namespace: '' }, cluster: null };
  const save = (report: Report) => file !== undefined && writeAtomically(file, `${asJson(report)}\n`);
  if (file !== undefined) checkWritable(file);
  const outcome = await work(known).catch((error: unknown) => {
    save({ ...buildReport(known, false, {}, []), error: asFailure(error).message });
    throw error;
  });
  const report = { ...outcome.report, error: outcome.failure?.message };
  try {
    save(report);
    return { ...outcome, report };
  } catch (error) {
    return { ...outcome, report, failure: outcome.failure ?? asFailure(error) };
  }
}

/** Warnings, advice and the failure, each followed by an empty line. */
export function messagesOf({ report, failure, advice }: Outcome): string {
  const messages = [warningLines(report).join('\n'), advice, failure && explain(failure)];
  return messages.map((message) => (message ? `${message}\n\n` : '')).join('');
}

/** Messages first, on stderr, so that the summary is the last line even when both streams are read as one. */
export async function present<R extends Report>(
  outcome: Outcome<R>,
  view: (report: R) => string,
  format?: Format,
): Promise<ExitCode> {
  const messages = messagesOf(outcome);
  if (messages) terminal.err(messages.slice(0, -1));
  if (format) terminal.out(await asDocument(outcome.report, format));
  else terminal.out(view(outcome.report), WORD_COLORS);
  return outcome.failure?.exit ?? Exit.done;
}
