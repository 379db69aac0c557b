import { FieldOwners } from '../objects/authored/field-owners.js';
import type { FieldsEntry, LiveMetadata, MetadataPatch, StringMap } from '../objects/kubernetes.js';
import { isKubectl, isReleased, managersWhere, managesKey, ownEntry } from '../objects/managed-fields.js';
import type { Rendered } from '../objects/manifests/objects.js';
import {
  EDIT_FIELD_MANAGER,
  GUARD_MARKER,
  HANDED_OVER,
  HELM_FIELD_MANAGER,
  helmMarks,
  markedRelease,
  RECORD,
  RESOURCE_POLICY,
  sparedByUpgrade,
} from '../objects/marks.js';
import type { ObjectRef, Release } from '../objects/refs.js';
import { Failure } from '../util/errors.js';
import { type Finding, warning } from '../util/findings.js';
import { mapValues, without } from '../util/json.js';
import { distinctFormers, formerOf } from './handover.js';
import { controller } from './managers/controller.js';
import { writesAs } from './managers/manager.js';
import { protectionBy } from './protection.js';
import { type Owners, ownerNames } from './reason.js';
import {
  type AdoptionRecord,
  type Attribution,
  type Former,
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
  /** The object's copy in the render. */
  chart?: Pick<Rendered, 'keep' | 'annotations'>;
  owners?: Owners | undefined;
  /** The managers that run Helm for its release. The object may bear no mark of theirs. */
  runners?: Former[];
}

export interface Stamp {
  patch: MetadataPatch;
  findings: Finding[];
}

/** The one patch that adopts an object, or undefined when its annotations have no room left for it. */
export function stamp(ref: ObjectRef, metadata: LiveMetadata, options: StampOptions): Stamp | undefined {
  const { release, attribution, owners, runners = [] } = options;
  const marked = (owners?.marks ?? []).map(({ manager }) => formerOf(manager, metadata));
  const formers = distinctFormers([...runners, ...marked]);
  const guard = guardFor(ref, metadata, options);
  const marks = helmMarks(release);
  const protection = protectionBy(
    (owners?.marks ?? []).map(({ manager }) => manager),
    metadata,
    options.chart,
  );
  const labels = replaced(metadata.labels, [protection.labels, marks.labels]);
  const annotations = replaced(metadata.annotations, [
    protection.annotations,
    marks.annotations,
    guard === 'off' ? {} : { [RESOURCE_POLICY]: 'keep' },
    // What the user said after an earlier adoption is not about this one.
    formers.length > 0 ? { [HANDED_OVER]: null } : {},
  ]);
  const earlierRecord = withoutItsPredecessor(ref, metadata);

  const entries = metadata.managedFields ?? [];
  const releases = releasedManagers(metadata, owners);
  const kept = entries.filter((entry) => !isReleased(entry, releases));
  const losesKey = (entry: FieldsEntry) =>
    Object.keys(labels).some((key) => managesKey(entry, 'labels', key)) ||
    Object.keys(annotations).some((key) => managesKey(entry, 'annotations', key));
  const saved = entries.filter((entry) => !kept.includes(entry) || losesKey(entry));

  const record: AdoptionRecord = {
    version: RECORD_VERSION,
    ...attribution,
    release,
    from: owners && ownerNames(owners),
    formers: formers.length > 0 ? formers : undefined,
    guard,
    labels,
    annotations:
      earlierRecord === undefined ? annotations : { ...annotations, [RECORD]: { was: earlierRecord, set: null } },
  };
  const build = (fields: Partial<AdoptionRecord>): MetadataPatch => ({
    labels: mapValues(labels, ({ set }) => set),
    annotations: { ...mapValues(annotations, ({ set }) => set), [RECORD]: JSON.stringify({ ...record, ...fields }) },
    managedFields: kept.length === 0 ? [ownEntry(ref.apiVersion)] : kept.length < entries.length ? kept : undefined,
  });

  const whole = build({ managedFields: packFields(saved) });
  if (fits(metadata, whole)) return { patch: whole, findings: [] };
  const reduced = build({ managedFieldsOmitted: true });
  const omitted = 'its annotations are nearly full, so the record omits the field managers: undo cannot restore those';
  return fits(metadata, reduced) ? { patch: reduced, findings: [warning('partial-record', omitted)] } : undefined;
}

/**
 * Whose fields the stamp gives up. Another release's fields stand under the same name as ours will, so Helm
 * would take them for its own and remove every field that the new chart does not set.
 */
export function releasedManagers(metadata: LiveMetadata, owners: Owners | undefined): string[] {
  const foreignHelm = owners?.release !== undefined || markedRelease(metadata).name === undefined;
  // A controller goes by any name, and shows itself by having set the owner reference.
  const isControlled = owners?.marks.some(({ manager }) => manager === controller);
  const controllers = isControlled
    ? FieldOwners.of(metadata.managedFields).field('metadata').field('ownerReferences').managers
    : [];
  return managersWhere(
    metadata,
    (name) =>
      isKubectl(name) ||
      controllers.includes(name) ||
      name === EDIT_FIELD_MANAGER ||
      (name === HELM_FIELD_MANAGER && foreignHelm) ||
      (owners?.marks ?? []).some(({ manager }) => writesAs(manager, name)),
  );
}

/** The earlier record, for undo to put back. Its own earlier one goes, or the record would double with every move. */
function withoutItsPredecessor(ref: ObjectRef, metadata: LiveMetadata): string | undefined {
  const earlier = readRecord(ref, metadata);
  if (!earlier || earlier instanceof Failure || !earlier.annotations[RECORD]) return metadata.annotations?.[RECORD];
  return JSON.stringify({ ...earlier, annotations: without(earlier.annotations, [RECORD]) });
}

function guardFor(ref: ObjectRef, metadata: LiveMetadata, { guard, chart }: StampOptions): Guard {
  if (!guard) return 'off';
  if (chart?.keep) return 'chart';
  const earlier = readRecord(ref, metadata);
  const wasOurs = earlier
    ? !(earlier instanceof Failure) && earlier.guard === 'ours'
    : metadata.annotations?.[GUARD_MARKER] !== undefined;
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
