import { foundDetails } from '../../helm/releases/as-found.js';
import type { History } from '../../helm/releases/history.js';
import type { LiveMetadata, MetadataPatch } from '../../objects/kubernetes.js';
import { isReleased, managersWhere, orOwnEntry } from '../../objects/managed-fields.js';
import type { Present } from '../../objects/manifests/observed.js';
import { EDIT_FIELD_MANAGER, HELM_FIELD_MANAGER, RECORD } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { namedManagers } from '../../ownership/classify.js';
import { isGuarded, missingGuard, restoredGuard } from '../../ownership/guard.js';
import { writesAs } from '../../ownership/managers/manager.js';
import { managerMarksOn } from '../../ownership/managers/marks.js';
import { formerManagers, isNothing, missingProtection, protectionBy } from '../../ownership/protection.js';
import type { Attribution, Former } from '../../ownership/record.js';
import { releasedManagers, stamp } from '../../ownership/stamp.js';
import { dig, isEmpty } from '../../util/json.js';

export interface UpkeepOptions {
  release: Release;
  history: History | undefined;
  /** The managers that the user named. */
  from: string[];
  /** The managers that have run Helm for this release, and that the record does not name yet. */
  runners: Former[];
  /** False is --no-guard. */
  guard: boolean;
  /** Guard an object that has the release's marks, but that the release did not create. */
  guardsPreexisting: boolean;
  /** A chart comes next, and no stored revision. */
  deploysChart: boolean;
}

/** What an owned object needs before Helm runs. The patch is made later, since asking who we are costs a request. */
export interface Upkeep {
  patch(attribution: Attribution): MetadataPatch | undefined;
  /** The field managers whose fields it releases. */
  releases: string[];
  /** It gets the guard for the first time. */
  preexisting: boolean;
}

export function upkeepOf(object: Present, options: UpkeepOptions): Upkeep | undefined {
  const { release, history, runners, guard } = options;
  const { metadata } = object.live;
  const { apiVersion } = object.resource;
  const { rendered } = object;
  const named = namedManagers(options);
  const marks =
    named.length > 0 ? managerMarksOn(object, metadata).filter(({ manager }) => named.includes(manager)) : [];
  const guarded = isGuarded(object, metadata, history);

  const isPreexisting =
    options.guardsPreexisting &&
    !guarded &&
    metadata.annotations?.[RECORD] === undefined &&
    wasThereFirst(object, metadata, history);
  // A release that is taken over from a manager is adopted like any other object of that manager.
  if (isPreexisting || runners.length > 0) {
    const owners = marks.length > 0 ? { marks } : undefined;
    return {
      patch: (attribution) =>
        stamp({ ...object, apiVersion }, metadata, { release, attribution, guard, owners, runners, chart: rendered })
          ?.patch,
      releases: releasedManagers(metadata, owners),
      preexisting: guard,
    };
  }

  // A rollback to the object as it was found makes Helm the manager of fields that no chart of the release has set.
  const found = history?.latest.found.length
    ? history.latest.copiesOf(object).find(({ asFound }) => asFound === 'adopted')
    : undefined;
  const isRolledBack = options.deploysChart && found !== undefined && !foundDetails(found).exact;
  const releases = managersWhere(
    metadata,
    (manager) =>
      manager === EDIT_FIELD_MANAGER ||
      (isRolledBack && manager === HELM_FIELD_MANAGER) ||
      named.some((former) => writesAs(former, manager)),
  );
  const entries = metadata.managedFields ?? [];
  const kept = entries.filter((entry) => !isReleased(entry, releases));
  const managers = [...formerManagers(object, metadata), ...marks.map(({ manager }) => manager)];
  const protection = missingProtection(protectionBy(managers, metadata, rendered), metadata);
  const damaged = guarded && missingGuard(object, metadata, [], history).some((part) => part !== 'manifest');
  if (!damaged && isNothing(protection) && kept.length === entries.length) return undefined;

  const patch = (attribution: Attribution): MetadataPatch => {
    const restored =
      guarded && restoredGuard(object, metadata, { release, attribution, history, chartKeeps: rendered.keep });
    const annotations = { ...protection.annotations, ...restored };
    return {
      ...(!isEmpty(protection.labels) && { labels: protection.labels }),
      ...(!isEmpty(annotations) && { annotations }),
      ...(kept.length < entries.length && { managedFields: orOwnEntry(kept, apiVersion) }),
    };
  };
  return { patch, releases, preexisting: false };
}

/** The object has the release's marks, but is in no deployed revision: its history was lost, or it was stamped by hand. */
function wasThereFirst(ref: ObjectRef, metadata: LiveMetadata, history: History | undefined): boolean {
  if (history?.deployed?.deployedCopiesOf(ref).length) return false;
  // What a failed revision created is Helm's own.
  const writtenByOthers = metadata.managedFields?.some(
    ({ manager, subresource }) => !subresource && manager !== HELM_FIELD_MANAGER,
  );
  const createdIt = history?.revisions.some(
    (revision) =>
      revision.status === 'failed' &&
      String(dig(revision.record.live, 'metadata', 'creationTimestamp')) <= (metadata.creationTimestamp ?? '') &&
      revision.copiesOf(ref).length > 0,
  );
  return Boolean(writtenByOthers) || !createdIt;
}
