/** Whether the managers that an object was taken from have let go of it. */

import { claimsOn } from '../managers/claims.js';
import { helmReleaseOf } from '../managers/flux.js';
import { MANAGERS } from '../managers/index.js';
import {
  type Chore,
  type HeldObject,
  type Hold,
  kubectlName,
  type Manager,
  type OwnResource,
} from '../managers/manager.js';
import { groupOf, type LiveMetadata, type LiveObject, nameOf, refOf } from '../model/kubernetes.js';
import { HANDED_OVER, markedRelease } from '../model/marks.js';
import type { ObjectRef } from '../model/refs.js';
import type { Wording } from '../model/wording.js';
import { isNothing, missingProtection, protectionBy } from './protection.js';
import { type Former, recordIfReadable } from './record.js';

/** A manager's own resource, as far as we can see it. It is `elsewhere` when this cluster does not serve its kind. */
export type Sighting = { live: LiveObject } | { unreadable: string } | 'gone' | 'elsewhere';

/** All that is needed to judge one former manager of one object, without the object's metadata. */
export interface Handover {
  manager: Manager;
  resource: OwnResource | undefined;
  object: HeldObject;
  /** The managers that the user has called done. */
  done: string[];
}

export function formerOf(manager: Manager, metadata: LiveMetadata): Former {
  return { manager: manager.name, resource: manager.ownResource?.of(metadata) };
}

export function handoverOf(ref: ObjectRef, metadata: LiveMetadata, { manager: name, resource }: Former): Handover[] {
  const manager = MANAGERS.find((one) => one.name === name);
  const done = metadata.annotations?.[HANDED_OVER]?.split(',').map((word) => word.trim()) ?? [];
  if (!manager) return [];
  const object = {
    ...refOf(ref),
    isMarked: claimsOn(ref, metadata).some((claim) => claim.manager === manager),
    isDisarmed: isNothing(missingProtection(protectionBy([manager], metadata), metadata)),
    release: markedRelease(metadata).name,
  };
  return [{ manager, resource, object, done }];
}

/** Those that the object's record names. */
export function recordedHandovers(ref: ObjectRef, metadata: LiveMetadata): Handover[] {
  return (recordIfReadable(ref, metadata)?.formers ?? []).flatMap((former) => handoverOf(ref, metadata, former));
}

export function holdOf({ manager, object }: Handover, sighting: Sighting | undefined): Hold | undefined {
  if (sighting === 'gone') return {};
  return typeof sighting === 'object' && 'live' in sighting
    ? manager.ownResource?.holdOn(sighting.live, object)
    : undefined;
}

export function sayResource({ kind, namespace = '', name }: OwnResource): string {
  return nameOf({ apiVersion: '', kind, namespace, name });
}

export interface OpenStep extends Chore {
  /** The manager, and its own resource where that is known. */
  who: string;
  /** The cluster cannot show that it is done, so the command is the user's word for that. */
  needsWord: boolean;
}

/** Undefined once the manager has let go. */
export function openStep(handover: Handover, sighting: Sighting | undefined): OpenStep | undefined {
  const { manager, resource, object, done } = handover;
  const who = resource ? `${manager.title} (${sayResource(resource)})` : manager.title;
  const hold = holdOf(handover, sighting);
  if (hold?.threat) {
    const text = `it is active, and ${hold.threat.text}. Suspend it, and then adopt again with --from ${manager.name}`;
    return { who, text, kubectl: hold.threat.suspend, needsWord: false };
  }
  if (done.includes(manager.name) || (manager.endsWithMarks && !object.isMarked)) return undefined;
  if (hold) return hold.next && { who, ...hold.next, needsWord: false };
  const unseen = typeof sighting === 'object' && 'unreadable' in sighting ? ` (${sighting.unreadable})` : '';
  const name = kubectlName(object.kind, groupOf(object.apiVersion), object);
  return {
    who,
    text: `${manager.afterwards}. The cluster cannot show when that is done${unseen}, so say it then`,
    kubectl: ['annotate', ...name, `${HANDED_OVER}=${[...done, manager.name].join(',')}`, '--overwrite'],
    needsWord: true,
  };
}

export function sayOpenStep({ who, text, kubectl }: OpenStep, wording?: Wording): string {
  return `still to do for ${who}: ${text}${kubectl && wording ? `: ${wording.command('kubectl', ...kubectl)}` : ''}`;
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
    revision && !revision.isDamaged ? revision.objects.slice(0, 1) : [],
  );
  return objects.map(({ labels }) => helmReleaseOf(labels)).find(Boolean);
}

interface Stored {
  isDamaged: boolean;
  objects: { labels: unknown }[];
}
