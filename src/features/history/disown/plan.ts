import * as v from 'valibot';
import { enclosuresIn, type History } from '../../../helm/releases/history.js';
import type { StoredObject } from '../../../helm/stored-objects.js';
import {
  type FieldsEntry,
  keyOf,
  type LiveMetadata,
  nameOf,
  refOf,
  type StringMap,
} from '../../../objects/kubernetes.js';
import { managesKey, ownEntry } from '../../../objects/managed-fields.js';
import {
  EDIT_FIELD_MANAGER,
  FIELD_MANAGER,
  GUARD_MARKER,
  HANDED_OVER,
  HELM_FIELD_MANAGER,
  MANAGED_BY,
  markedFor,
  RECORD,
  RELEASE_NAME,
  RELEASE_NAMESPACE,
  RESOURCE_POLICY,
} from '../../../objects/marks.js';
import { type ObjectRef, ObjectRefSchema, type Release } from '../../../objects/refs.js';
import { isGuarded } from '../../../ownership/guard.js';
import { kubectl } from '../../../ownership/managers/commands.js';
import { type AdoptionRecord, type Attribution, recordIfReadable } from '../../../ownership/record.js';
import { type Finding, warning } from '../../../util/findings.js';
import { isEmpty, tryParseJson, without } from '../../../util/json.js';
import type { Wording } from '../../../util/wording.js';
import { BELONGS, type DisownState, type EditChange, leftAsItIs, MISSING, otherManagers } from '../plan.js';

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
  wording: Wording,
): EditChange<DisownState> {
  if (!object.live) return MISSING;
  const { metadata } = object.live;
  const marked = markedFor(metadata, release);
  if (marked === 'other') return leftAsItIs(metadata, marked);
  const record = recordIfReadable(object, metadata);
  const ourKeep = record ? record.guard === 'ours' : isGuarded(object, metadata, history);
  const keys = [
    RELEASE_NAME,
    RELEASE_NAMESPACE,
    RECORD,
    GUARD_MARKER,
    HANDED_OVER,
    ...(ourKeep ? [RESOURCE_POLICY] : []),
  ];
  const annotations = Object.fromEntries(
    keys.filter((key) => metadata.annotations?.[key] !== undefined).map((key) => [key, null]),
  );
  // Without the annotations, the label is no mark: whatever applies the output of `helm template` sets it too.
  const labels: Record<string, null> =
    marked === 'this' && metadata.labels?.[MANAGED_BY] === 'Helm' ? { [MANAGED_BY]: null } : {};
  const managedFields = remainingEntries(object.resource.apiVersion, metadata);
  if (isEmpty(annotations) && !managedFields) return leftAsItIs(metadata, marked);

  const findings = [
    ...otherManagers(object, metadata),
    ...(record ? protectionLeft(object, record, metadata, wording) : []),
  ];
  if (!ourKeep && metadata.annotations?.[RESOURCE_POLICY] !== undefined)
    findings.push(warning('kept', `its ${RESOURCE_POLICY} is yours or the chart's, and stays`));
  const why =
    marked === 'this' ? BELONGS : { reason: "belongs to no release, but has leftovers of Helm's or the guard's" };
  return { state: 'disownable', ...why, findings, patch: { labels, annotations, managedFields } };
}

/** The Namespace or CRD that an uninstall would still delete, and the object with it. `leaving` has the keys of what is disowned. */
export function enclosuresLeft(object: StoredObject, history: History | undefined, leaving: Set<string>): Finding[] {
  return enclosuresIn(history, object)
    .filter((enclosure) => !leaving.has(keyOf(enclosure)))
    .map((enclosure) =>
      warning(
        'open-step',
        `the release still has ${nameOf(enclosure)}, and deleting that deletes this too: disown it as well`,
        { enclosure },
      ),
    );
}

/** Undefined when Helm and we own no field. Under Flux or Terraform, Helm's fields go by the name of that program. */
function remainingEntries(apiVersion: string, { managedFields = [] }: LiveMetadata): FieldsEntry[] | undefined {
  const isOurs = (entry: FieldsEntry) =>
    [FIELD_MANAGER, EDIT_FIELD_MANAGER].includes(entry.manager ?? '') && !managesKey(entry, 'annotations', DISOWNED);
  const isHelms = (entry: FieldsEntry) =>
    entry.manager === HELM_FIELD_MANAGER || managesKey(entry, 'annotations', RELEASE_NAME);
  const kept = managedFields.filter((entry) => entry.subresource === 'status' || !(isOurs(entry) || isHelms(entry)));
  if (kept.length === managedFields.length) return undefined;
  // The server drops an entry whose keys our patch removes. One for a key that no object has, stays.
  const lasts = (entry: FieldsEntry) =>
    managesKey(entry, 'annotations', DISOWNED) || !isEmpty(without(entry.fieldsV1, ['f:metadata']));
  return kept.some(lasts) ? kept : [...kept, ownEntry(apiVersion, DISOWNED)];
}

/** The marks with which the adoption kept a former manager off. Taking them away could let it prune the object. */
function protectionLeft(ref: ObjectRef, record: AdoptionRecord, metadata: LiveMetadata, wording: Wording): Finding[] {
  const [labels = [], annotations = []] = (['labels', 'annotations'] as const).map((section) =>
    Object.entries(without(record[section], HELMS_KEYS)).filter(([key, { set }]) => metadata[section]?.[key] === set),
  );
  const keys = [...labels, ...annotations].map(([key]) => key);
  const former = (entries: typeof labels) =>
    entries.length > 0 ? Object.fromEntries(entries.map(([key, { was }]) => [key, was])) : undefined;
  const patch = JSON.stringify({ metadata: { labels: former(labels), annotations: former(annotations) } });
  const command = wording.command('kubectl', ...kubectl('patch', ref, '--type=merge', '-p', patch));
  return keys.length > 0
    ? [
        warning(
          'open-step',
          `still has ${keys.join(', ')}, set at adoption to keep its former manager off; once that has the object in its source, remove that to hand it back: ${command}`,
          { keys },
        ),
      ]
    : [];
}
