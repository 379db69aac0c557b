/** The mark by which a run of ours says that it is at work on a release. Users store this, if the run is killed. */

import * as v from 'valibot';
import type { LiveMetadata } from '../../objects/kubernetes.js';
import { LEASE } from '../../objects/marks.js';
import { tryParseJson } from '../../util/json.js';

const LeaseSchema = v.object({
  /** Random, and new for each run. */
  run: v.string(),
  /** The status that the revision has when the run is done. Without one, its record was only made to stop Helm. */
  status: v.optional(v.string()),
  /** The run counts this up for as long as it lives. */
  renewals: v.number(),
});
export type LeaseMark = v.InferOutput<typeof LeaseSchema>;

export const LEASE_TIMES = { renewMs: 2000, expiresMs: 10_000 };

export function leaseOn({ annotations }: LiveMetadata): LeaseMark | undefined {
  const mark = tryParseJson(annotations?.[LEASE] ?? '');
  return v.is(LeaseSchema, mark) ? mark : undefined;
}

export function leaseAnnotation(mark: LeaseMark | undefined): Record<string, string | undefined> {
  return { [LEASE]: mark && JSON.stringify(mark) };
}
