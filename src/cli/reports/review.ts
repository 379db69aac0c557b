import type { AdoptionOutcome } from '../../engine/outcome.js';
import type { Report } from '../../model/report.js';
import { reviewView } from '../output/review.js';
import type { Wording } from '../prose/wording.js';
import { diffResult } from './diff.js';
import type { Result } from './result.js';

/** The result of a dry run, which can also be shown as `diff -o markdown` would show it. */
export function withReview<R extends Report>(result: Result<R>, outcome: AdoptionOutcome, wording: Wording): Result<R> {
  const { failure } = result;
  return {
    ...result,
    markdown: () => reviewView({ ...diffResult(outcome, wording).report, error: failure?.message }, failure?.remedy),
  };
}
