import * as v from 'valibot';
import type { StoredObject } from '../../../cluster/stored-objects.js';
import { Failure } from '../../../model/errors.js';
import { isEmpty, tryParseJson, without } from '../../../model/json.js';
import {
  type FieldsEntry,
  keyOf,
  type LiveMetadata,
  qualifiedName,
  refOf,
  type StringMap,
} from '../../../model/kubernetes.js';
import {
  EDIT_FIELD_MANAGER,
  FIELD_MANAGER,
  GUARD_MARKER,
  HELM_FIELD_MANAGER,
  MANAGED_BY,
  markedFor,
  markedRelease,
  RECORD,
  RELEASE_NAME,
  RELEASE_NAMESPACE,
  RESOURCE_POLICY,
} from '../../../model/marks.js';
import { claimsKey, ownEntry } from '../../../ownership/field-claims.js';
import { isGuarded } from '../../../ownership/guard.js';
import { type AdoptionRecord, type Attribution, readRecord } from '../../../ownership/record.js';
import { type History, listingIn } from '../../../releases/history.js';
import { type ObjectRef, ObjectRefSchema, type Release } from '../../../report/schema.js';
import { type DisownState, type HandoverNote, type HandoverStep, handedOver, otherManagers } from '../plan.js';

/** On the records that `disown` rewrites: who did it, and what a rerun needs to finish. */
const DISOWNED = 'kubectl-adopt/disowned';
const NoteSchema = v.object({ backup: v.string(), objects: v.optional(v.array(ObjectRefSchema)) });

const HELMS_KEYS = [MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE, RESOURCE_POLICY, RECORD, GUARD_MARKER];

/** Without `objects`, the whole release is meant. */
export function disownNote(attribution: Attribution, backup: string, objects?: ObjectRef[]): StringMap {
  return { [DISOWNED]: JSON.stringify({ ...attribution, backup, objects: objects?.map(refOf) }) };
}

export function earlierDisowns({ revisions }: History): v.InferOutput<typeof NoteSchema>[] {
  return revisions
    .map(({ record }) => tryParseJson(record.live.metadata.annotations?.[DISOWNED] ?? ''))
    .filter((note) => v.is(NoteSchema, note));
}

/** The patch that leaves an object as if Helm had never had it, with every field that its chart set. */
export function disownObject(
  object: StoredObject,
  release: Release,
  history: History | undefined,
): HandoverStep<DisownState> {
  if (!object.live) return handedOver(object, 'absent', { code: 'missing' });
  const { metadata } = object.live;
  const marked = markedFor(metadata, release);
  if (marked === 'other')
    return handedOver(object, 'unchanged', { code: 'other-release', release: markedRelease(metadata) });

  const found = readRecord(object, metadata);
  const record = found instanceof Failure ? undefined : found;
  const ourKeep = record ? record.guard === 'ours' : isGuarded(object, metadata, history);
  const keys = [RELEASE_NAME, RELEASE_NAMESPACE, RECORD, GUARD_MARKER, ...(ourKeep ? [RESOURCE_POLICY] : [])];
  const annotations = Object.fromEntries(
    keys.filter((key) => metadata.annotations?.[key] !== undefined).map((key) => [key, null]),
  );
  // Without the annotations, the label is no mark: whatever applies the output of `helm template` sets it too.
  const labels: Record<string, null> =
    marked === 'this' && metadata.labels?.[MANAGED_BY] === 'Helm' ? { [MANAGED_BY]: null } : {};
  const managedFields = remainingClaims(object.resource.apiVersion, metadata);
  if (isEmpty(annotations) && !managedFields) return handedOver(object, 'unchanged', { code: 'unmarked' });

  const notes = [...otherManagers(object, metadata), ...(record ? protectionLeft(record, metadata) : [])];
  if (!ourKeep && metadata.annotations?.[RESOURCE_POLICY] !== undefined) notes.push({ code: 'keep-stays' });
  const reason = { code: marked === 'this' ? 'marked' : 'leftovers' } as const;
  return handedOver(object, 'disownable', reason, { notes, patch: { labels, annotations, managedFields } });
}

/** The Namespace or CRD that an uninstall would still delete, and the object with it. `leaving` has the keys of what is disowned. */
export function containersLeft(
  { namespace, resource }: StoredObject,
  history: History | undefined,
  leaving: Set<string>,
): HandoverNote[] {
  const containers = [
    { apiVersion: 'v1', kind: 'Namespace', namespace: '', name: namespace },
    {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      namespace: '',
      name: qualifiedName(resource),
    },
  ];
  return containers
    .filter((container) => !leaving.has(keyOf(container)) && listingIn(history, container) === 'deletable')
    .map((container) => ({ code: 'goes-with', container }));
}

/** Undefined when Helm and we claim nothing. Under Flux or Terraform, Helm's claims go by the name of that program. */
function remainingClaims(apiVersion: string, { managedFields = [] }: LiveMetadata): FieldsEntry[] | undefined {
  const isOurs = (entry: FieldsEntry) =>
    [FIELD_MANAGER, EDIT_FIELD_MANAGER].includes(entry.manager ?? '') && !claimsKey(entry, 'annotations', DISOWNED);
  const isHelms = (entry: FieldsEntry) =>
    entry.manager === HELM_FIELD_MANAGER || claimsKey(entry, 'annotations', RELEASE_NAME);
  const kept = managedFields.filter((entry) => entry.subresource === 'status' || !(isOurs(entry) || isHelms(entry)));
  if (kept.length === managedFields.length) return undefined;
  // The server drops an entry whose keys our patch removes. One for a key that no object has, stays.
  const lasts = (entry: FieldsEntry) =>
    claimsKey(entry, 'annotations', DISOWNED) || !isEmpty(without(entry.fieldsV1, ['f:metadata']));
  return kept.some(lasts) ? kept : [...kept, ownEntry(apiVersion, DISOWNED)];
}

/** The marks with which the adoption kept a former manager off. Taking them away could let it prune the object. */
function protectionLeft(record: AdoptionRecord, metadata: LiveMetadata): HandoverNote[] {
  const keys = (['labels', 'annotations'] as const).flatMap((section) =>
    Object.entries(without(record[section], HELMS_KEYS)).flatMap(([key, { set }]) =>
      metadata[section]?.[key] === set ? [key] : [],
    ),
  );
  return keys.length > 0 ? [{ code: 'protection-stays', keys }] : [];
}
