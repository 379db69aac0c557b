import { describeRelease } from '../model/marks.js';
import type { Stage } from '../model/plan.js';
import type { Release } from '../model/report.js';
import type { Attribution } from '../ownership/record.js';

/** `what` goes before the release's name, as in "Adopted into". */
export function eventFor(
  reason: string,
  what: string,
  release: Release,
  { by, reason: why }: Attribution,
): Stage['event'] {
  return { reason, message: `${what} Helm ${describeRelease(release)} by ${by}${why ? `: ${why}` : ''}` };
}
