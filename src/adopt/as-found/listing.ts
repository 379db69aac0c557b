/** An object as a stored revision lists it, beside the manifest on the other side of Helm's merge. */

import { isUtf8 } from 'node:buffer';
import { withParents } from '../../objects/compare/found.js';
import { isMark } from '../../objects/compare/normalise.js';
import { type Effect, mergeRules } from '../../objects/compare/prediction.js';
import { isSecret, type LiveMetadata, type Located } from '../../objects/kubernetes.js';
import { RECORD } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { isWorkload, podSpecOf, podTemplateOf } from '../../objects/workloads/workloads.js';
import { asMap, dig, isEmpty, isMap, type JsonMap, mapValues, toJson, without } from '../../util/json.js';

export interface Counterpart {
  ref: Located;
  release: Release;
  /** The other manifest's document for the object, as it is written. */
  other: JsonMap;
  /** The marks that the object has by the time Helm writes. */
  marks: Pick<LiveMetadata, 'labels' | 'annotations'>;
}

/** `content` as a manifest that Helm's merge can set against the other one without losing anything else. */
export function asListed(content: JsonMap, { ref, release, other, marks }: Counterpart): JsonMap {
  const section = (name: 'labels' | 'annotations') => {
    const shared = Object.entries(marks[name] ?? {}).filter(
      ([key]) => isMark(key) && key !== RECORD && dig(other, 'metadata', name, key) !== undefined,
    );
    const all = { ...asMap(dig(content, 'metadata', name)), ...Object.fromEntries(shared) };
    return isEmpty(all) ? undefined : all;
  };
  const metadata = {
    name: ref.name,
    namespace: ref.namespace && ref.namespace !== release.namespace ? ref.namespace : undefined,
    ...asMap(content.metadata),
    labels: section('labels'),
    annotations: section('annotations'),
  };
  const spelt = isSecret(ref) ? withStringData(content, other) : withAccount(ref, content, other);
  return { apiVersion: ref.resource.apiVersion, kind: ref.kind, ...spelt, metadata };
}

/** A client-side Helm removes all of `data` when only one of its two manifests has it, so the keys stand where the other has them. */
function withStringData(content: JsonMap, other: JsonMap): JsonMap {
  const values = Object.entries(asMap(content.data)).map(([key, value]) => ({
    key,
    value,
    bytes: Buffer.from(String(value), 'base64'),
  }));
  const plain = values.filter(({ key, bytes }) => dig(other, 'stringData', key) !== undefined && isUtf8(bytes));
  const encoded = values.filter((entry) => !plain.includes(entry));
  return {
    ...without(content, ['data']),
    ...((encoded.length > 0 || isMap(other.data)) && {
      data: Object.fromEntries(encoded.map(({ key, value }) => [key, value])),
    }),
    ...(plain.length > 0 && { stringData: Object.fromEntries(plain.map(({ key, bytes }) => [key, bytes.toString()])) }),
  };
}

/** The server copies a pod's account into an older field, and from there back again when only the newer one is removed. */
function withAccount(ref: Located, content: JsonMap, other: JsonMap): JsonMap {
  const accountOf = (object: JsonMap) => podSpecOf(ref, object).serviceAccountName;
  if (!isWorkload(ref) || accountOf(content) || !accountOf(other)) return content;
  const copy = structuredClone(content);
  Object.assign(asMap(podTemplateOf(ref, copy).spec), { serviceAccountName: '', serviceAccount: '' });
  return copy;
}

/** `next` with what a client-side Helm needs to remove no more than `old` lists. Undefined when it needs nothing. */
export function sparingOthers(old: JsonMap, next: JsonMap, { write, after }: Effect): JsonMap | undefined {
  if (write.method !== 'client') return undefined;
  // Helm gives every object labels and annotations, and writes a Secret's stringData into its data again.
  const body = (object: JsonMap) => without(object, ['metadata']);
  const staying = isSecret(write.ref)
    ? { data: without(asMap(after.data), Object.keys(asMap(next.stringData))) }
    : after;
  const spared = withParents(write.ref, { old: body(old), next: body(next) }, staying, mergeRules(write));
  return toJson(spared) === toJson(body(next)) ? undefined : spared;
}

const SECRET_PARTS = [['data'], ['metadata', 'annotations']];

/** A Secret's content, with null for each value that `listed` lacks: we store no value that the run leaves alone. */
export function withoutUnlisted(ref: ObjectRef, whole: JsonMap, listed: JsonMap): JsonMap {
  return editSecret(ref, whole, (value, path) => (dig(listed, ...path) === undefined ? null : value));
}

/** The reverse, with the values that the live Secret has now. */
export function withUnlisted(ref: ObjectRef, whole: JsonMap, live: JsonMap | undefined): JsonMap {
  return editSecret(ref, whole, (value, path) => value ?? dig(live, ...path));
}

function editSecret(ref: ObjectRef, content: JsonMap, edit: (value: unknown, path: string[]) => unknown): JsonMap {
  if (!isSecret(ref)) return content;
  const [data, annotations] = SECRET_PARTS.map((part) => {
    const values = mapValues(asMap(dig(content, ...part)), (value, key) => edit(value, [...part, key]));
    return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));
  });
  return { ...content, metadata: { ...asMap(content.metadata), annotations }, data };
}
