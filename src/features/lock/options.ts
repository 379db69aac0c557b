import * as v from 'valibot';
import { releaseEntries } from '../../task/options.js';
import { switchOption } from '../../task/schema.js';

export const lockOptions = v.strictObject({
  ...releaseEntries,
  remove: switchOption({ summary: 'Unlock the release' }),
  dryRun: switchOption({ summary: 'Write nothing; print the policy, or what --remove unlocks' }),
});
