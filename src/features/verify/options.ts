import * as v from 'valibot';
import { everyReleaseEntries } from '../../task/every-release.js';
import { sourceEntries } from '../../task/options.js';
import { nonEmpty, requiredOption, switchOption, textOption } from '../../task/schema.js';

export const captureOptions = v.strictObject({
  ...sourceEntries,
  to: requiredOption({ helpValue: 'FILE', summary: 'File to write' }),
});

export const verifyOptions = v.strictObject({
  ...sourceEntries,
  since: textOption(
    { helpValue: 'FILE', summary: 'Also prove that nothing in this capture was deleted or recreated' },
    nonEmpty,
  ),
  deployed: switchOption({
    summary: 'Also fail on objects that are absent, not yet deployed, or guarded on one side only',
  }),
  healthy: switchOption({
    summary: 'Also fail unless each workload has rolled out and each Service has ready endpoints',
  }),
  anyOwner: switchOption({ summary: 'Do not require Helm ownership: check a takeover by any tool' }),
});

export const verifyAllOptions = v.strictObject({
  ...everyReleaseEntries,
  healthy: verifyOptions.entries.healthy,
  /** It is always on here. */
  deployed: verifyOptions.entries.deployed,
});

export type VerifySettings = Pick<v.InferOutput<typeof verifyOptions>, 'since' | 'deployed' | 'healthy' | 'anyOwner'>;
