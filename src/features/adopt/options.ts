import * as v from 'valibot';
import { adoptionEntries, deployEntries } from '../../adopt/options.js';
import { dryRunOption, sourceEntries } from '../../task/options.js';
import { nonEmpty, textOption } from '../../task/schema.js';

export const applyOptions = v.strictObject({
  ...sourceEntries,
  dryRun: dryRunOption,
  ...adoptionEntries,
  /** Work out every field that Helm will change, as `diff` does. */
  changes: v.optional(v.boolean()),
});

export const installOptions = v.strictObject({
  ...deployEntries,
  plan: textOption({ helpValue: 'FILE', summary: 'Refuse to do more than this --report of a dry run shows' }, nonEmpty),
});

/** `install` is Helm's `--install`. */
export const upgradeOptions = v.strictObject({ ...installOptions.entries, install: v.optional(v.boolean()) });
