import * as v from 'valibot';
import { STATES } from '../ownership/states.js';
import { described, objectSchema, reportSchema } from './schema.js';

const FieldChangeSchema = v.object({
  path: v.string(),
  live: described(v.optional(v.unknown()), 'Missing when the field will be added.'),
  rendered: described(v.optional(v.unknown()), 'Missing when the field will be removed.'),
});
export type FieldChange = v.InferOutput<typeof FieldChangeSchema>;

const DiffObjectSchema = v.object({
  ...objectSchema(STATES).entries,
  action: v.picklist(['create', 'update', 'delete', 'none']),
  changes: v.array(FieldChangeSchema),
  liveOnly: v.array(v.object({ path: v.string(), live: v.unknown() })),
  restarts: v.boolean(),
  failures: described(v.array(v.string()), 'What Helm will fail on.'),
});
export type DiffObject = v.InferOutput<typeof DiffObjectSchema>;

export const DiffReportSchema = described(reportSchema(DiffObjectSchema), 'The report of diff.');
export type DiffReport = v.InferOutput<typeof DiffReportSchema>;
