import * as v from 'valibot';
import { chartEntries, releaseEntries } from '../../task/options.js';
import { nonEmpty, textOption } from '../../task/schema.js';

export const valuesOptions = v.strictObject({
  ...releaseEntries,
  ...chartEntries,
  chart: nonEmpty,
  to: textOption({ helpValue: 'FILE', summary: 'Write the values to this file (default: stdout)' }, nonEmpty),
});
