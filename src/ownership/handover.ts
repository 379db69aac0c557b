/** The managers that have or had an object, as its marks and its record show them. */

import { type LiveMetadata, nameOf, refOf } from '../objects/kubernetes.js';
import { FLUX_RELEASE_NAMESPACE, HANDED_OVER, markedRelease } from '../objects/marks.js';
import type { ObjectRef } from '../objects/refs.js';
import { isEmpty } from '../util/json.js';
import { helmReleaseOf } from './managers/flux.js';
import { MANAGERS } from './managers/index.js';
import {
  HELM_SDK,
  type HeldObject,
  type Manager,
  type OwnResource,
  type ResourceState,
  writesAs,
} from './managers/manager.js';
import { isSameResource, managerMarksOn } from './managers/marks.js';
import { missingProtection, protectionBy } from './protection.js';
import { ownerNames } from './reason.js';
import { type Former, recordIfReadable } from './record.js';

/** All that is needed to judge one manager of one object, without the object's metadata. */
export interface Handover {
  manager: Manager;
  resource: OwnResource | undefined;
  object: HeldObject;
  /** The managers that the user has called done. */
  done: string[];
  /** The object's owners, now and before its adoption, as the record words them. */
  owners: string[];
  /** The record names this manager, so an earlier run has taken the object from it. */
  isRecorded: boolean;
  /** It has written to the object since then. */
  isBack: boolean;
}

/** A manager's hold on an object, with what the cluster shows of its resource. */
export interface Held extends Pick<Handover, 'manager' | 'resource' | 'object'> {
  resourceState: ResourceState | undefined;
}

export function formerOf(manager: Manager, metadata: LiveMetadata): Former {
  return { manager: manager.name, resource: manager.ownResource?.of(metadata) };
}

/** The same resource counts once, and a manager without one is covered by any entry of its own. */
export function distinctFormers(formers: Former[]): Former[] {
  const covers = (one: Former, other: Former) =>
    one.manager === other.manager && (!other.resource || isSameResource(one.resource, other.resource));
  return formers.filter((former, index) => !formers.slice(0, index).some((earlier) => covers(earlier, former)));
}

export function heldObject(
  ref: ObjectRef,
  metadata: LiveMetadata,
  manager: Manager,
  protection = protectionBy([manager], metadata),
): HeldObject {
  const lacks = Object.entries(missingProtection(protection, metadata)).filter(([, keys]) => !isEmpty(keys));
  const marks = Object.entries({ ...metadata.labels, ...metadata.annotations });
  return {
    ...refOf(ref),
    isMarked: managerMarksOn(ref, metadata).some((mark) => mark.manager === manager),
    bookkeeping: Object.fromEntries(marks.filter(([key]) => manager.bookkeeping?.test(key))),
    lacks: lacks.length > 0 ? Object.fromEntries(lacks) : undefined,
    release: markedRelease(metadata),
  };
}

/** Those that the object's record names, and any `others`. */
export function handoversOf(ref: ObjectRef, metadata: LiveMetadata, others: Former[] = []): Handover[] {
  const record = recordIfReadable(ref, metadata);
  const recorded = record?.formers ?? [];
  return distinctFormers([...recorded, ...others]).flatMap((former) => {
    const manager = MANAGERS.find(({ name }) => name === former.manager);
    if (!manager) return [];
    const object = heldObject(ref, metadata, manager);
    const isRecorded = recorded.includes(former);
    const writes = metadata.managedFields?.some(
      ({ manager: name = '', subresource }) => !subresource && writesAs(manager, name) && !HELM_SDK.test(name),
    );
    // Helm may drop a mark of ours, but only the manager puts its own label back.
    const relabels = Object.keys(object.lacks?.labels ?? {}).some(
      (key) => record?.labels[key]?.was && record.labels[key].was === metadata.labels?.[key],
    );
    return {
      manager,
      resource: former.resource,
      object,
      done: metadata.annotations?.[HANDED_OVER]?.split(',').map((word) => word.trim()) ?? [],
      owners: [...(record?.from ?? []), ...ownerNames({ marks: managerMarksOn(ref, metadata) })],
      isRecorded,
      isBack: isRecorded && object.isMarked && (Boolean(writes) || relabels),
    };
  });
}

export function marksStop({ manager, resource }: Pick<Handover, 'manager' | 'resource'>) {
  return (resource && manager.ownResource?.marksStop?.(resource.kind)) ?? 'deleting';
}

function sayResource({ kind, namespace = '', name }: OwnResource): string {
  return nameOf({ apiVersion: '', kind, namespace, name });
}

/** The manager, and its own resource where that is known. */
export function sayManager({ manager, resource }: { manager: Manager; resource?: OwnResource | undefined }): string {
  return resource ? `${manager.title} (${sayResource(resource)})` : manager.title;
}

/** The HelmRelease that made the release's last revisions. */
export function helmReleaseIn({
  latest,
  deployed,
}: {
  latest: Stored;
  deployed?: Stored | undefined;
}): OwnResource | undefined {
  const objects = [latest, deployed].flatMap((revision) =>
    // Parsing a manifest is the cost of a large release, so its text is searched first.
    revision && !revision.isDamaged && revision.manifest.includes(FLUX_RELEASE_NAMESPACE)
      ? revision.objects.slice(0, 1)
      : [],
  );
  return objects.map(({ labels }) => helmReleaseOf(labels)).find(Boolean);
}

interface Stored {
  isDamaged: boolean;
  manifest: string;
  objects: { labels: unknown }[];
}
