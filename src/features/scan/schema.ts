import * as v from 'valibot';
import { SEVERITIES } from '../../model/finding-codes.js';
import { UnreadableSchema } from '../../owners/schema.js';
import { SCAN_CODES, SCAN_STATES } from '../../owners/states.js';
import { ClusterRefSchema, described, ObjectRefSchema, ReleaseSchema, SummarySchema } from '../../report/schema.js';

const FindingsSchema = v.array(
  v.object({ code: v.picklist(SCAN_CODES), severity: v.picklist(SEVERITIES), message: v.string() }),
);

const ScanObjectSchema = v.object({
  ...ObjectRefSchema.entries,
  state: v.picklist(SCAN_STATES),
  owner: described(v.nullable(v.string()), 'In words. Null when it has none.'),
  release: described(v.nullable(ReleaseSchema), 'The release that its marks name, or else one that lists it.'),
  app: described(v.nullable(v.string()), 'From its labels.'),
  findings: FindingsSchema,
});
export type ScanObject = v.InferOutput<typeof ScanObjectSchema>;

const ScanReleaseSchema = v.object({
  ...ReleaseSchema.entries,
  revision: described(v.number(), 'The highest.'),
  status: described(v.string(), "Helm's status of that revision."),
  chart: described(v.nullable(v.string()), 'As `helm list` shows it. Null when the record cannot be read.'),
  updated: v.nullable(v.string()),
  findings: FindingsSchema,
});
export type ScanRelease = v.InferOutput<typeof ScanReleaseSchema>;

export const ScanReportSchema = described(
  v.object({
    schemaVersion: v.literal(1),
    cluster: v.nullable(ClusterRefSchema),
    namespace: described(v.nullable(v.string()), 'Null for the whole cluster.'),
    summary: described(SummarySchema, 'The number of objects in each state, hidden ones too.'),
    objects: described(v.array(ScanObjectSchema), 'Generated ones are here only with --all.'),
    releases: v.array(ScanReleaseSchema),
    unreadable: v.array(UnreadableSchema),
    error: described(v.optional(v.string()), 'Why the run failed.'),
  }),
  'The report of scan.',
);
export type ScanReport = v.InferOutput<typeof ScanReportSchema>;
