import { type Caller, callerMajor } from '../../helm/caller.js';
import { asFailure, Exit, type ExitCode, explain } from '../../model/errors.js';
import { type PostRenderFlags, postRender } from '../../workflows/post-render.js';
import { printable } from '../output/terminal.js';
import { briefView } from '../output/views.js';
import { messagesOf, surroundings, terminal, withReport } from '../run.js';
import { helm4AbortDocument, writeToParentStderr } from './messages.js';

/** Runs as a post-renderer: manifests on stdout, and every message by a way that this caller lets the user see. */
export async function runPostRenderer(
  caller: Caller | undefined,
  readFlags: () => Promise<PostRenderFlags & { report?: string | undefined }>,
): Promise<ExitCode> {
  let warnings = '';
  try {
    const flags = await readFlags();
    const around = surroundings((text) => {
      warnings += `${text}\n`;
    });
    const outcome = await withReport(flags.report, () => postRender(caller, flags, around));
    const { report, failure, manifests } = outcome;
    const said = warnings + messagesOf(outcome);
    const text = printable(said + briefView(report));
    if (failure) return stop(caller, text, failure.exit);
    if (report.cluster) terminal.err(text);
    if (caller && (said || report.summary.adopted)) writeToParentStderr(caller, `${text}\n`);
    // A chart may render nothing, but Helm 4 takes empty output for a fault.
    terminal.raw(manifests?.length ? manifests : '# The chart renders no objects.\n');
    return Exit.done;
  } catch (error) {
    const failure = asFailure(error);
    return stop(caller, printable(warnings + explain(failure)), failure.exit);
  }
}

function stop(caller: Caller | undefined, text: string, exit: ExitCode): ExitCode {
  terminal.err(text);
  if (callerMajor(caller) !== 4) return exit;
  terminal.raw(helm4AbortDocument(text));
  return Exit.done;
}
