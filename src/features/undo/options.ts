import * as v from 'valibot';
import { dryRunOption, reasonOption, sourceEntries } from '../../task/options.js';

export const amendOptions = v.strictObject({ ...sourceEntries, dryRun: dryRunOption, reason: reasonOption });
