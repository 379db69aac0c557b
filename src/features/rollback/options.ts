import * as v from 'valibot';
import { adoptionEntries, recreateOption } from '../../adopt/options.js';
import { chartEntries, releaseEntries } from '../../task/options.js';
import { switchOption } from '../../task/schema.js';

const { from, fromRelease, allow, failOn, strict, reason, guard, preflight } = adoptionEntries;

export const rollbackOptions = v.strictObject({
  ...releaseEntries,
  /** By default, and for 0, the one before the latest. */
  revision: v.optional(v.pipe(v.number(), v.integer('must be a whole number'), v.minValue(0, 'must not be negative'))),
  asFound: switchOption({ summary: 'Go back to the state before the last adoption, from any later revision' }),
  helmArgs: chartEntries.helmArgs,
  dryRun: v.optional(v.boolean()),
  from,
  fromRelease,
  allow,
  failOn,
  strict,
  recreate: recreateOption,
  reason,
  guard,
  preflight,
});
