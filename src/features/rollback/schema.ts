import * as v from 'valibot';
import { PlanSchema } from '../../adopt/schema.js';
import { described } from '../../objects/refs.js';

export const RollbackReportSchema = described(
  v.object({
    ...PlanSchema.entries,
    revision: described(v.optional(v.number()), 'The revision that it goes back to.'),
  }),
  'The report of rollback. It has the field changes.',
);
export type RollbackReport = v.InferOutput<typeof RollbackReportSchema>;
