import type * as v from 'valibot';
import { STATES } from '../ownership/states.js';
import { described, objectSchema, reportSchema } from '../report/schema.js';

export const PlanSchema = described(
  reportSchema(objectSchema(STATES)),
  'The report of apply, install, upgrade, capture and the post-renderer.',
);
export type AdoptionReport = v.InferOutput<typeof PlanSchema>;
