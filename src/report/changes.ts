import * as v from 'valibot';
import { described } from '../objects/refs.js';
import type { ReportedObject } from './schema.js';

const FieldChangeSchema = v.object({
  path: v.string(),
  live: described(v.optional(v.unknown()), 'Missing when the field will be added.'),
  rendered: described(v.optional(v.unknown()), 'Missing when the field will be removed.'),
});
export type FieldChange = v.InferOutput<typeof FieldChangeSchema>;

/** What Helm's next run does to one object, field by field. */
export const ChangesSchema = v.object({
  action: described(
    v.picklist(['create', 'update', 'replace', 'delete', 'run', 'none']),
    '`replace` deletes it and creates it again. `run` is for a hook.',
  ),
  changes: v.array(FieldChangeSchema),
  liveOnly: v.array(v.object({ path: v.string(), live: v.unknown() })),
  restarts: v.boolean(),
  failures: described(v.array(v.string()), 'What Helm will fail on.'),
});
export type Changes = v.InferOutput<typeof ChangesSchema>;

export type ChangedObject = ReportedObject & Partial<Changes>;
