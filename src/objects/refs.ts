import * as v from 'valibot';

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
