import type { Rendered } from '../manifests/objects.js';
import type { LiveMetadata } from '../model/kubernetes.js';
import { describeRelease, HOOK, isOwnedBy, MANAGED_BY, markedRelease } from '../model/marks.js';
import type { ObjectRef, Release, State } from '../model/report.js';
import { type Claim, claimsOn } from './managers.js';

/** Whom the user lets us take objects from. */
export interface Policy {
  release: Release;
  /** Names from `--from`. */
  from: string[];
  fromRelease?: Release | undefined;
}

/** Everyone else who owns an object. */
export interface Owners {
  release?: Partial<Release> | undefined;
  claims: Claim[];
}

export interface Decision {
  state: State;
  reason: string;
  warnings: string[];
  /** For `adoptable`, the owners that it is taken from; for `conflict`, those that stand in the way. */
  owners?: Owners;
}

export type Facts = ObjectRef & {
  rendered: Pick<Rendered, 'hook' | 'generated'>;
  live?: { metadata: LiveMetadata } | undefined;
};

export function classify(object: Facts, policy: Policy): Decision {
  const metadata = object.live?.metadata;
  if (object.rendered.generated) return decided('skipped', 'has generateName: Helm checks no ownership');
  if (object.rendered.hook) {
    const replaces = metadata && metadata.annotations?.[HOOK] === undefined;
    const warning = 'Helm will delete and replace the live object of this name, which is not a hook';
    return decided('skipped', 'a hook: Helm checks no ownership', replaces ? [warning] : []);
  }
  if (!metadata) return decided('absent', 'Helm will create it');
  if (isOwnedBy(metadata, policy.release)) {
    return decided('owned', 'already belongs to this release', metadata.deletionTimestamp ? ['is being deleted'] : []);
  }

  const owners = otherOwners(object, metadata, policy.release);
  const refused: Owners = {
    release: owners.release && !isNamed(owners.release, policy.fromRelease) ? owners.release : undefined,
    claims: owners.claims.filter(({ manager }) => !policy.from.includes(manager.name)),
  };
  if (hasOwners(refused)) return { ...decided('conflict', `belongs to ${describeOwners(refused)}`), owners: refused };
  if (metadata.deletionTimestamp) return decided('blocked', 'is being deleted');
  if (hasOwners(owners)) {
    const warnings = owners.claims.map(({ manager }) => manager.afterwards);
    return { ...decided('adoptable', `from ${describeOwners(owners)}`, warnings), owners };
  }
  const label = metadata.labels?.[MANAGED_BY];
  const leftover = `its label ${MANAGED_BY}=${label} looks like a leftover, and is replaced`;
  return decided('adoptable', 'had no owner', label && label !== 'Helm' ? [leftover] : []);
}

function decided(state: State, reason: string, warnings: string[] = []): Decision {
  return { state, reason, warnings };
}

function otherOwners(ref: ObjectRef, metadata: LiveMetadata, release: Release): Owners {
  const marked = markedRelease(metadata);
  return { release: agrees(marked, release) ? undefined : marked, claims: claimsOn(ref, metadata) };
}

function agrees(marked: Partial<Release>, release: Release): boolean {
  return (
    (marked.name ?? release.name) === release.name && (marked.namespace ?? release.namespace) === release.namespace
  );
}

function isNamed(marked: Partial<Release>, named: Release | undefined): boolean {
  return named !== undefined && agrees(marked, named);
}

function hasOwners({ release, claims }: Owners): boolean {
  return release !== undefined || claims.length > 0;
}

export function ownerNames({ release, claims }: Owners): string[] {
  const managers = claims.map(({ manager, evidence }) => `${manager.title} (${evidence})`);
  return release ? [describeRelease(release), ...managers] : managers;
}

function describeOwners(owners: Owners): string {
  return ownerNames(owners).join(' and ');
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
