import { identify, unattributed } from '../../../cluster/attribution.js';
import type { TargetRelease } from '../../../cluster/cluster.js';
import { confirmRemoved, confirmRetired, forgetRelease, refuseIfBusy } from '../../../cluster/history.js';
import { findNamed, storedObjects } from '../../../cluster/stored-objects.js';
import { UsageError } from '../../../model/errors.js';
import { keyOf } from '../../../model/kubernetes.js';
import { describeRelease } from '../../../model/marks.js';
import type { DisownOptions } from '../../../model/options.js';
import { eventFor } from '../../../plan/events.js';
import { deleteHistory, removeFromHistory, retire, revisionsListing } from '../../../plan/history.js';
import { markedName } from '../../../releases/history.js';
import { type Outcome, outcomeOf } from '../../../report/outcome.js';
import { backupPath, isBackupOf, saveRevisions } from '../../../runner/backup.js';
import { Handover } from '../handover.js';
import type { DisownState, HandoverStep } from '../plan.js';
import { containersLeft, disownNote, disownObject, earlierDisowns } from './plan.js';

export interface Backup {
  file: string;
  /** Where a run that was stopped saved the history while it was whole. */
  earlier: string | undefined;
}

export interface DisownOutcome extends Outcome<HandoverStep<DisownState>> {
  whole: boolean;
  revisions: number[];
  backup?: Backup | undefined;
}

/** The history goes first: an object that has lost its guard must be one that Helm no longer knows. */
export async function disown(
  target: TargetRelease,
  options: DisownOptions,
  onSaved?: (backup: Backup) => void,
): Promise<DisownOutcome> {
  const { cluster, release } = target;
  const { objects: names = [], dryRun = false } = options;
  const [history, author] = await Promise.all([
    cluster.storage.read(release, { uninstalled: true }),
    identify(cluster, options.reason),
  ]);
  if (history && history.latest.status !== 'uninstalling') refuseIfBusy(cluster, history);
  const whole = names.length === 0 ? history : undefined;
  const wanted = options.backup ?? `${release.name}-history.yaml`;
  // The backup is all that tells a rerun after the last write from a typo.
  if (names.length === 0 && !whole && !isBackupOf(wanted, release)) {
    throw new UsageError(
      `${describeRelease(release)} does not exist on ${cluster.ref.server}`,
      'Check the name and the namespace. For objects that still have its marks, name them as TYPE/NAME.',
    );
  }

  const marked = history ? markedName(history) : release;
  const objects = whole ? await storedObjects(cluster, whole) : await findNamed(cluster, history, marked, names);
  const leaving = new Set(objects.map(keyOf));
  const handover = new Handover(cluster, objects, (object) => {
    const step = disownObject(object, marked, history);
    return { ...step, notes: [...step.notes, ...containersLeft(object, history, leaving)] };
  });
  const revisions = whole?.revisions ?? (history ? revisionsListing(history, objects) : []);
  const end = (more: Partial<DisownOutcome> = {}): DisownOutcome => {
    const { steps, wrote } = handover;
    return outcomeOf(target, dryRun, {
      steps,
      wrote,
      whole: names.length === 0,
      revisions: revisions.map(({ number }) => number),
      ...more,
    });
  };
  await handover.blockLocked();
  if (handover.blocked || (revisions.length === 0 && !handover.steps.some(({ patch }) => patch))) return end();

  const { attribution } = author;
  const file = revisions.length > 0 ? backupPath(wanted) : undefined;
  const note = file ? disownNote(attribution, file, whole ? undefined : objects) : {};
  const edits = whole
    ? retire(whole, `Disowned by ${attribution.by}`, note)
    : history
      ? removeFromHistory(history, objects, note)
      : [];
  const failure =
    unattributed(author, 'disown') ??
    (await handover.missingPermissions([...edits, ...(whole ? deleteHistory(whole) : [])]));
  if (failure || dryRun) return end({ failure });

  const backup = file
    ? { file, earlier: whole && earlierDisowns(whole).find((run) => !run.objects)?.backup }
    : undefined;
  if (backup) {
    saveRevisions(backup.file, revisions);
    onSaved?.(backup);
  }
  const stoppedBy = await handover.attempt(async () => {
    await handover.writeHistory(edits);
    if (history) await (whole ? confirmRetired(cluster, history) : confirmRemoved(cluster, history, objects));
    await handover.writeMarks('disowned', eventFor('Disowned', 'Taken out of', release, attribution));
    if (whole) await forgetRelease(cluster, whole);
  });
  return end({ backup, failure: stoppedBy });
}
