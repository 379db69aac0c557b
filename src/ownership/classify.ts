import { isGenerated, isHelmRecord } from '../objects/generated.js';
import type { LiveMetadata } from '../objects/kubernetes.js';
import type { Rendered } from '../objects/manifests/objects.js';
import {
  describeRelease,
  distinctReleases,
  isOwnedBy,
  isSameRelease,
  MANAGED_BY,
  markedRelease,
  matchesRelease,
  parseRelease,
} from '../objects/marks.js';
import type { ObjectRef, Release } from '../objects/refs.js';
import { UsageError } from '../util/errors.js';
import { warning } from '../util/findings.js';
import { hintsOn } from './managers/controller.js';
import { MANAGERS } from './managers/index.js';
import type { Manager } from './managers/manager.js';
import { managerMarksOn } from './managers/marks.js';
import { type Decision, decided, type Owners } from './reason.js';

/** Whom the user lets us take objects from. */
export interface Policy {
  release: Release;
  /** Names from `--from`. */
  from: string[];
  /** From `--from-release` and `--move-from`. */
  fromReleases: Release[];
  moveFrom: Release[];
}

export interface Classification extends Decision {
  /** For `adoptable`, the owners that it is taken from; for `conflict`, those that stand in the way. */
  owners?: Owners | undefined;
}

export type Classifiable = ObjectRef & {
  rendered: Pick<Rendered, 'hook' | 'generated'>;
  live?: { metadata: LiveMetadata } | undefined;
};

export function classify(object: Classifiable, policy: Policy): Classification {
  const metadata = object.live?.metadata;
  if (object.rendered.generated) return decided('skipped', { code: 'generated-name' });
  if (object.rendered.hook) return decided('skipped', { code: 'hook' });
  if (!metadata) return decided('absent', { code: 'absent' });
  if (isHelmRecord(object, metadata)) return decided('skipped', { code: 'helm-record' });
  if (isOwnedBy(metadata, policy.release)) {
    return decided(
      'owned',
      { code: 'owned' },
      metadata.deletionTimestamp && warning('terminating', 'is being deleted'),
    );
  }

  const owners = otherOwners(object, metadata, policy.release);
  const refused: Owners = {
    release: namedRelease(owners.release, policy) ? undefined : owners.release,
    marks: owners.marks.filter(({ manager }) => !policy.from.includes(manager.name)),
  };
  if (hasOwners(refused)) return { ...decided('conflict', { code: 'other-owner', owners: refused }), owners: refused };
  if (metadata.deletionTimestamp) return decided('blocked', { code: 'terminating' });
  const hints = hintsOn(metadata).map(({ evidence }) =>
    warning(
      'doubtful-owner',
      `it has an ${evidence}: deleting its owners deletes it too, unless you pass --cascade=orphan`,
      { evidence },
    ),
  );
  if (hasOwners(owners)) {
    // A dry run and a refused run show these too, and without our marks the step could delete the object.
    const stillToDo = owners.marks.map(({ manager }) =>
      warning('open-step', `once it is adopted: ${manager.afterwards}`, { manager: manager.name }),
    );
    return { ...decided('adoptable', { code: 'taken', owners }, ...stillToDo, ...hints), owners };
  }
  const value = metadata.labels?.[MANAGED_BY] ?? '';
  return decided(
    'adoptable',
    { code: 'unowned' },
    ...hints,
    value &&
      value !== 'Helm' &&
      warning('doubtful-owner', `its label ${MANAGED_BY}=${value} looks like a leftover, and is replaced`, {
        label: value,
      }),
    isGenerated(object, metadata) &&
      warning('doubtful-owner', 'Kubernetes makes this object itself, so it rarely belongs in a chart'),
  );
}

/** The release that the user named, and that these marks fit. */
export function namedRelease(marked: Partial<Release> | undefined, { fromReleases }: Policy): Release | undefined {
  return marked && fromReleases.find((named) => matchesRelease(marked, named));
}

function otherOwners(ref: ObjectRef, metadata: LiveMetadata, release: Release): Owners {
  const marked = markedRelease(metadata);
  return { release: matchesRelease(marked, release) ? undefined : marked, marks: managerMarksOn(ref, metadata) };
}

function hasOwners({ release, marks }: Owners): boolean {
  return release !== undefined || marks.length > 0;
}

/** Who owns an object, in words; null when nobody does. A release's marks outrank what an earlier manager left. */
export function ownerOf(ref: ObjectRef, metadata: LiveMetadata): string | null {
  const marked = markedRelease(metadata);
  if (marked.name || marked.namespace) return describeRelease(marked);
  return (
    managerMarksOn(ref, metadata)
      .map(({ manager }) => manager.title)
      .join(' and ') || null
  );
}

/** The releases and managers that the user named with `--from`, `--from-release` and `--move-from`. */
export function policyFor(
  release: Release,
  named: { from?: string[]; fromRelease?: string[]; moveFrom?: string[] } = {},
): Policy {
  const parse = (texts: string[] = []) => distinctReleases(texts.map((text) => parseRelease(text, release.namespace)));
  const moveFrom = parse(named.moveFrom);
  if (moveFrom.some((other) => isSameRelease(other, release)))
    throw new UsageError('--move-from names this very release', 'Name the release that has the objects now.');
  const fromReleases = distinctReleases([...moveFrom, ...parse(named.fromRelease)]);
  return { release, from: named.from ?? [], fromReleases, moveFrom };
}

export function namedManagers({ from }: Pick<Policy, 'from'>): Manager[] {
  return MANAGERS.filter(({ name }) => from.includes(name));
}
