import * as v from 'valibot';
import { GROUP_TYPES } from '../../objects/apps/groups.js';
import { described, ObjectRefSchema, ReleaseSchema } from '../../objects/refs.js';
import { UnreadableSchema } from '../../ownership/survey/schema.js';
import { SCAN_CODES, SCAN_STATES } from '../../ownership/survey/states.js';
import { commonEntries } from '../../report/schema.js';
import { SEVERITIES } from '../../util/findings.js';

const FindingsSchema = v.array(
  v.object({ code: v.picklist(SCAN_CODES), severity: v.picklist(SEVERITIES), message: v.string() }),
);

const ScanObjectSchema = v.object({
  ...ObjectRefSchema.entries,
  state: v.picklist(SCAN_STATES),
  owner: described(v.nullable(v.string()), 'In words. Null when it has none.'),
  release: described(v.nullable(ReleaseSchema), 'The release that its marks name, or else one that lists it.'),
  app: described(v.nullable(v.string()), 'Its release, or else from its own labels.'),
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

const NextCommandSchema = v.object({
  purpose: described(v.string(), 'What the command does, or why it is the next step.'),
  command: v.string(),
});
export type NextCommand = v.InferOutput<typeof NextCommandSchema>;

const ScanAppSchema = v.object({
  name: v.string(),
  namespace: described(v.nullable(v.string()), 'Null for a group of cluster-scoped objects.'),
  type: described(v.picklist(GROUP_TYPES), 'An app, what several apps share, CRDs, or what no app uses.'),
  owners: described(v.array(v.string()), 'In words; "nobody" stands for its unmanaged objects.'),
  size: described(v.number(), 'How many objects it has.'),
  next: v.nullable(NextCommandSchema),
  objects: v.array(
    v.object({
      ...ObjectRefSchema.entries,
      state: v.picklist(SCAN_STATES),
      owner: v.nullable(v.string()),
      reason: described(v.string(), 'Why it is in this group.'),
    }),
  ),
});
export type ScanApp = v.InferOutput<typeof ScanAppSchema>;

const ProblemSchema = v.object({
  code: v.picklist([...SCAN_CODES, 'unreadable']),
  subject: v.string(),
  message: v.string(),
  ...NextCommandSchema.entries,
});
export type Problem = v.InferOutput<typeof ProblemSchema>;

export const ScanReportSchema = described(
  v.object({
    ...commonEntries(SCAN_STATES),
    namespace: described(v.nullable(v.string()), 'Null for the whole cluster.'),
    release: described(v.optional(ReleaseSchema), 'The one that --release names.'),
    objects: described(v.array(ScanObjectSchema), 'Generated ones are here only with --all.'),
    apps: described(v.optional(v.array(ScanAppSchema)), 'With --apps. Generated and missing objects are in none.'),
    releases: v.array(ScanReleaseSchema),
    unreadable: v.array(UnreadableSchema),
    problems: described(v.optional(v.array(ProblemSchema)), 'What needs attention, worst first.'),
    next: described(v.optional(NextCommandSchema), 'What to do about unmanaged objects.'),
  }),
  'The report of scan. Its summary counts the generated objects too.',
);
export type ScanReport = v.InferOutput<typeof ScanReportSchema>;
