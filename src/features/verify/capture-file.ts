import { createHmac } from 'node:crypto';
import * as v from 'valibot';
import { differences } from '../../objects/compare/compare.js';
import { touchesPodTemplate } from '../../objects/compare/fields.js';
import { contentOf, isSecretField, LIFECYCLE_LISTS } from '../../objects/compare/normalise.js';
import { formatPath } from '../../objects/compare/path.js';
import type { Schema } from '../../objects/compare/schema.js';
import { type LiveObject, refOf } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import type { Secrecy } from '../../objects/secrets/secrecy.js';
import { ownerOf } from '../../ownership/classify.js';
import { unique } from '../../util/collections.js';
import { UsageError } from '../../util/errors.js';
import { asMap, dig, isMap, type JsonMap, mapValues, toJson } from '../../util/json.js';
import { RunningSchema } from './running.js';
import type { SinceCapture } from './schema.js';

export const CAPTURE_KIND = 'kubectl-adopt/capture';
export const CAPTURE_VERSION = 1;

const CapturedObjectSchema = v.object({
  apiVersion: v.string(),
  kind: v.string(),
  namespace: v.string(),
  name: v.string(),
  uid: v.string(),
  owner: v.nullish(v.string()),
  fieldManagers: v.array(v.string()),
  content: v.custom<JsonMap>(isMap),
  ...RunningSchema.entries,
});
export type CapturedObject = v.InferOutput<typeof CapturedObjectSchema>;

/** The capture file. Users store this: every later release must read version 1. */
const CaptureSchema = v.looseObject({
  kind: v.literal(CAPTURE_KIND),
  version: v.literal(CAPTURE_VERSION),
  at: v.string(),
  cluster: v.looseObject({ server: v.string() }),
  /** The HMAC key of the digests that stand for Secret values. */
  salt: v.string(),
  objects: v.array(CapturedObjectSchema),
});
export type Capture = v.InferOutput<typeof CaptureSchema>;

const DIGEST = 'hmac-sha256:';

/** The name and the key are mixed in, so that equal values do not show as equal digests. */
function digestOf({ namespace, name }: ObjectRef, keys: string[], value: unknown, salt: string): string {
  return (
    DIGEST +
    createHmac('sha256', salt)
      .update(toJson([namespace, name, keys, value]))
      .digest('hex')
  );
}

/** For the file: a text that holds a password becomes a digest, as a Secret's value does. */
export function withDigests(object: CapturedObject, secrecy: Secrecy, salt: string): CapturedObject {
  const digest = (text: string) => (text.startsWith(DIGEST) ? text : digestOf(object, [], text, salt));
  return { ...object, content: secrecy.rewrite(object.content, digest) };
}

/** Puts back each text that `now` still has. So the comparison does not depend on what is known to be secret today. */
export function withoutDigests(before: CapturedObject, now: CapturedObject | undefined, salt: string): CapturedObject {
  if (!now || !toJson(before.content).includes(DIGEST)) return before;
  const texts = new Map<string, string>();
  mapTexts(now.content, (text) => texts.set(digestOf(now, [], text, salt), text));
  return { ...before, content: mapTexts(before.content, (text) => texts.get(text) ?? text) as JsonMap };
}

function mapTexts(value: unknown, change: (text: string) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (isMap(value)) return mapValues(value, (inner) => mapTexts(inner, change));
  return typeof value === 'string' ? change(value) : value;
}

export function captureObject(ref: ObjectRef, live: LiveObject, salt: string): CapturedObject {
  const digested = (value: unknown, keys: string[]): unknown => {
    if (isMap(value)) return mapValues(value, (inner, key) => digested(inner, [...keys, key]));
    if (!isSecretField(ref, keys.join('.'))) return value;
    return digestOf(ref, keys, value, salt);
  };
  const content = contentOf(ref, live);
  // Written even when empty, to tell this from a capture that never looked at them.
  const lists = Object.fromEntries(LIFECYCLE_LISTS.map((key) => [key, []]));
  return {
    ...refOf(ref),
    uid: live.metadata.uid,
    owner: ownerOf(ref, live.metadata),
    fieldManagers: unique((live.metadata.managedFields ?? []).map(({ manager }) => manager ?? '')).sort(),
    content: digested({ ...content, metadata: { ...lists, ...asMap(content.metadata) } }, []) as JsonMap,
  };
}

export function sinceCapture(
  before: CapturedObject | undefined,
  now: CapturedObject | undefined,
  schema?: Schema,
): SinceCapture | undefined {
  if (!before && !now) return undefined;
  const uncaptured = LIFECYCLE_LISTS.filter((key) => dig(before?.content, 'metadata', key) === undefined);
  const changes = (before && now ? differences(before.content, now.content, schema) : []).filter(
    ({ path }) => path[0] !== 'metadata' || !uncaptured.includes(String(path[1])),
  );
  return {
    fate: !before ? 'created' : !now ? 'deleted' : before.uid === now.uid ? 'kept' : 'recreated',
    podTemplateChanged: touchesPodTemplate(changes),
    changedFields: changes.map(({ path }) => formatPath(path)),
    ownerBefore: before?.owner ?? null,
    ownerNow: now?.owner ?? null,
    newFieldManagers: (now?.fieldManagers ?? []).filter((manager) => !before?.fieldManagers.includes(manager)),
  };
}

export function parseCapture(value: unknown, file: string): Capture {
  const version = dig(value, 'version');
  if (dig(value, 'kind') === CAPTURE_KIND && typeof version === 'number' && version > CAPTURE_VERSION) {
    throw new UsageError(
      `${file} is a capture of version ${version}, newer than this kubectl-adopt knows`,
      'Upgrade kubectl-adopt.',
    );
  }
  if (v.is(CaptureSchema, value)) return value;
  throw new UsageError(
    `${file} is damaged, or is not a capture`,
    'Pass a file that `kubectl adopt capture --to FILE` wrote.',
  );
}
