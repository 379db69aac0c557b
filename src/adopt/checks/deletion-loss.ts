/** What goes for good with an object that is deleted. */

import { isGenerated } from '../../objects/generated.js';
import { type Existing, holdsOthers, isClaim, isVolume, keyOf, someNames } from '../../objects/kubernetes.js';
import { volumeSpec } from '../../objects/typed.js';
import { claimNamesOf, claimTemplatesOf, retentionOf } from '../../objects/workloads/set-claims.js';
import { isBound } from '../../objects/workloads/volumes.js';
import { isStatefulSet } from '../../objects/workloads/workloads.js';
import { unique } from '../../util/collections.js';
import { count, some } from '../../util/text.js';
import { boundClaims } from './outlook.js';
import type { RunFacts } from './run-facts.js';

/** Undefined when nothing does. What the run deletes by itself is judged by itself. */
export function lossByDeleting(object: Existing, run: RunFacts): string | undefined {
  if (isClaim(object) || isVolume(object)) {
    const live = run.read(object);
    const isUsed = !live || (isClaim(object) ? isBound(live) : volumeSpec(live).claimRef);
    return isUsed ? `its ${isClaim(object) ? 'volume and ' : ''}data, unless the reclaim policy is Retain` : undefined;
  }
  if (holdsOthers(object)) return contentsLost(object, run);
  const claims = claimsLost(object, run);
  return claims.length > 0 ? `the data in the claim ${some(claims)}` : undefined;
}

function contentsLost(holder: Existing, run: RunFacts): string | undefined {
  const { objects, complete } = run.contentsOf(holder);
  const going = new Set(run.dropped.filter(({ deleted }) => deleted).map(keyOf));
  const lost = objects.filter(
    (inner) => !going.has(keyOf(inner)) && (isClaim(inner) || !isGenerated(inner, inner.metadata)),
  );
  const parts = [
    lost.length > 0 && `${count(lost.length, 'object')}: ${someNames(lost)}`,
    !complete && 'what these credentials may not list',
  ];
  return parts.filter(Boolean).join(', and ') || undefined;
}

/** The garbage collector deletes the claims that an object owns, as a StatefulSet or an operator's resource may. */
function claimsLost(owner: Existing, run: RunFacts): string[] {
  const claims = owner.namespace ? run.list('v1', 'PersistentVolumeClaim', owner.namespace, 'whole') : [];
  const owned = (claims ?? []).filter(({ live }) =>
    live.metadata.ownerReferences?.some(({ uid }) => uid === owner.live.metadata.uid),
  );
  const set = isStatefulSet(owner) ? run.read(owner) : undefined;
  const ofPods =
    retentionOf(set, 'whenDeleted') === 'Delete'
      ? claimTemplatesOf(set).flatMap(({ name }) => claimNamesOf(owner.name, set, name))
      : [];
  const names = unique([...owned.map(({ name }) => name), ...ofPods]);
  return names.length > 0 ? names.filter(boundClaims(run, owner.namespace)) : [];
}
