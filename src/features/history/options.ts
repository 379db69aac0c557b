import * as v from 'valibot';
import { adoptionEntries, recreateOption } from '../../adopt/options.js';
import { checkNamespace, checkReleaseName } from '../../objects/marks.js';
import { chartEntries, dryRunOption, objectsOption, reasonOption, releaseEntries } from '../../task/options.js';
import { parsedBy, textOption } from '../../task/schema.js';

export const renameOptions = v.strictObject({
  ...releaseEntries,
  /** The new name. */
  to: parsedBy(checkReleaseName),
  ...chartEntries,
  toNamespace: textOption(
    { helpValue: 'NS', summary: "Move the release's records there; its objects stay" },
    parsedBy(checkNamespace),
  ),
  dryRun: dryRunOption,
  ...adoptionEntries,
  recreate: recreateOption,
});
export type RenameRequest = v.InferOutput<typeof renameOptions>;

export const disownOptions = v.strictObject({
  ...releaseEntries,
  /** As `TYPE/NAME`. Without it, the whole release. */
  objects: objectsOption,
  /** A file that exists is never overwritten. */
  backup: textOption({ helpValue: 'FILE', summary: 'Where to save the history (default: in your state folder)' }),
  dryRun: dryRunOption,
  reason: reasonOption,
});
