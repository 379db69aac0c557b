import * as v from 'valibot';
import { described, ObjectRefSchema } from '../../objects/refs.js';
import { STATES } from '../../ownership/reason.js';
import type { ReleasesReport } from '../../report/releases.js';
import { releasesSchema } from '../../report/releases.js';
import { objectSchema, reportSchema } from '../../report/schema.js';

const SinceCaptureSchema = v.object({
  fate: v.picklist(['kept', 'deleted', 'recreated', 'created']),
  podTemplateChanged: v.boolean(),
  changedFields: v.array(v.string()),
  ownerBefore: v.nullable(v.string()),
  ownerNow: v.nullable(v.string()),
  newFieldManagers: v.array(v.string()),
  askedFor: described(v.optional(v.boolean()), 'It was recreated by --recreate.'),
  pods: described(
    v.optional(v.object({ kept: v.number(), replaced: v.number(), readyBefore: v.number(), readyNow: v.number() })),
    'Of a workload, where the capture has them.',
  ),
  endpoints: described(
    v.optional(v.object({ before: v.number(), now: v.number() })),
    'The ready endpoints of a Service.',
  ),
  volumes: described(
    v.optional(v.object({ kept: v.number(), lost: v.array(v.string()) })),
    "The claims of a workload's pods.",
  ),
});
export type SinceCapture = v.InferOutput<typeof SinceCaptureSchema>;

const VerifyObjectSchema = v.object({
  ...objectSchema(STATES).entries,
  deployed: described(v.boolean(), "In the manifest of the release's deployed revision."),
  guard: v.picklist(['both', 'live', 'manifest', 'none']),
  adoptedBy: v.nullable(v.string()),
  failures: v.array(v.string()),
  stillToDo: described(
    v.optional(v.array(v.object({ manager: v.string(), step: v.string(), command: v.optional(v.string()) }))),
    'For each former manager that has not yet let go. It is a warning, and no failure.',
  ),
  since: v.optional(SinceCaptureSchema),
  notFresh: described(
    v.optional(v.array(v.string())),
    'The fields that a fresh install lacks, and that --exact removes.',
  ),
});
export type VerifyObject = v.InferOutput<typeof VerifyObjectSchema>;

export const VerifyReportSchema = described(
  v.object({
    ...reportSchema(VerifyObjectSchema, [
      ...STATES,
      'notDeployed',
      'halfGuarded',
      'failed',
      'deleted',
      'recreated',
      'changed',
      'podTemplatesChanged',
    ]).entries,
    verdict: described(
      v.optional(v.picklist(['passed', 'failed', 'incomplete'])),
      '`incomplete` means that nothing failed, but a check could not run. Missing only in a report of an early release.',
    ),
    failures: described(v.optional(v.array(v.string())), 'Of the release as a whole. They count in `summary.failed`.'),
    leftOver: described(
      v.optional(v.array(v.object({ ...ObjectRefSchema.entries, successor: v.optional(ObjectRefSchema) }))),
      "The app's objects that a fresh install lacks. --prune deletes those that have a successor.",
    ),
  }),
  'The report of verify. Its summary counts what happened since a capture only with --since.',
);
export type VerifyReport = v.InferOutput<typeof VerifyReportSchema>;

export const VerifyAllReportSchema = described(
  releasesSchema(VerifyReportSchema.entries),
  'The report of verify --all.',
);
export type VerifyAllReport = ReleasesReport<VerifyReport>;
