/** A rollback keeps a secret value that was rotated outside Helm or read by `lookup`, and rolls back the rest. */

import type { TargetRelease } from '../../helm/cluster.js';
import type { History } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { readFormer } from '../../kube/read-many.js';
import { isSettings, ownValues, passwordsOf } from '../../objects/apps/secret-values.js';
import { isCrd, isSecret, keyOf, type Located, refOf, type Whole } from '../../objects/kubernetes.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import { groupBy, unique } from '../../util/collections.js';
import type { JsonMap } from '../../util/json.js';
import { some } from '../../util/text.js';
import { rotatedValues, withValues } from '../checks/rotated-values.js';

export interface KeptValues {
  /** The keys or places of the values that stay. */
  places: string[];
  why: string;
  /** Gives a document of the object those values. */
  apply(document: JsonMap): JsonMap;
}

interface Circumstances {
  /** The objects as they were before a failed run, which may have overwritten a value. */
  earlier?: Whole[] | undefined;
  spares(object: Located): boolean;
  /** Helm replaces objects whole. */
  replaces: boolean;
}

/** By the revision's own document. */
export async function keptValues(
  { cluster }: TargetRelease,
  history: History,
  revision: Revision,
  documentOf: (copy: Rendered) => JsonMap,
  { earlier = [], spares, replaces }: Circumstances,
): Promise<Map<Rendered, KeptValues>> {
  const refOfCopy = (copy: Rendered) => refOf({ ...copy, namespace: revision.namespaceOf(copy) });
  const copies = revision.objects.filter(
    (copy) => isSecret(refOfCopy(copy)) || (!isCrd(copy) && ownValues(refOfCopy(copy), documentOf(copy)).size > 0),
  );
  const found = await readFormer(cluster, copies.map(refOfCopy), 'whole');
  const states = found.flatMap(({ live, resource, ...ref }, index) => {
    const copy = copies[index];
    if (!copy || !live || !resource || !spares({ ...ref, resource })) return [];
    const before = earlier.find((object) => keyOf(object) === keyOf(ref))?.live;
    const document = documentOf(copy);
    const wanted = ownValues(ref, document);
    const written = ownValues(ref, history.latest.copiesOf(ref).at(-1)?.content());
    return [before ?? [], live].flat().map((state) => {
      const rotated = [...rotatedValues(ref, state, document, history, { replaces })];
      const values = new Map(
        rotated.map(([place, value]) => [place, withRestRolledBack(value, wanted.get(place), written.get(place))]),
      );
      return { copy, ref, state, wanted, values };
    });
  });
  // A chart builds other values from one that it has read, such as a URL, and those must not go back to the old one.
  const rotations = states.flatMap(({ wanted, values }) =>
    [...values].flatMap(([place, value]) => (wanted.get(place) ? [{ old: wanted.get(place) ?? '', value }] : [])),
  );
  for (const { ref, state, wanted, values } of states) {
    for (const [place, live] of ownValues(ref, state)) {
      const old = wanted.get(place);
      const copied = rotations.filter(
        (one) => old?.includes(one.old) && live.includes(one.value) && !old.includes(one.value),
      );
      if (old && copied.length > 0 && !values.has(place))
        values.set(
          place,
          copied.reduce((text, one) => withPassword(text, one.old, one.value, live), old),
        );
    }
  }
  const keeping = states.filter(({ values }) => values.size > 0);
  return new Map(
    groupBy(keeping, ({ ref }) => keyOf(ref)).map((same) => {
      const apply = (document: JsonMap) =>
        same.reduce((edited, { ref, state, values }) => withValues(ref, edited, values, state), document);
      return [
        same[0].copy,
        {
          places: unique(same.flatMap(({ values }) => [...values.keys()])),
          apply,
          why: 'which was set outside Helm or read by lookup',
        },
      ];
    }),
  );
}

/** An old password such as "postgres" may also be the user's name, so the live text shows which one it is. */
function withPassword(text: string, old: string, next: string, live: string): string {
  const parts = text.split(old);
  const isPassword = (index: number) =>
    live.includes(`${parts[index - 1]?.slice(-1)}${next}${parts[index]?.slice(0, 1)}`);
  return parts.reduce((joined, part, index) => joined + (isPassword(index) ? next : old) + part);
}

/**
 * Of a file of settings, only the lines stay that were changed by hand since Helm wrote it, or else its passwords. Where
 * those cannot be told apart, it stays whole.
 */
function withRestRolledBack(live: string, wanted: string | undefined, written: string | undefined): string {
  if (wanted === undefined || written === undefined || !isSettings(live)) return live;
  const [from, to] =
    written === live ? [passwordsOf(wanted), passwordsOf(live)] : [written.split('\n'), live.split('\n')];
  const edits = from.flatMap((old, index) => (old === to[index] ? [] : [{ old, next: to[index] ?? '' }]));
  const isClear =
    from.length === to.length && edits.length > 0 && edits.every(({ old }) => old && wanted.split(old).length === 2);
  return isClear ? edits.reduce((text, { old, next }) => text.split(old).join(next), wanted) : live;
}

export function sayKeptValues({ places, why }: KeptValues): string {
  return `keeps its live value of ${some(places)}, ${why}`;
}
