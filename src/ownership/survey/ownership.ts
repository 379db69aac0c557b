import { isSameRelease } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import type { GuardPart } from '../guard.js';
import type { OwnerMark } from '../managers/manager.js';
import type { OpenStep } from '../open-steps.js';
import type { ScanState } from './states.js';
import type { ObjectSummary } from './summary.js';

/** A release whose highest or deployed revision lists an object. */
export interface ListedBy {
  release: Release;
  missingGuard: GuardPart[];
}

/** What Helm's storage says of the release that an object is marked for. */
export type Existence = 'exists' | 'gone' | 'unknown';

export type ScanFact =
  /** `former` is a release that lists it only in an older revision. */
  | { code: 'contested'; former?: Release }
  | { code: 'missing' | 'unmarked' | 'unverified' | 'terminating' }
  | { code: 'orphaned'; gone: boolean }
  | { code: 'unguarded'; missing: GuardPart[] }
  | { code: 'unfinished'; step: OpenStep };

export interface Ownership {
  object: ObjectRef & Pick<ObjectSummary, 'app'> & Partial<ObjectSummary>;
  state: ScanState;
  /** Those with a say in it. The one that its marks name comes first. */
  releases: Release[];
  marks: OwnerMark[];
  facts: ScanFact[];
}

/** Most objects have no mark and no finding, and there may be 100,000 of them. */
const NONE: never[] = [];

export function decideOwnership(
  object: ObjectSummary,
  listings: ListedBy[],
  existence: (release: Release) => Existence,
): Ownership {
  const found = listings.length > 0 ? ownershipOfListed(object, listings) : ownershipOfUnlisted(object, existence);
  const { state, releases = NONE, marks = NONE, facts = NONE } = found;
  const terminating = object.metadata.deletionTimestamp !== undefined;
  return { object, state, releases, marks, facts: terminating ? [...facts, { code: 'terminating' }] : facts };
}

type PartialOwnership = Pick<Ownership, 'state'> & Partial<Ownership>;

function ownershipOfListed({ marked, marks: all }: ObjectSummary, listings: ListedBy[]): PartialOwnership {
  const own = marked && listings.find(({ release }) => isSameRelease(marked, release));
  const others = listings.filter((listing) => listing !== own).map(({ release }) => release);
  const releases = marked ? ([marked] as Release[]).concat(others) : others;
  const marks = all.filter(({ disarmed, runsHelm }) => !disarmed && !runsHelm);
  const facts: ScanFact[] = own?.missingGuard.length ? [{ code: 'unguarded', missing: own.missingGuard }] : NONE;
  if (releases.length + marks.length > 1)
    return { state: 'contested', releases, marks, facts: [{ code: 'contested' }, ...facts] };
  // Helm checks the marks only of objects that are new to a release, so it goes on writing and deleting this one.
  return { state: 'helm', releases, facts: marked?.labelled ? facts : [{ code: 'unmarked' }, ...facts] };
}

function ownershipOfUnlisted(object: ObjectSummary, existence: (release: Release) => Existence): PartialOwnership {
  // First, because controllers copy labels and annotations to what they make.
  if (object.generated) return { state: 'generated' };
  const { marked, marks } = object;
  const release = marked && existence(marked);
  if (marked && release === 'unknown') return { state: 'helm', releases: [marked], facts: [{ code: 'unverified' }] };
  // Marks that were disarmed for a release's sake are left over, and show no owner.
  const armed = marks.filter(({ disarmed }) => !disarmed);
  const owners = armed.length > 0 || marked ? armed : marks.slice(0, 1);
  if (owners.length > 1) return { state: 'contested', marks: owners, facts: [{ code: 'contested' }] };
  if (owners.length > 0) return { state: 'managed', marks: owners };
  if (!marked) return object.hint ? { state: 'managed', marks: [object.hint] } : { state: 'unmanaged' };
  return { state: 'orphaned', releases: [marked], facts: [{ code: 'orphaned', gone: release === 'gone' }] };
}

/** A rollback checks no ownership. That takes a step by hand, so it is a finding and leaves the state as it is. */
export function withFormer(ownership: Ownership, former: Release | undefined): Ownership {
  if (!former || (ownership.state !== 'helm' && ownership.state !== 'managed')) return ownership;
  return { ...ownership, facts: [...ownership.facts, { code: 'contested', former }] };
}

export function ownershipOfMissing(object: Ownership['object'], release: Release): Ownership {
  return { object, state: 'missing', releases: [release], marks: [], facts: [{ code: 'missing' }] };
}

/** A release's own trouble. A pending one may also be at work right now, which its records cannot tell. */
export function releaseProblem({
  status,
  trouble,
}: {
  status: string;
  trouble?: string | undefined;
}): 'stuck' | 'failed' | undefined {
  if (trouble || status.startsWith('pending-') || status === 'uninstalling') return 'stuck';
  return status === 'failed' ? 'failed' : undefined;
}

/** By namespace, kind and name. */
export function inReadingOrder<T extends { object: ObjectRef }>(items: T[]): T[] {
  const compare = (a: string, b: string) => Number(a > b) - Number(a < b);
  return items.toSorted(
    ({ object: a }, { object: b }) =>
      compare(a.namespace, b.namespace) || compare(a.kind, b.kind) || compare(a.name, b.name),
  );
}
