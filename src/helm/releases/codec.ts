import { constants, gzipSync } from 'node:zlib';
import type { LiveObject, StringMap } from '../../objects/kubernetes.js';
import type { Release } from '../../objects/refs.js';
import { asMap, asText, dig, type JsonMap, mapValues, toJson, without } from '../../util/json.js';
import { fieldOf, partsOf, withFields } from './json-text.js';
import { Revision } from './revision.js';

/** What to change in a revision. Every other byte of its body stays, whether or not we know the field. */
export interface RevisionEdit {
  release?: Release | undefined;
  /** Makes it another revision, in a record of its own. */
  number?: number | undefined;
  manifest?: string | undefined;
  info?: { status: string; description?: string; last_deployed?: string } | undefined;
  serverSide?: boolean | undefined;
  /** The chart's default values. */
  defaults?: unknown;
  /** Gives a hook's new manifest, or '' to drop the hook. */
  hook?: ((manifest: string) => string) | undefined;
  /** On the record. Helm drops them when it next writes the revision. */
  annotations?: Record<string, string | undefined> | undefined;
}

/** The Secret or ConfigMap that holds the revision, without the fields that the server sets. */
export function portableRecord({ record: { apiVersion, kind, live } }: Revision) {
  const metadata = without(asMap(live.metadata), ['uid', 'resourceVersion', 'creationTimestamp', 'managedFields']);
  return { apiVersion, kind, ...live, metadata };
}

export function encodeRecord(revision: Revision, edit: RevisionEdit): JsonMap {
  const { kind, live } = revision.record;
  const { release, number, info, annotations } = edit;
  const record = portableRecord(revision);
  const metadata = {
    ...record.metadata,
    ...((release || number !== undefined) && {
      name: recordName(release ?? revision.release, number ?? revision.number),
    }),
    ...(release && { namespace: release.namespace }),
    // Helm finds a revision by these labels, and then believes its body.
    labels: {
      ...live.metadata.labels,
      ...(release && { name: release.name }),
      ...(number !== undefined && { owner: 'helm', version: String(number) }),
      ...(info && { status: info.status }),
    },
    ...(annotations && { annotations: { ...live.metadata.annotations, ...annotations } }),
  };
  return { ...record, metadata, data: { ...asMap(live.data), release: pack(kind, editBody(revision, edit)) } };
}

/** A record may not pass 1 MiB, so this is as tight as Helm packs it. */
export function pack(kind: string, body: string): string {
  const packed = gzipSync(body, { level: constants.Z_BEST_COMPRESSION }).toString('base64');
  return kind === 'Secret' ? Buffer.from(packed).toString('base64') : packed;
}

/** The revision as it will be once this edit is stored. Its record has no uid or version of the server's yet. */
export function editedRevision(revision: Revision, edit: RevisionEdit): Revision {
  const live = encodeRecord(revision, edit) as LiveObject;
  return new Revision(edit.release ?? revision.release, {
    ...revision.record,
    namespace: live.metadata.namespace ?? revision.record.namespace,
    name: live.metadata.name,
    live,
  });
}

export function recordName({ name }: Release, number: number): string {
  return `sh.helm.release.v1.${name}.v${number}`;
}

function editBody({ json, body }: Revision, edit: RevisionEdit): string {
  const { release, number, manifest, info, serverSide, defaults, hook } = edit;
  const text = json.toString();
  const fields = asJsonTexts({
    ...release,
    ...(number !== undefined && { version: number }),
    ...(serverSide !== undefined && { apply_method: serverSide ? 'ssa' : 'csa' }),
    ...(manifest !== undefined && manifest !== (body.manifest ?? '') && { manifest }),
  });
  if (info) fields.info = withFields(fieldOf(text, 'info') ?? '{}', asJsonTexts(info));
  if (defaults) fields.chart = withFields(fieldOf(text, 'chart') ?? '{}', { values: toJson(defaults) });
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
