import * as v from 'valibot';
import { described } from '../../objects/refs.js';
import { commonEntries } from '../../report/schema.js';

export const SetupReportSchema = described(
  v.object({ ...commonEntries(['registered', 'removed']), message: described(v.string(), 'What was done.') }),
  'The report of setup.',
);
export type SetupReport = v.InferOutput<typeof SetupReportSchema>;
