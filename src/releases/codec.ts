import { constants, gzipSync } from 'node:zlib';
import { asMap, asText, dig, type JsonMap, mapValues, without } from '../model/json.js';
import type { StringMap } from '../model/kubernetes.js';
import type { Release } from '../model/refs.js';
import { fieldOf, partsOf, withFields } from './json-text.js';
import type { Revision } from './revision.js';

/** What to change in a revision. Every other byte of its body stays, whether or not we know the field. */
export interface RevisionEdit {
  release?: Release | undefined;
  manifest?: string | undefined;
  info?: { status: string; description?: string } | undefined;
  /** Gives a hook's new manifest, or '' to drop the hook. */
  hook?: ((manifest: string) => string) | undefined;
  /** On the record. Helm drops them when it next writes the revision. */
  annotations?: StringMap | undefined;
}

/** The Secret or ConfigMap that holds the revision, without the fields that the server sets. */
export function portableRecord({ record: { apiVersion, kind, live } }: Revision) {
  const metadata = without(asMap(live.metadata), ['uid', 'resourceVersion', 'creationTimestamp', 'managedFields']);
  return { apiVersion, kind, ...live, metadata };
}

export function encodeRecord(revision: Revision, edit: RevisionEdit): JsonMap {
  const { kind, live } = revision.record;
  const { release, info, annotations } = edit;
  const record = portableRecord(revision);
  const metadata = {
    ...record.metadata,
    ...(release && { name: recordName(release, revision.number), namespace: release.namespace }),
    // Helm finds a revision by these labels, and then believes its body.
    labels: { ...live.metadata.labels, ...(release && { name: release.name }), ...(info && { status: info.status }) },
    ...(annotations && { annotations: { ...live.metadata.annotations, ...annotations } }),
  };
  // As tightly as Helm packs it, since a record may not pass 1 MiB.
  const packed = gzipSync(editBody(revision, edit), { level: constants.Z_BEST_COMPRESSION }).toString('base64');
  const data = { ...asMap(live.data), release: kind === 'Secret' ? Buffer.from(packed).toString('base64') : packed };
  return { ...record, metadata, data };
}

export function recordName({ name }: Release, number: number): string {
  return `sh.helm.release.v1.${name}.v${number}`;
}

function editBody({ json, body }: Revision, { release, manifest, info, hook }: RevisionEdit): string {
  const text = json.toString();
  const fields = asJsonTexts({
    ...release,
    ...(manifest !== undefined && manifest !== (body.manifest ?? '') && { manifest }),
  });
  if (info) fields.info = withFields(fieldOf(text, 'info') ?? '{}', asJsonTexts(info));
  if (hook && Array.isArray(body.hooks)) fields.hooks = editHooks(fieldOf(text, 'hooks') ?? '[]', hook);
  return withFields(text, fields);
}

function editHooks(json: string, edit: (manifest: string) => string): string {
  const hooks = partsOf(json).flatMap((hook) => {
    const before = asText(dig(JSON.parse(hook), 'manifest')) ?? '';
    const manifest = edit(before);
    if (manifest === before) return [hook];
    return manifest === '' ? [] : [withFields(hook, asJsonTexts({ manifest }))];
  });
  return `[${hooks.join(',')}]`;
}

function asJsonTexts(fields: JsonMap): StringMap {
  return mapValues(fields, (value) => JSON.stringify(value));
}
