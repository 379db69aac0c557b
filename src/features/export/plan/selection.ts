import { UsageError } from '../../../model/errors.js';
import { keyOf, type Located } from '../../../model/kubernetes.js';
import type { ObjectRef } from '../../../model/refs.js';
import { isNamedBy, type TypeName } from '../../../model/type-name.js';
import { inReadingOrder, type Ownership } from '../../../owners/ownership.js';

export type Candidate = Ownership & { object: Located };

export interface LeftOut {
  ownership: Ownership;
  why: 'owned' | 'terminating' | 'skipped' | 'cluster-scoped';
}

/** What is named is taken whoever owns it. Of the rest, only what nobody owns, and only in the namespace. */
export function selectForExport(
  ownerships: Ownership[],
  named: ObjectRef[],
  skip: TypeName[],
): { chosen: Candidate[]; leftOut: LeftOut[] } {
  const names = new Set(named.map(keyOf));
  const candidates = inReadingOrder(
    ownerships.filter((ownership): ownership is Candidate => ownership.state !== 'missing'),
  );
  const unmatched = skip.find((one) => !candidates.some(({ object }) => isNamedBy(one, object)));
  if (unmatched)
    throw new UsageError(`--skip ${unmatched.text} matches no selected object`, 'Check its kind and name.');

  const chosen: Candidate[] = [];
  const leftOut: LeftOut[] = [];
  for (const ownership of candidates) {
    const { object, state } = ownership;
    if (skip.some((one) => isNamedBy(one, object))) leftOut.push({ ownership, why: 'skipped' });
    else if (names.has(keyOf(object))) chosen.push(ownership);
    else if (state === 'generated') continue;
    else if (state !== 'unmanaged') leftOut.push({ ownership, why: 'owned' });
    else if (object.metadata?.deletionTimestamp) leftOut.push({ ownership, why: 'terminating' });
    else if (!object.namespace) leftOut.push({ ownership, why: 'cluster-scoped' });
    else chosen.push(ownership);
  }
  return { chosen, leftOut };
}
