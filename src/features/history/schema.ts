import * as v from 'valibot';
import { PlanSchema } from '../../adopt/schema.js';
import { described, ReleaseSchema } from '../../objects/refs.js';
import { objectSchema, reportSchema } from '../../report/schema.js';
import { DISOWN_STATES, RENAME_STATES } from './plan.js';

const revisions = (text: string) => described(v.optional(v.array(v.number())), text);

export const RenameReportSchema = described(
  v.object({
    ...reportSchema(objectSchema(RENAME_STATES), RENAME_STATES).entries,
    to: described(v.optional(ReleaseSchema), 'The new name. `release` is the old one.'),
    revisions: revisions('The revisions that carry over, newest first.'),
    deploy: described(v.optional(PlanSchema), 'With a chart: the checks of its render, or else its deploy.'),
  }),
  'The report of rename.',
);
export type RenameReport = v.InferOutput<typeof RenameReportSchema>;

export const DisownReportSchema = described(
  v.object({
    ...reportSchema(objectSchema(DISOWN_STATES), DISOWN_STATES).entries,
    revisions: revisions('The revisions that are edited, or for the whole release deleted, newest first.'),
    backup: described(v.optional(v.string()), 'The file that holds those revisions as they were.'),
  }),
  'The report of disown.',
);
export type DisownReport = v.InferOutput<typeof DisownReportSchema>;
