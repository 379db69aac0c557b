/** Makes the records of a revision "as found", within the size that a record may have. */

import {
  blankRevision,
  type FoundObject,
  ownCopyOf,
  unfinishedAdoption,
  withFound,
} from '../../helm/releases/as-found.js';
import { editedRevision } from '../../helm/releases/codec.js';
import type { Driver } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { someNames } from '../../objects/kubernetes.js';
import type { Release } from '../../objects/refs.js';
import { Refusal } from '../../util/errors.js';
import { type Finding, warning } from '../../util/findings.js';
import { toJson } from '../../util/json.js';
import { replacementOf } from '../plan/step.js';
import type { AsFound } from './decision.js';
import type { FoundStep } from './objects.js';

/** Helm packs a record again whenever it changes its status, and then needs a little room. */
const MOST_BYTES = 1000 * 1024;

export interface FoundRevisions {
  /** For Helm's history. Undefined where Helm has read that already. */
  revision: Revision | undefined;
  /** The record that it is written over. */
  replaces: Revision | undefined;
  /** Our own copy. Undefined when the stored one can stay. */
  copy: Revision | undefined;
  /** What had to be left out. */
  finding?: Finding | undefined;
}

export interface Stamping {
  release: Release;
  driver: Driver;
  now: string;
  /** Undefined for Helm 3. */
  serverSide: boolean | undefined;
  /** The chart's default values, since `--reuse-values` takes those from the revision before. */
  defaults: unknown;
}

export function foundRevisions(asFound: AsFound, stamping: Stamping): FoundRevisions {
  const lean = ({ step, found }: FoundStep) =>
    replacementOf(step) ? found : { ...found, details: { ...found.details, whole: undefined } };
  const isNeeded = ({ step, changes }: FoundStep) => changes || asFound.base?.copiesOf(step).length;
  const attempts: [FoundObject[], string?][] = [
    [asFound.found.map(({ found }) => found)],
    [asFound.found.map(lean), 'only the fields that this chart sets or removes'],
    [asFound.found.filter(isNeeded).map(lean), 'only the objects that this chart changes'],
  ];
  for (const [objects, holds] of attempts) {
    const made = revisionsWith(objects, asFound, stamping);
    const finding =
      holds &&
      warning(
        'partial-record',
        `a record may have 1 MiB, so the revision "as found" holds ${holds}. What a later revision changes beyond that, \`rollback --as-found\` does not restore`,
        { holds },
      );
    if ([made.revision, made.copy].every((one) => !one || one.size <= MOST_BYTES))
      return { ...made, finding: finding || undefined };
  }
  const largest = asFound.found
    .filter(isNeeded)
    .map(({ found }) => ({ found, size: toJson(found.listed).length }))
    .sort((a, b) => b.size - a.size);
  throw new Refusal(
    `the objects as they are now do not fit in a revision, which may have 1 MiB, so there would be no way back. Nothing was changed.\n\nThe largest are: ${someNames(
      largest.map(({ found }) => found),
      3,
    )}`,
    'Give the chart their live content, or leave them out with --skip. To adopt with no way back, add --no-guard.',
  );
}

function revisionsWith(objects: FoundObject[], asFound: AsFound, stamping: Stamping): FoundRevisions {
  const { base, stores, records } = asFound;
  const { release, driver, now } = stamping;
  const latest = records?.history?.latest;
  const next = latest ? latest.number + 1 : stores === 'revision' ? 1 : 0;
  // A post-renderer that runs again may find the revision that it stored for an install that never began.
  const unused = stores === 'record' && !base && latest?.isOnlyAsFound ? latest : undefined;
  const replaces = unused ?? (base?.found.length || base?.isOnlyAsFound ? base : undefined);
  const from = replaces ?? base ?? blankRevision(release, driver, next, now);
  const isRead = stores === 'record' && base !== undefined;
  const manifest = withFound(from, objects);
  const status = stores === 'revision' ? 'deployed' : 'superseded';
  const isSame = replaces && manifest === from.manifest && from.status === status;
  const revision = isSame
    ? from
    : editedRevision(from, {
        manifest,
        number: replaces || isRead ? undefined : next,
        info: { status, description: 'As found by kubectl-adopt', last_deployed: now },
        // Helm 4 applies as the latest revision did.
        serverSide: from.isOnlyAsFound
          ? stamping.serverSide
          : latest?.serverSide === from.serverSide
            ? undefined
            : latest?.serverSide,
        defaults: from.isOnlyAsFound ? stamping.defaults : undefined,
      });
  const adopted = objects.filter(({ asFound }) => asFound === 'adopted');
  return {
    revision: isRead ? undefined : revision,
    replaces,
    copy: adopted.length > 0 ? copyOf(revision, adopted, asFound) : undefined,
  };
}

/** An adoption that takes several runs has one state before it, so each run adds to the copy of the first. */
function copyOf(revision: Revision, adopted: FoundObject[], { records }: AsFound): Revision | undefined {
  const earlier = unfinishedAdoption(records?.history);
  if (!earlier) return ownCopyOf(editedRevision(revision, { info: { status: 'superseded' } }));
  const manifest = withFound(earlier, adopted);
  return manifest === earlier.manifest ? undefined : editedRevision(earlier, { manifest });
}
