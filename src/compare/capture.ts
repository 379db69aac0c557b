import { createHmac } from 'node:crypto';
import { unique } from '../model/collections.js';
import { UsageError } from '../model/errors.js';
import { dig, isMap, type JsonMap, mapValues, toJson, tryParseJson } from '../model/json.js';
import { type LiveObject, refOf } from '../model/kubernetes.js';
import type { ClusterRef, ObjectRef, Release, SinceCapture } from '../model/report.js';
import { ownerOf } from '../ownership/classify.js';
import { differences } from './compare.js';
import { touchesPodTemplate } from './fields.js';
import { contentOf, isSecretField } from './normalise.js';
import { formatPath } from './path.js';

export const CAPTURE_KIND = 'kubectl-adopt/capture';
export const CAPTURE_VERSION = 1;

export interface CapturedObject extends ObjectRef {
  uid: string;
  owner: string | null;
  fieldManagers: string[];
  content: JsonMap;
}

/** The capture file. Users store this: every later release must read version 1. */
export interface Capture {
  kind: typeof CAPTURE_KIND;
  version: typeof CAPTURE_VERSION;
  at: string;
  release: Release;
  cluster: ClusterRef;
  /** The HMAC key of the digests that stand for Secret values. */
  salt: string;
  objects: CapturedObject[];
}

export function captureObject(ref: ObjectRef, live: LiveObject, salt: string): CapturedObject {
  const digested = (value: unknown, keys: string[]): unknown => {
    if (isMap(value)) return mapValues(value, (inner, key) => digested(inner, [...keys, key]));
    if (!isSecretField(ref, keys.join('.'))) return value;
    // The name and the key are mixed in, so that equal values do not show as equal digests.
    return `hmac-sha256:${createHmac('sha256', salt)
      .update(toJson([ref.namespace, ref.name, keys, value]))
      .digest('hex')}`;
  };
  return {
    ...refOf(ref),
    uid: live.metadata.uid,
    owner: ownerOf(ref, live.metadata),
    fieldManagers: unique((live.metadata.managedFields ?? []).map(({ manager }) => manager ?? '')).sort(),
    content: digested(contentOf(ref, live), []) as JsonMap,
  };
}

export function since(before: CapturedObject | undefined, now: CapturedObject | undefined): SinceCapture | undefined {
  if (!before && !now) return undefined;
  const changes = before && now ? differences(before.content, now.content) : [];
  return {
    fate: !before ? 'created' : !now ? 'deleted' : before.uid === now.uid ? 'kept' : 'recreated',
    podTemplateChanged: touchesPodTemplate(changes),
    changedFields: changes.map(({ path }) => formatPath(path)),
    ownerBefore: before?.owner ?? null,
    ownerNow: now?.owner ?? null,
    newFieldManagers: (now?.fieldManagers ?? []).filter((manager) => !before?.fieldManagers.includes(manager)),
  };
}

export function parseCapture(text: string, file: string): Capture {
  const value = tryParseJson(text.replace(/^\uFEFF/, ''));
  const version = dig(value, 'version');
  if (dig(value, 'kind') === CAPTURE_KIND && typeof version === 'number' && version > CAPTURE_VERSION) {
    throw new UsageError(
      `${file} is a capture of version ${version}, newer than this kubectl-adopt knows`,
      'Upgrade kubectl-adopt.',
    );
  }
  if (isCapture(value)) return value;
  throw new UsageError(
    `${file} is damaged, or is not a capture`,
    'Pass a file that `kubectl adopt capture --to FILE` wrote.',
  );
}

function isCapture(value: unknown): value is Capture {
  const hasText = (of: unknown, ...keys: string[]) => keys.every((key) => typeof dig(of, key) === 'string');
  const isObject = (object: unknown) =>
    hasText(object, 'apiVersion', 'kind', 'namespace', 'name', 'uid') &&
    Array.isArray(dig(object, 'fieldManagers')) &&
    isMap(dig(object, 'content'));
  return (
    isMap(value) &&
    value.kind === CAPTURE_KIND &&
    value.version === CAPTURE_VERSION &&
    hasText(value, 'at', 'salt') &&
    hasText(value.cluster, 'server') &&
    Array.isArray(value.objects) &&
    value.objects.every(isObject)
  );
}
