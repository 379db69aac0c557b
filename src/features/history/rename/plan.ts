import * as v from 'valibot';
import { ownCopyOf } from '../../../helm/releases/as-found.js';
import { editedRevision, portableRecord } from '../../../helm/releases/codec.js';
import type { History } from '../../../helm/releases/history.js';
import type { Revision } from '../../../helm/releases/revision.js';
import type { StoredObject } from '../../../helm/stored-objects.js';
import { locatedOf, type StringMap } from '../../../objects/kubernetes.js';
import { type Edit, editStream } from '../../../objects/manifests/edit.js';
import type { Rendered } from '../../../objects/manifests/objects.js';
import { describeRelease, helmMarks, isSameRelease, markedFor, markedRelease, RECORD } from '../../../objects/marks.js';
import { type Release, ReleaseSchema } from '../../../objects/refs.js';
import { type AdoptionRecord, type Attribution, recordIfReadable, requireRecord } from '../../../ownership/record.js';
import { asRead } from '../../../plan/action.js';
import { latestFirst, retire, withOwnCopy } from '../../../plan/history.js';
import type { WriteStage } from '../../../plan/plan.js';
import { warning } from '../../../util/findings.js';
import { asText, dig, isEmpty, tryParseJson } from '../../../util/json.js';
import { BELONGS, type EditChange, leftAsItIs, MISSING, otherManagers, type RenameState } from '../plan.js';

export interface Renaming {
  from: Release;
  to: Release;
}

/** On each copy, and on the old release's latest record: who renamed it, and how a rerun knows its own work. */
const RENAMED = 'kubectl-adopt/renamed';
const NoteSchema = v.object({ from: ReleaseSchema, to: ReleaseSchema, original: v.optional(v.string()) });

function renameNoteOn({ record }: Revision): v.InferOutput<typeof NoteSchema> | undefined {
  const note = tryParseJson(record.live.metadata.annotations?.[RENAMED] ?? '');
  return v.is(NoteSchema, note) ? note : undefined;
}

/** What `helm history` shows for the revision that a rename deploys. */
export function renameDescription({ namespace, name }: Release): string {
  return `Renamed from ${namespace}/${name}`;
}

/**
 * How far an earlier run got. `copying` covers no run at all; `copied` means that the old release is retired or gone.
 * `taken` says that the new name is another release's.
 */
export function progressOf(old: History | undefined, renamed: History | undefined, { from, to }: Renaming) {
  const isOurs = (revision: Revision) => {
    const note = renameNoteOn(revision);
    return note !== undefined && isSameRelease(note.from, from) && isSameRelease(note.to, to);
  };
  if (!old) {
    // Helm drops our note from each record that it rewrites, but keeps a description.
    const described = ({ body }: Revision) =>
      asText(dig(body, 'info', 'description'))?.startsWith(`${renameDescription(from)} `);
    return renamed?.revisions.some((revision) => isOurs(revision) || described(revision)) ? 'copied' : 'missing';
  }
  if (old.latest.status === 'uninstalled') return renamed && isOurs(old.latest) ? 'copied' : 'missing';
  if (!renamed) return 'copying';
  const originals = old.revisions.map(({ record }) => record.live.metadata.uid);
  const isCopy = (revision: Revision) => originals.includes(renameNoteOn(revision)?.original ?? '');
  return renamed.revisions.every(isOurs) && renamed.revisions.some(isCopy) ? 'copying' : 'taken';
}

/** Writes each revision under the new name, unless an earlier run has. */
export function copyHistory(
  { old, renamed }: { old: History; renamed: History | undefined },
  renaming: Renaming,
  attribution: Attribution,
  objects: StoredObject[],
): WriteStage[] {
  const { to } = renaming;
  const namespaced = new Set(
    objects.flatMap((object) => (object.namespace ? [...object.copies, ...(old.asFound?.copiesOf(object) ?? [])] : [])),
  );
  return latestFirst(old, `copy the history to ${describeRelease(to)}`, withOwnCopy(old, old.revisions), (revision) => {
    const original = revision.record.live.metadata.uid;
    const edited = editedRevision(revision, {
      release: to,
      manifest: renamedManifest(revision, to, namespaced),
      annotations: { [RENAMED]: JSON.stringify({ ...attribution, ...renaming, original }) },
    });
    const isOurs = revision === old.asFound;
    const copy = isOurs ? ownCopyOf(edited) : edited;
    const [target, body] = [locatedOf(copy.record), portableRecord(copy)];
    const earlier = (isOurs ? renamed?.asFound : renamed?.revisions.find(({ number }) => number === revision.number))
      ?.record.live;
    if (!earlier) return [{ type: 'create', target, body }];
    if (dig(earlier, 'data', 'release') === dig(body, 'data', 'release')) return [];
    return [{ type: 'replace', target, body, precondition: asRead(earlier.metadata) }];
  });
}

export function retireRenamed(old: History, renaming: Renaming, attribution: Attribution): WriteStage[] {
  const description = `Renamed to ${renaming.to.namespace}/${renaming.to.name} by ${attribution.by}`;
  return retire(old, description, { [RENAMED]: JSON.stringify({ ...attribution, ...renaming }) });
}

function renamedManifest(revision: Revision, to: Release, namespaced: Set<Rendered>): string {
  const edits = new Map<Rendered, Edit>();
  for (const object of revision.objects) {
    const namespace = revision.namespaceOf(object);
    const record = recordIfReadable({ ...object, namespace }, { annotations: object.annotations as StringMap });
    const edit = {
      ...(record && { annotations: { [RECORD]: renamedRecord(record, to) } }),
      // Helm would look for it beside the records, and on uninstall delete whatever has its name there.
      ...(!object.namespace && namespace !== to.namespace && namespaced.has(object) && { namespace }),
    };
    if (!isEmpty(edit)) edits.set(object, edit);
  }
  return editStream(revision.manifest, revision.objects, edits);
}

/** As if the object had been adopted under the new name, so that `undo` still restores what it had before. */
function renamedRecord(record: AdoptionRecord, to: Release): string {
  const before = helmMarks(record.release).annotations;
  const annotations = { ...record.annotations };
  for (const [key, set] of Object.entries(helmMarks(to).annotations)) {
    if (set !== before[key]) annotations[key] = { was: before[key] ?? null, ...annotations[key], set };
  }
  return JSON.stringify({ ...record, release: to, annotations });
}

/** `from` is the release as its objects' marks name it. */
export function renameObject(object: StoredObject, { from, to }: Renaming): EditChange<RenameState> {
  if (!object.live) return MISSING;
  const { metadata } = object.live;
  if (isSameRelease(markedRelease(metadata), to)) return { state: 'unchanged', reason: 'has the new name already' };
  const marked = markedFor(metadata, from);
  if (marked !== 'this') return leftAsItIs(metadata, marked);

  const record = requireRecord(object, metadata);
  const annotations = {
    ...helmMarks(to).annotations,
    ...(record && isSameRelease(record.release, from) && { [RECORD]: renamedRecord(record, to) }),
  };
  const findings = otherManagers(object, metadata);
  if (object.namespace === from.namespace && from.namespace !== to.namespace)
    findings.push(warning('kept', "stays where it is: only the release's records move"));
  return { state: 'renamable', ...BELONGS, findings, patch: { annotations } };
}
