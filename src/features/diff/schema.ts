import * as v from 'valibot';
import { described } from '../../objects/refs.js';
import { STATES } from '../../ownership/reason.js';
import { ChangesSchema } from '../../report/changes.js';
import type { ReleasesReport } from '../../report/releases.js';
import { releasesSchema } from '../../report/releases.js';
import { objectSchema, reportSchema } from '../../report/schema.js';

const DiffObjectSchema = v.object({
  ...objectSchema(STATES).entries,
  ...ChangesSchema.entries,
  managers: described(v.optional(v.array(v.string())), 'The other managers that own it, as --from names them.'),
});
export type DiffObject = v.InferOutput<typeof DiffObjectSchema>;

export const DiffReportSchema = described(
  reportSchema(DiffObjectSchema, [
    ...STATES,
    'create',
    'update',
    'delete',
    'restart',
    'fail',
    'liveOnly',
    'replace',
    'run',
  ]),
  'The report of diff. What the upgrade drops is among `objects` too, after the render.',
);
export type DiffReport = v.InferOutput<typeof DiffReportSchema>;

export const DiffAllReportSchema = described(releasesSchema(DiffReportSchema.entries), 'The report of diff --all.');
export type DiffAllReport = ReleasesReport<DiffReport>;
