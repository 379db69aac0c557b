import * as v from 'valibot';
import { dryRunOption, releaseEntries } from '../../task/options.js';
import { nonEmpty, parsedBy, textOption } from '../../task/schema.js';
import { parseDuration } from '../../util/duration.js';

export const repairOptions = v.strictObject({
  ...releaseEntries,
  /** A file that exists is never overwritten. */
  backup: textOption(
    { helpValue: 'FILE', summary: 'Where to save the history (default: in your state folder)' },
    nonEmpty,
  ),
  olderThan: textOption(
    { helpValue: 'DURATION', summary: 'Take an operation for dead when it began so long ago (default: 15m)' },
    parsedBy(parseDuration),
  ),
  dryRun: dryRunOption,
});
