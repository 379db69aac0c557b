import { describeRelease } from '../model/marks.js';
import type { Attribution } from '../ownership/record.js';
import type { Release } from '../report/schema.js';
import type { WriteStage } from './plan.js';

/** `what` goes before the release's name, as in "Adopted into". */
export function eventFor(
  reason: string,
  what: string,
  release: Release,
  { by, reason: why }: Attribution,
): WriteStage['event'] {
  return { reason, message: `${what} Helm ${describeRelease(release)} by ${by}${why ? `: ${why}` : ''}` };
}
