import * as v from 'valibot';
import { checkEntries, pruneOption, recreateOption } from '../../adopt/options.js';
import { everyReleaseEntries } from '../../task/every-release.js';
import { sourceEntries } from '../../task/options.js';

export const diffOptions = v.strictObject({
  ...sourceEntries,
  ...checkEntries,
  recreate: recreateOption,
  prune: pruneOption,
});

export const diffAllOptions = v.strictObject({ ...everyReleaseEntries, failOn: checkEntries.failOn });
