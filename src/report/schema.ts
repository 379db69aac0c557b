import * as v from 'valibot';
import { FINDING_CODES, SEVERITIES } from '../model/finding-codes.js';

/** What the reports of all commands share. The types and report.schema.json are public: add to them, never change them. */

export function described<S extends v.GenericSchema>(schema: S, text: string): S {
  return v.pipe(schema, v.description(text)) as unknown as S;
}

export const ReleaseSchema = v.object({ name: v.string(), namespace: v.string() });
export type Release = v.InferOutput<typeof ReleaseSchema>;

export const ObjectRefSchema = v.object({
  apiVersion: v.string(),
  kind: v.string(),
  namespace: described(v.string(), 'Empty for a cluster-scoped object.'),
  name: v.string(),
});
export type ObjectRef = v.InferOutput<typeof ObjectRefSchema>;

export const ClusterRefSchema = v.object({
  server: v.string(),
  context: described(v.nullable(v.string()), 'Null when no kubeconfig context is in use, as in a pod.'),
});
export type ClusterRef = v.InferOutput<typeof ClusterRefSchema>;

export const FindingSchema = v.object({
  code: v.picklist(FINDING_CODES),
  severity: v.picklist(SEVERITIES),
  message: v.string(),
});
export type ReportedFinding = v.InferOutput<typeof FindingSchema>;

export const SummarySchema = v.record(v.string(), v.pipe(v.number(), v.integer(), v.minValue(0)));

/** One object of a report, in one of these states. */
export function objectSchema<const S extends readonly string[]>(states: S) {
  return v.object({
    ...ObjectRefSchema.entries,
    state: v.picklist(states),
    reason: v.string(),
    warnings: v.array(v.string()),
    findings: described(v.optional(v.array(FindingSchema)), 'Missing only in a report of an early release.'),
  });
}

/** A report on one release. */
export function reportSchema<O extends v.GenericSchema>(object: O) {
  return v.object({
    schemaVersion: v.literal(1),
    release: ReleaseSchema,
    cluster: described(v.nullable(ClusterRefSchema), 'Null when the run reached no cluster.'),
    dryRun: v.boolean(),
    summary: SummarySchema,
    objects: described(v.array(object), 'In render order.'),
    dropped: described(v.optional(v.array(object)), 'Live objects that the release holds and the render lacks.'),
    error: described(v.optional(v.string()), 'Why the run failed or was refused.'),
  });
}

export type ReportedObject<S extends string = string> = v.InferOutput<ReturnType<typeof objectSchema<S[]>>>;
export type Report<O extends ReportedObject = ReportedObject> = v.InferOutput<
  ReturnType<typeof reportSchema<v.GenericSchema<O>>>
>;

/** A report as this release makes it: every object has its findings. */
export type WithFindings<R extends Report> = Omit<R, 'objects'> & {
  objects: (R['objects'][number] & { findings: ReportedFinding[] })[];
};
