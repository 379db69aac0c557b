/** A manager that deletes an object's Namespace or CRD deletes the object too, whatever marks that has. */

import {
  CRDS,
  isCustomResource,
  type LiveMetadata,
  type Located,
  namespaceRef,
  qualifiedName,
  refOf,
} from '../objects/kubernetes.js';
import { markedRelease, sparedByUpgrade } from '../objects/marks.js';
import { type Handover, type Held, heldObject } from './handover.js';
import { liveResourceIn, type Manager, type Marks, type Parent } from './managers/manager.js';
import { isSameResource, managerMarksOn } from './managers/marks.js';
import { ownerNames } from './reason.js';

/** An object's Namespace or CRD. It has no `metadata` where we may not read it. */
export interface Enclosure extends Located {
  metadata?: LiveMetadata | undefined;
}

export interface HeldEnclosure extends Held {
  enclosure: Enclosure;
  /** Once it has the marks that `object` lacks, the manager leaves it for good. */
  isSparedByMarks: boolean;
  /** It lacks marks that this run may not write. */
  isDenied?: boolean | undefined;
}

/** All that is known of one manager of one object. */
export interface Holding extends Handover, Held {
  enclosures: HeldEnclosure[];
  /** The object is taken from this manager, by this run or an earlier one, and so gets its protecting marks. */
  isFormer: boolean;
}

export function enclosuresOf(object: Located): Located[] {
  const name = qualifiedName(object.resource);
  const crd = { apiVersion: CRDS.apiVersion, kind: 'CustomResourceDefinition', namespace: '', name, resource: CRDS };
  return [...(object.namespace ? [namespaceRef(object.namespace)] : []), ...(isCustomResource(object) ? [crd] : [])];
}

function marksFor({ protect, protectEnclosure = protect }: Manager, metadata: LiveMetadata): Marks | undefined {
  return protectEnclosure?.(metadata);
}

function heldBy(
  { manager, resource, resourceState }: Parent,
  enclosure: Enclosure,
  metadata: LiveMetadata,
): HeldEnclosure {
  const marks = marksFor(manager, metadata);
  const object = heldObject(enclosure, metadata, manager, { labels: {}, annotations: {}, ...marks });
  return {
    manager,
    resource,
    resourceState,
    object,
    enclosure,
    isSparedByMarks: Boolean(marks) && !manager.deletesAnyway,
  };
}

const isSafe = ({ isSparedByMarks, object }: HeldEnclosure) => isSparedByMarks && !object.lacks;

/** Some manager may be able to delete it. Otherwise nobody need ask whose it is. */
export function isExposed(enclosure: Enclosure): boolean {
  const { metadata } = enclosure;
  return !metadata || managerMarksOn(enclosure, metadata).some((mark) => !isSafe(heldBy(mark, enclosure, metadata)));
}

/** Whoever removes a manager's resource from its source is likely to remove the Namespace that stands beside it. */
function withAncestors(holder: Parent): Parent[] {
  return [holder, ...(liveResourceIn(holder.resourceState)?.parents.flatMap(withAncestors) ?? [])];
}

/** Undefined where its resource does not say. */
export function mayDelete({ manager, resourceState }: Parent, enclosure: Enclosure): boolean | undefined {
  const seen = liveResourceIn(resourceState);
  return resourceState === 'gone' ? false : seen && manager.ownResource?.mayDelete?.(seen.live, enclosure);
}

/** The holds on an enclosure that come with this handover. Another Kustomization's, or another app's, do not. */
export function holdsOnEnclosure(former: Handover & Held, enclosure: Enclosure): HeldEnclosure[] {
  const holders = withAncestors(former).filter(({ resourceState }) => resourceState !== 'gone');
  const { metadata } = enclosure;
  if (!metadata) {
    const object = { ...refOf(enclosure), isMarked: true, bookkeeping: {}, lacks: undefined, release: {} };
    return holders
      .filter((holder) => mayDelete(holder, enclosure) ?? holder === former)
      .map(({ manager, resource, resourceState }) => ({
        ...{ manager, resource, resourceState, object, enclosure },
        isSparedByMarks: false,
      }));
  }
  return managerMarksOn(enclosure, metadata).flatMap((mark) => {
    const resource = mark.manager.ownResource?.of(metadata);
    const hasSameMark = ownerNames({ marks: [mark] }).some((name) => former.owners.includes(name));
    const holder = holders.find(
      (one) =>
        one.manager === mark.manager &&
        (resource || one.resource ? isSameResource(resource, one.resource) : one === former && hasSameMark),
    );
    const held = holder && heldBy(holder, enclosure, metadata);
    return held && !isSafe(held) && !isSparedByHelm(held, metadata) ? [held] : [];
  });
}

/** Helm deletes neither what says `keep`, nor what came from `crds/` and so has none of its marks. */
function isSparedByHelm({ resource }: HeldEnclosure, metadata: LiveMetadata): boolean {
  return resource?.kind === 'HelmRelease' && (sparedByUpgrade(metadata) || !markedRelease(metadata).name);
}
