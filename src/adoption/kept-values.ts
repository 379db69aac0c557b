/** A rollback keeps a secret value that was rotated outside Helm or read by `lookup`, and rolls back the rest. */

import { ownValues } from '../apps/secret-values.js';
import { rotatedValues, withValues } from '../checks/rotated-values.js';
import type { TargetRelease } from '../cluster/cluster.js';
import { readFormer } from '../cluster/observe.js';
import type { Rendered } from '../manifests/objects.js';
import { unique } from '../model/collections.js';
import type { JsonMap } from '../model/json.js';
import type { Existing, Located } from '../model/kubernetes.js';
import { isCrd, isSecret, keyOf, refOf } from '../model/kubernetes.js';
import { some } from '../model/text.js';
import type { History } from '../releases/history.js';
import type { Revision } from '../releases/revision.js';

export interface KeptValues {
  /** The keys or places of the values that stay. */
  places: string[];
  /** Gives a document of the object those values. */
  apply(document: JsonMap): JsonMap;
}

/** By the revision's own document. `earlier` has objects as they were before a failed run, which may have overwritten a value. */
export async function keptValues(
  { cluster }: TargetRelease,
  history: History,
  revision: Revision,
  documentOf: (copy: Rendered) => JsonMap,
  { earlier = [], spares }: { earlier?: Existing[] | undefined; spares(object: Located): boolean },
): Promise<Map<Rendered, KeptValues>> {
  const refOfCopy = (copy: Rendered) => refOf({ ...copy, namespace: revision.namespaceOf(copy) });
  const copies = revision.objects.filter(
    (copy) => isSecret(refOfCopy(copy)) || (!isCrd(copy) && ownValues(refOfCopy(copy), documentOf(copy)).size > 0),
  );
  const found = await readFormer(cluster, copies.map(refOfCopy), 'whole');
  const entries = found.flatMap(({ live, resource, ...ref }, index): [Rendered, KeptValues][] => {
    const copy = copies[index];
    if (!copy || !live || !resource || !spares({ ...ref, resource })) return [];
    const before = earlier.find((object) => keyOf(object) === keyOf(ref))?.live;
    const kept = [before ?? [], live]
      .flat()
      .map((state) => ({ state, values: rotatedValues(ref, state, documentOf(copy), history) }));
    const places = unique(kept.flatMap(({ values }) => [...values.keys()]));
    const apply = (document: JsonMap) =>
      kept.reduce((edited, { state, values }) => withValues(ref, edited, values, state), document);
    return places.length > 0 ? [[copy, { places, apply }]] : [];
  });
  return new Map(entries);
}

export function sayKeptValues({ places }: KeptValues): string {
  return `keeps its live value of ${some(places)}, which was set outside Helm or read by lookup`;
}
