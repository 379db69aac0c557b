import { Failure } from '../model/errors.js';
import { mapValues } from '../model/json.js';
import type { FieldsEntry, LiveMetadata, MetadataPatch, StringMap } from '../model/kubernetes.js';
import {
  HELM_FIELD_MANAGER,
  helmMarks,
  markedRelease,
  RECORD,
  RESOURCE_POLICY,
  sparedByUpgrade,
} from '../model/marks.js';
import type { Note } from '../model/reason.js';
import type { ObjectRef, Release } from '../model/report.js';
import { type OtherOwners, ownerNames } from './classify.js';
import { claimsKey, isKubectl, isReleased, ownEntry } from './field-claims.js';
import { writesAs } from './managers.js';
import {
  type AdoptionRecord,
  type Attribution,
  type Guard,
  packFields,
  RECORD_VERSION,
  type Replaced,
  readRecord,
} from './record.js';

/** Kubernetes' limit on all of an object's annotations, less room for `unguard` to add to the record. */
const ANNOTATION_BYTES = 256 * 1024;
const HEADROOM = 1024;

export interface StampOptions {
  release: Release;
  attribution: Attribution;
  guard: boolean;
  /** The chart sets `keep` itself. */
  chartKeeps: boolean;
  owners?: OtherOwners | undefined;
}

export interface Stamp {
  patch: MetadataPatch;
  notes: Note[];
}

/** The one patch that adopts an object, or undefined when its annotations have no room left for it. */
export function stamp(ref: ObjectRef, metadata: LiveMetadata, options: StampOptions): Stamp | undefined {
  const { release, attribution, owners } = options;
  const guard = guardFor(ref, metadata, options);
  const marks = helmMarks(release);
  const protection = (owners?.claims ?? []).map(({ manager }) => manager.protect?.(metadata));
  const labels = replaced(metadata.labels, [...protection.map((marks) => marks?.labels), marks.labels]);
  const annotations = replaced(metadata.annotations, [
    ...protection.map((marks) => marks?.annotations),
    marks.annotations,
    guard === 'off' ? {} : { [RESOURCE_POLICY]: 'keep' },
  ]);
  const earlierRecord = metadata.annotations?.[RECORD];

  const entries = metadata.managedFields ?? [];
  const releases = releasedManagers(metadata, owners);
  const kept = entries.filter((entry) => !isReleased(entry, releases));
  const losesKey = (entry: FieldsEntry) =>
    Object.keys(labels).some((key) => claimsKey(entry, 'labels', key)) ||
    Object.keys(annotations).some((key) => claimsKey(entry, 'annotations', key));
  const saved = entries.filter((entry) => !kept.includes(entry) || losesKey(entry));

  const record: AdoptionRecord = {
    version: RECORD_VERSION,
    ...attribution,
    release,
    from: owners && ownerNames(owners),
    guard,
    labels,
    annotations:
      earlierRecord === undefined ? annotations : { ...annotations, [RECORD]: { was: earlierRecord, set: null } },
  };
  const build = (fields: Partial<AdoptionRecord>): MetadataPatch => ({
    labels: mapValues(labels, ({ set }) => set),
    annotations: { ...mapValues(annotations, ({ set }) => set), [RECORD]: JSON.stringify({ ...record, ...fields }) },
    managedFields:
      kept.length === 0 ? [ownEntry(ref.apiVersion, RECORD)] : kept.length < entries.length ? kept : undefined,
  });

  const whole = build({ managedFields: packFields(saved) });
  if (fits(metadata, whole)) return { patch: whole, notes: [] };
  const reduced = build({ managedFieldsOmitted: true });
  return fits(metadata, reduced) ? { patch: reduced, notes: [{ code: 'claims-not-saved' }] } : undefined;
}

/**
 * Whose field claims the stamp gives up. Another release's claims stand under the same name as ours will, so Helm
 * would take them for its own and remove every field that the new chart does not set.
 */
export function releasedManagers(
  metadata: LiveMetadata,
  owners: OtherOwners | undefined,
): (manager: string) => boolean {
  const foreignHelm = owners?.release !== undefined || markedRelease(metadata).name === undefined;
  return (name) =>
    isKubectl(name) ||
    (name === HELM_FIELD_MANAGER && foreignHelm) ||
    (owners?.claims ?? []).some(({ manager }) => writesAs(manager, name));
}

function guardFor(ref: ObjectRef, metadata: LiveMetadata, { guard, chartKeeps }: StampOptions): Guard {
  if (!guard) return 'off';
  if (chartKeeps) return 'chart';
  const earlier = readRecord(ref, metadata);
  const wasOurs = !(earlier instanceof Failure) && earlier?.guard === 'ours';
  return sparedByUpgrade(metadata) && !wasOurs ? 'user' : 'ours';
}

function replaced(current: StringMap | undefined, wanted: (Record<string, string | null> | undefined)[]): Replaced {
  const changes = wanted
    .flatMap((map) => Object.entries(map ?? {}))
    .map(([key, set]) => [key, { was: current?.[key] ?? null, set }] as const);
  return Object.fromEntries(changes.filter(([, { was, set }]) => was !== set));
}

function fits(metadata: LiveMetadata, patch: MetadataPatch): boolean {
  let bytes = 0;
  for (const [key, value] of Object.entries({ ...metadata.annotations, ...patch.annotations })) {
    if (value !== null) bytes += Buffer.byteLength(key) + Buffer.byteLength(value);
  }
  return bytes <= ANNOTATION_BYTES - HEADROOM;
}
