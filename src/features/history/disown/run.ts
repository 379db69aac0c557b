import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import type * as v from 'valibot';
import { finishEarlierRun } from '../../../adopt/apply/unfinished.js';
import { noSuchRelease, type TargetRelease, targetRelease } from '../../../helm/cluster.js';
import { refuseIfBusy } from '../../../helm/releases/busy.js';
import { type History, markedName, revisionsListing, withMarksOfCopy } from '../../../helm/releases/history.js';
import { type StoredObject, storedObjects } from '../../../helm/stored-objects.js';
import { wordingFor } from '../../../helm/wording.js';
import { keyOf } from '../../../objects/kubernetes.js';
import { identify } from '../../../ownership/attribution.js';
import { refuseIfManagerRuns } from '../../../ownership/manager-resources.js';
import { runEdit } from '../../../plan/edit.js';
import { backUpHistory, confirmHistory, deleteHistory, removeFromHistory, retire } from '../../../plan/history.js';
import { eventFor, type Plan, withoutIdle } from '../../../plan/plan.js';
import { copyingMarks, hasActions, stageOf } from '../../../plan/step.js';
import { buildReport, countStates } from '../../../report/build.js';
import { outcomeOf } from '../../../report/outcome.js';
import { TABLE_VIEWS } from '../../../report/views.js';
import { freePath, inStateFolder } from '../../../system/backup-path.js';
import { checkWritable } from '../../../system/files.js';
import type { Task } from '../../../task/task.js';
import { withFindings } from '../../../util/findings.js';
import { disownOptions } from '../options.js';
import { DISOWN_STATES, type DisownState, editStep } from '../plan.js';
import type { DisownReport } from '../schema.js';
import { blockLockedObjects, isBlocked, runHandover } from '../steps.js';
import { findNamed, isBackupOf } from './named.js';
import { disownNote, disownObject, earlierDisowns, enclosuresLeft } from './plan.js';
import { type DisownOutcome, disownResult } from './report.js';

export const disownTask: Task<typeof disownOptions, DisownReport> = {
  options: disownOptions,
  run: async (cluster, options) =>
    disownResult(await disownObjects(targetRelease(cluster, options.release), options), wordingFor(cluster)),
  emptyReport: (call) => buildReport(call, countStates(DISOWN_STATES, []), []),
  views: TABLE_VIEWS,
};

/**
 * The name tells clusters apart, so that a backup from one does not pass for a finished run on another. It goes by the
 * context where there is one, because a tunnel gives the same server a new address each time.
 */
function usualBackup({ cluster, release }: TargetRelease): string {
  const { context, server } = cluster.ref;
  const hash = createHash('sha256')
    .update(context ?? server)
    .digest('hex')
    .slice(0, 8);
  return inStateFolder(`${release.namespace}.${release.name}-disowned-${hash}.yaml`, cluster.context.env);
}

/** The history goes first: an object that has lost its guard must be one that Helm no longer knows. */
async function disownObjects(
  target: TargetRelease,
  options: v.InferOutput<typeof disownOptions>,
): Promise<DisownOutcome> {
  const { cluster, release } = target;
  const { objects: names = [], dryRun = false, backup: given } = options;
  const wanted = given ?? usualBackup(target);
  await finishEarlierRun(target, { dryRun, reverts: true });
  const [{ history }, author] = await Promise.all([target.records(), identify(cluster, options.reason)]);
  if (history && history.latest.status !== 'uninstalling') refuseIfBusy(wordingFor(cluster), history);
  if (history) await refuseIfManagerRuns(cluster, history);
  const whole = names.length === 0 ? history : undefined;
  if (names.length === 0 && !whole && !isBackupOf(wanted, release)) {
    throw noSuchRelease(
      target,
      'Check the name and the namespace. For objects that still have its marks, name them as TYPE/NAME.',
    );
  }

  const marked = history ? markedName(history) : release;
  const objects = whole ? await storedObjects(cluster, whole) : await findNamed(cluster, history, marked, names);
  // What a restored copy lists outside its own namespace is the original's.
  const markedOn = ({ namespace }: StoredObject) =>
    history?.latest.restoredFrom && namespace !== release.namespace ? release : marked;
  const leaving = new Set(objects.map(keyOf));
  const decide = (object: StoredObject) =>
    withFindings(
      editStep(object, disownObject(withMarksOfCopy(object, history), markedOn(object), history, wordingFor(cluster))),
      ...enclosuresLeft(object, history, leaving),
    );
  const steps = await blockLockedObjects(cluster, objects.map(decide));
  const revisions = whole?.revisions ?? (history ? revisionsListing(history, objects) : []);
  const outcome = outcomeOf(target, dryRun, {
    steps,
    whole: names.length === 0,
    revisions: revisions.map(({ number }) => number),
  });
  if (steps.some(isBlocked) || (revisions.length === 0 && !steps.some(hasActions))) return outcome;

  const { attribution } = author;
  const event = eventFor('Disowned', 'Taken out of', release, attribution);
  let plan: Plan = withoutIdle([
    stageOf(steps, 'metadata', "remove Helm's marks and the guard", { event }),
    copyingMarks(steps.filter(hasActions)),
  ]);
  const file = freePath(wanted);
  if (history && revisions.length > 0) {
    if (given) checkWritable(given);
    const note = disownNote(attribution, file, whole ? undefined : objects);
    const earlier = whole && earlierDisowns(whole).find((run) => !run.objects)?.backup;
    const backup = backUpHistory(revisions, file, wordingFor(cluster), earlier);
    plan = whole
      ? [
          backup,
          ...retire(whole, `Disowned by ${attribution.by}`, note),
          confirmHistory(whole),
          ...plan,
          confirmHistory(whole),
          ...deleteHistory(whole),
        ]
      : [
          backup,
          ...(isEmptied(history, objects) ? deleteHistory(history) : removeFromHistory(history, objects, note)),
          confirmHistory(history, objects),
          ...plan,
        ];
  } else if (history) plan.unshift(confirmHistory(history, objects));
  const { denied, result } = await runEdit(cluster, {
    plan,
    dryRun,
    signed: { command: 'disown', author },
    write: () => runHandover<DisownState>(cluster, plan, steps, { done: 'disowned', decide }),
  });
  return { ...outcome, plan, failure: denied, ...result, backup: result && existsSync(file) ? file : undefined };
}

/** A history that holds nothing but these objects as they were found is no release without them. */
function isEmptied({ revisions }: History, leaving: StoredObject[]): boolean {
  return revisions.every(
    (revision) =>
      revision.isOnlyAsFound &&
      leaving.flatMap((object) => revision.copiesOf(object)).length === revision.objects.length,
  );
}
