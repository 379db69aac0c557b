import * as v from 'valibot';
import { described } from '../objects/refs.js';
import { STATES } from '../ownership/reason.js';
import { ChangesSchema } from '../report/changes.js';
import { objectSchema, reportSchema } from '../report/schema.js';

export const PlanSchema = described(
  reportSchema(v.object({ ...objectSchema(STATES).entries, ...v.partial(ChangesSchema).entries }), STATES),
  'The report of apply, install, upgrade, capture and the post-renderer. A dry run of install or upgrade has the field changes too.',
);
export type AdoptionReport = v.InferOutput<typeof PlanSchema>;
