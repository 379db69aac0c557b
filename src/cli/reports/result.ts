import type { Failure } from '../../model/errors.js';

/** An outcome in words. The command line prints it; the library resolves to its report, or rejects with its failure. */
export interface Result<R> {
  report: R;
  failure?: Failure | undefined;
  /** For stderr: lines that start with "Warning:", and what to do next. */
  warnings?: string[] | undefined;
  advice?: string | undefined;
  /** For `-o markdown`, where that takes more than the report. */
  markdown?: (() => string) | undefined;
}
