import * as v from 'valibot';
import { described } from '../../objects/refs.js';
import { objectSchema, reportSchema } from '../../report/schema.js';

export const REPAIR_STATES = ['repaired', 'repairable', 'unchanged'] as const;

export const RepairReportSchema = described(
  v.object({
    ...reportSchema(objectSchema(REPAIR_STATES), REPAIR_STATES).entries,
    backup: described(v.optional(v.string()), 'The file that holds the records as they were.'),
  }),
  "The report of repair. Its objects are the release's records, newest first.",
);
export type RepairReport = v.InferOutput<typeof RepairReportSchema>;
