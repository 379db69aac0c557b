import * as v from 'valibot';
import { UnreadableSchema } from '../../owners/schema.js';
import { SCAN_STATES } from '../../owners/states.js';
import { ClusterRefSchema, described, ObjectRefSchema, SummarySchema } from '../../report/schema.js';

const Found = {
  ...ObjectRefSchema.entries,
  state: described(v.picklist(SCAN_STATES), 'As scan reports it.'),
  owner: v.nullable(v.string()),
};

export const ExportReportSchema = described(
  v.object({
    schemaVersion: v.literal(1),
    cluster: v.nullable(ClusterRefSchema),
    namespace: v.string(),
    chart: v.object({ name: v.string(), path: v.string() }),
    dryRun: v.boolean(),
    summary: SummarySchema,
    objects: v.array(
      v.object({ ...Found, file: described(v.string(), "In the chart's folder."), warnings: v.array(v.string()) }),
    ),
    leftOut: described(v.array(v.object({ ...Found, reason: v.string() })), 'Generated objects are not listed.'),
    references: described(
      v.array(
        v.object({
          ...ObjectRefSchema.entries,
          referredBy: v.array(v.string()),
          live: described(v.nullable(v.boolean()), 'Whether it exists. Null when that cannot be read.'),
        }),
      ),
      'What the exported objects refer to and the chart lacks.',
    ),
    unreadable: v.array(UnreadableSchema),
    error: described(v.optional(v.string()), 'Why the run failed.'),
  }),
  'The report of export.',
);
export type ExportReport = v.InferOutput<typeof ExportReportSchema>;
