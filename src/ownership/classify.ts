import { claimsOn, hintsOn, type ManagerClaim } from '../managers/index.js';
import type { Rendered } from '../manifests/objects.js';
import type { LiveMetadata } from '../model/kubernetes.js';
import { describeRelease, HOOK, isOwnedBy, MANAGED_BY, markedRelease } from '../model/marks.js';
import { type Decision, decided } from '../plan/plan.js';
import type { ObjectRef, Release } from '../report/schema.js';
import { isGenerated, isHelmRecord } from './generated.js';
import type { Note, Owners } from './reason.js';
import type { State } from './states.js';

/** Whom the user lets us take objects from. */
export interface Policy {
  release: Release;
  /** Names from `--from`. */
  from: string[];
  /** From `--from-release` and `--move-from`. */
  fromReleases: Release[];
  moveFrom: Release[];
}

export type OtherOwners = Owners<ManagerClaim>;

export interface Classification extends Decision<State> {
  /** For `adoptable`, the owners that it is taken from; for `conflict`, those that stand in the way. */
  owners?: OtherOwners | undefined;
}

export type Classifiable = ObjectRef & {
  rendered: Pick<Rendered, 'hook' | 'generated'>;
  live?: { metadata: LiveMetadata } | undefined;
};

export function classify(object: Classifiable, policy: Policy): Classification {
  const metadata = object.live?.metadata;
  if (object.rendered.generated) return decided('skipped', { code: 'generated-name' });
  if (object.rendered.hook) {
    const replaces = metadata && metadata.annotations?.[HOOK] === undefined;
    return decided('skipped', { code: 'hook' }, ...noteIf(replaces, { code: 'hook-replaces' }));
  }
  if (!metadata) return decided('absent', { code: 'absent' });
  if (isHelmRecord(object, metadata)) return decided('skipped', { code: 'helm-record' });
  if (isOwnedBy(metadata, policy.release)) {
    return decided('owned', { code: 'owned' }, ...noteIf(metadata.deletionTimestamp, { code: 'terminating' }));
  }

  const owners = otherOwners(object, metadata, policy.release);
  const refused: OtherOwners = {
    release: namedRelease(owners.release, policy) ? undefined : owners.release,
    claims: owners.claims.filter(({ manager }) => !policy.from.includes(manager.name)),
  };
  if (hasOwners(refused)) return { ...decided('conflict', { code: 'other-owner', owners: refused }), owners: refused };
  if (metadata.deletionTimestamp) return decided('blocked', { code: 'terminating' });
  const hints = hintsOn(metadata).map((claim): Note => ({ code: 'weak-claim', claim }));
  if (hasOwners(owners)) {
    const notes = owners.claims.map(({ manager }): Note => ({ code: 'still-managed', manager: manager.name }));
    return { ...decided('adoptable', { code: 'taken', owners }, ...notes, ...hints), owners };
  }
  const value = metadata.labels?.[MANAGED_BY] ?? '';
  return decided(
    'adoptable',
    { code: 'unowned' },
    ...hints,
    ...noteIf(value && value !== 'Helm', { code: 'leftover-label', value }),
    ...noteIf(isGenerated(object, metadata), { code: 'made-by-kubernetes' }),
  );
}

function noteIf(condition: unknown, note: Note): Note[] {
  return condition ? [note] : [];
}

/** The release that the user named, and that these marks fit. */
export function namedRelease(marked: Partial<Release> | undefined, { fromReleases }: Policy): Release | undefined {
  return marked && fromReleases.find((named) => agrees(marked, named));
}

function otherOwners(ref: ObjectRef, metadata: LiveMetadata, release: Release): OtherOwners {
  const marked = markedRelease(metadata);
  return { release: agrees(marked, release) ? undefined : marked, claims: claimsOn(ref, metadata) };
}

function agrees(marked: Partial<Release>, release: Release): boolean {
  return (
    (marked.name ?? release.name) === release.name && (marked.namespace ?? release.namespace) === release.namespace
  );
}

function hasOwners({ release, claims }: Owners): boolean {
  return release !== undefined || claims.length > 0;
}

/** As the record keeps them. */
export function ownerNames({ release, claims }: Owners): string[] {
  const managers = claims.map(({ manager, evidence }) => `${manager.title} (${evidence})`);
  return release ? [describeRelease(release), ...managers] : managers;
}

/** Who owns an object, in words; null when nobody does. A release's marks outrank what an earlier manager left. */
export function ownerOf(ref: ObjectRef, metadata: LiveMetadata): string | null {
  const marked = markedRelease(metadata);
  if (marked.name || marked.namespace) return describeRelease(marked);
  return (
    claimsOn(ref, metadata)
      .map(({ manager }) => manager.title)
      .join(' and ') || null
  );
}
