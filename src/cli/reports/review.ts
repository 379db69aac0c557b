import { diffResult } from '../../adoption/changes.js';
import type { Wording } from '../../model/wording.js';
import type { AdoptionOutcome } from '../../report/outcome.js';
import { reviewView } from '../../report/review.js';
import type { Report } from '../../report/schema.js';
import type { Result } from './result.js';

/** The result of a dry run, which can also be shown as `diff -o markdown` would show it. */
export function withReview<R extends Report>(result: Result<R>, outcome: AdoptionOutcome, wording: Wording): Result<R> {
  const { failure } = result;
  return {
    ...result,
    markdown: () => reviewView({ ...diffResult(outcome, wording).report, error: failure?.message }, failure?.remedy),
  };
}
