import * as v from 'valibot';
import { described, ObjectRefSchema } from '../../model/refs.js';
import { UnreadableSchema } from '../../owners/schema.js';
import { SCAN_STATES } from '../../owners/states.js';
import { commonEntries } from '../../report/schema.js';

const Found = {
  ...ObjectRefSchema.entries,
  state: described(v.picklist(SCAN_STATES), 'As scan reports it.'),
  owner: v.nullable(v.string()),
};

export const ExportReportSchema = described(
  v.object({
    ...commonEntries(['exported', 'leftOut', 'references', 'unreadable']),
    namespace: v.string(),
    chart: v.object({ name: v.string(), path: v.string() }),
    dryRun: v.boolean(),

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
  }),
  'The report of export.',
);
export type ExportReport = v.InferOutput<typeof ExportReportSchema>;
