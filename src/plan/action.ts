import { isDeepStrictEqual } from 'node:util';
import {
  type LiveMetadata,
  type Located,
  locatedOf,
  type MetadataPatch,
  type PartialObject,
} from '../objects/kubernetes.js';
import { asMap, dig, isMap, type JsonMap, without } from '../util/json.js';

/** The server writes only to this very object, and with a `resourceVersion` only while it is as we read it. */
export interface Precondition {
  uid: string;
  resourceVersion?: string;
}

interface Write {
  target: Located;
  /** The name under which the server credits the write; by default ours. */
  fieldManager?: string;
}

/** A JSON merge patch. Without a precondition, it follows a write to the same object earlier in the plan. */
export interface PatchAction extends Write {
  type: 'patch';
  precondition?: Precondition | undefined;
  patch: JsonMap;
  subresource?: 'status';
  /** This run has just created the object. Its controller writes its status at once, and that is no race. */
  followsCreate?: boolean;
  /** Top-level fields that the reply must still have exactly, since a mutating webhook may change more than we did. */
  preserves?: JsonMap | undefined;
}

/** Without a precondition, it follows a write to the same object earlier in the plan. */
export interface ReplaceAction extends Write {
  type: 'replace';
  precondition: Required<Precondition> | undefined;
  body: JsonMap;
}

/** Its precondition is that the name is free. */
export interface CreateAction extends Write {
  type: 'create';
  body: JsonMap;
  /** It follows a delete of the same object, which a quota goes on counting for a moment. */
  awaitsQuota?: boolean;
}

/** Without a precondition, it follows a write to the same object earlier in the plan. */
export interface DeleteAction extends Write {
  type: 'delete';
  precondition: Precondition | undefined;
  /** Its dependents stay. */
  orphan?: boolean;
  /** The plan goes on only when the object is gone. */
  awaited?: boolean;
}

export type Action = PatchAction | ReplaceAction | CreateAction | DeleteAction;

export function asRead({ uid, resourceVersion }: LiveMetadata): Required<Precondition> {
  return { uid, resourceVersion };
}

/** A patch of metadata that the server applies only to the object as we read it. */
export function patchMetadata(object: Located & { live: PartialObject }, metadata: MetadataPatch): PatchAction {
  return { type: 'patch', target: locatedOf(object), precondition: asRead(object.live.metadata), patch: { metadata } };
}

/** What an action sends, apart from its precondition. */
export function payloadOf(action: Action): JsonMap {
  return action.type === 'patch' ? action.patch : action.type === 'delete' ? {} : action.body;
}

export function touchesContent(action: Action): boolean {
  return Object.keys(payloadOf(action)).some((key) => key !== 'metadata');
}

/** Whether the object shows the action's effect. That tells whether a write whose reply was lost went in. */
export function isApplied(action: Action, live: PartialObject | undefined): boolean {
  const replaced = action.type !== 'create' && live?.metadata.uid !== (action.precondition ?? live?.metadata)?.uid;
  if (action.type === 'delete') return !live || replaced || live.metadata.deletionTimestamp !== undefined;
  if (!live || replaced) return false;
  const payload = payloadOf(action);
  const wanted = dig(payload, 'metadata', 'managedFields');
  return (
    missingMarks(action, live).length === 0 &&
    contains(live, without(payload, ['apiVersion', 'kind', 'metadata', 'status', 'stringData'])) &&
    (!Array.isArray(wanted) || !onlySetsManagedFields(payload) || sameManagers(live.metadata, wanted))
  );
}

/** The fields in which the server's reply is not what the action asked for. */
export function deviations(action: Action, reply: PartialObject): string[] {
  const preserved = Object.entries((action.type === 'patch' && action.preserves) || {});
  const changed = preserved.filter(([key, value]) => !isDeepStrictEqual(asMap(reply)[key], value));
  return [...missingMarks(action, reply), ...changed.map(([key]) => key)];
}

function missingMarks(action: Action, { metadata }: PartialObject): string[] {
  return (['labels', 'annotations'] as const).flatMap((section) =>
    Object.entries(asMap(dig(payloadOf(action), 'metadata', section)))
      .filter(([key, value]) => (dig(metadata[section], key) ?? '') !== (value ?? ''))
      .map(([key]) => `metadata.${section}["${key}"]`),
  );
}

/** The server adds defaults, so the object may have more than was sent. */
function contains(actual: unknown, sent: unknown): boolean {
  if (sent === null || sent === undefined) return actual === null || actual === undefined;
  if (Array.isArray(sent)) return sent.every((item, index) => contains(dig(actual, index), item));
  if (isMap(sent)) return Object.entries(sent).every(([key, value]) => contains(dig(actual, key), value));
  return actual === sent;
}

function onlySetsManagedFields(payload: JsonMap): boolean {
  return Object.keys(asMap(payload.metadata)).length === 1;
}

function sameManagers({ managedFields = [] }: LiveMetadata, wanted: unknown[]): boolean {
  const names = (entries: unknown[]) => entries.flatMap((entry) => dig(entry, 'manager') ?? []).sort();
  return isDeepStrictEqual(names(managedFields), names(wanted));
}
