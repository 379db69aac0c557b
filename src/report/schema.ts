/** What the reports of all commands share. The types and report.schema.json are public: add to them, never change them. */

import * as v from 'valibot';
import { ClusterRefSchema, described, ObjectRefSchema, ReleaseSchema } from '../objects/refs.js';
import { FINDING_CODES, SEVERITIES } from '../util/findings.js';

declare module '../util/errors.js' {
  interface Failure {
    /** From the library: what was decided and done, where the run got that far. */
    report?: Report;
  }
}

export const FindingSchema = v.object({
  code: v.picklist(FINDING_CODES),
  severity: v.picklist(SEVERITIES),
  message: v.string(),
});
export type ReportedFinding = v.InferOutput<typeof FindingSchema>;

/** The fields of every command's report. The `counts` only give the summary its type: a failed run may lack them. */
export function commonEntries<const K extends string>(_counts: readonly K[]) {
  const summary = v.record(v.string(), v.pipe(v.number(), v.integer(), v.minValue(0)));
  return {
    schemaVersion: v.literal(1),
    cluster: described(v.nullable(ClusterRefSchema), 'Null when the run reached no cluster.'),
    summary: summary as unknown as v.GenericSchema<Record<K, number>>,
    warnings: described(v.optional(v.array(v.string())), 'The messages of `findings`.'),
    findings: described(v.optional(v.array(FindingSchema)), 'About the run as a whole.'),
    advice: described(v.optional(v.string()), 'What to know or to do next.'),
    error: described(v.optional(v.string()), 'Why the run failed or was refused.'),
    remedy: described(v.optional(v.string()), 'What to do about the error.'),
  };
}
export type CommonReport = v.InferOutput<v.ObjectSchema<ReturnType<typeof commonEntries<string>>, undefined>>;

/** One object of a report, in one of these states. */
export function objectSchema<const S extends readonly string[]>(states: S) {
  return v.object({
    ...ObjectRefSchema.entries,
    state: v.picklist(states),
    reason: v.string(),
    warnings: v.array(v.string()),
    findings: described(v.optional(v.array(FindingSchema)), 'Missing only in a report of an early release.'),
    otherFindings: described(v.optional(v.array(FindingSchema)), 'Those of `other-warning`, with their codes.'),
    successor: described(
      v.optional(ObjectRefSchema),
      "For what --prune deletes: the chart's object that takes its place.",
    ),
  });
}

const PlannedObjectSchema = v.object({
  ...ObjectRefSchema.entries,
  verb: described(
    v.optional(v.picklist(['create', 'patch', 'replace', 'delete'])),
    "For a write, and for what Helm's run deletes.",
  ),
  uid: described(v.optional(v.string()), 'The write fails unless the object has this uid.'),
  content: described(v.optional(v.unknown()), "The patch or the body. Secret values and Helm's records are left out."),
  digests: described(v.optional(v.record(v.string(), v.string())), 'Of the fields that Helm would apply.'),
  unknown: described(v.optional(v.array(v.string())), 'The fields that the chart draws at random, as JSON pointers.'),
  isIdle: described(v.optional(v.boolean()), 'For a hook that this run has no event for.'),
});
const operationEntries = { type: v.string(), summary: v.string(), objects: v.array(PlannedObjectSchema) };
const OperationSchema = v.object({
  ...operationEntries,
  file: described(v.optional(v.string()), 'For a backup.'),
  command: described(
    v.optional(v.array(v.string())),
    "For Helm's run: its command, with the flags that decide how it writes.",
  ),
  meanwhile: described(v.optional(v.array(v.object(operationEntries))), 'What is done while Helm runs.'),
  onFailure: described(v.optional(v.array(v.object(operationEntries))), 'What is done if Helm fails.'),
});
export type ReportedOperation = v.InferOutput<typeof OperationSchema>;

/** A report on one release. */
export function reportSchema<O extends v.GenericSchema, const K extends string>(object: O, counts: readonly K[]) {
  return v.object({
    ...commonEntries(counts),
    release: ReleaseSchema,
    chart: described(v.optional(v.object({ name: v.string(), version: v.string() })), 'Where the run knows it.'),
    dryRun: v.boolean(),
    objects: described(v.array(object), 'In render order.'),
    dropped: described(
      v.optional(v.array(object)),
      'Live objects that the render lacks, and that the release holds or --prune deletes.',
    ),
    plan: described(
      v.optional(v.array(OperationSchema)),
      'All that the run does, in order. Missing when an object is refused.',
    ),
  });
}

/** A report that `kubectl apply` takes as a List. */
export const ListEntries = {
  apiVersion: v.optional(v.literal('v1')),
  kind: v.optional(v.literal('List')),
  items: described(v.optional(v.array(v.record(v.string(), v.unknown()))), 'The objects to apply.'),
};

export type ReportedObject<S extends string = string> = v.InferOutput<ReturnType<typeof objectSchema<S[]>>>;
export type Report<O extends ReportedObject = ReportedObject, K extends string = string> = v.InferOutput<
  ReturnType<typeof reportSchema<v.GenericSchema<O>, K>>
>;

/** A report as this release makes it: every object has its findings. */
export type WithFindings<R extends Report> = Omit<R, 'objects'> & {
  objects: (R['objects'][number] & { findings: ReportedFinding[] })[];
};

/** All the findings of a reported object. */
export function findingsIn({
  findings = [],
  otherFindings = [],
}: Pick<ReportedObject, 'findings' | 'otherFindings'>): ReportedFinding[] {
  return [...otherFindings, ...findings];
}
