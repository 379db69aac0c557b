import { forgetFound } from '../../adopt/apply/forget.js';
import { finishEarlierRun } from '../../adopt/apply/unfinished.js';
import { targetRelease } from '../../helm/cluster.js';
import { type History, installed, type Listing, listingIn } from '../../helm/releases/history.js';
import { wordingFor } from '../../helm/wording.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { nameOf } from '../../objects/kubernetes.js';
import type { Present } from '../../objects/manifests/observed.js';
import { describeRelease, isOwnedBy } from '../../objects/marks.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { FormerReleases } from '../../ownership/former-releases.js';
import { handoversOf } from '../../ownership/handover.js';
import { ManagerReader } from '../../ownership/manager-resources.js';
import { formerRelease, recordIfReadable } from '../../ownership/record.js';
import { wouldPrune } from '../../ownership/threat.js';
import { endingHolds } from '../../plan/hold.js';
import { buildReport, countStates } from '../../report/build.js';
import { TABLE_VIEWS } from '../../report/views.js';
import { openSource } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import { Refusal } from '../../util/errors.js';
import { warning } from '../../util/findings.js';
import { amend } from './amend.js';
import { isLeftReplaced } from './left-replaced.js';
import { amendOptions } from './options.js';
import { UNDO_STATES, type UndoState, undoChange } from './plan.js';
import { amendResult } from './report.js';
import type { UndoReport } from './schema.js';

export const undoTask: Task<typeof amendOptions, UndoReport> = {
  options: amendOptions,
  async run(cluster, options) {
    const named = targetRelease(cluster, options.release);
    const first = await finishEarlierRun(named, { dryRun: options.dryRun, reverts: true });
    const opened = await openSource(cluster, options, named);
    const { release, history, records } = opened.target;
    const formerReleases = new FormerReleases(cluster);
    const managers = new ManagerReader(cluster);
    const outcome = await amend<UndoState>(opened, options, {
      command: 'undo',
      summary: 'put back the labels and annotations from before the adoption',
      done: 'restored',
      event: ['AdoptionUndone', 'Released from'],
      async change(object) {
        const { metadata } = object.live;
        const holdings = await managers.formers(handoversOf(object, metadata), object, () => true);
        const pruning = holdings.filter(wouldPrune).map(({ manager }) => manager);
        const change = undoChange(object, metadata, release, chartListing(await history(), object), pruning);
        // A dry run has not reverted what the real run would have.
        if (change.patch && !(options.dryRun && first.length > 0) && (await isLeftReplaced(opened.target, object))) {
          const back = wordingFor(cluster).ours('rollback', release.name, '--as-found', '-n', release.namespace);
          throw new Refusal(
            `${nameOf(object)} was replaced by a run that did not end, and undo would delete the way back. No mark was removed.`,
            `Run this, and then undo again:\n  ${back}`,
          );
        }
        const former = change.patch && (await movedFrom(formerReleases, object));
        if (!former) return change;
        const unlisted = `has the marks of ${describeRelease(former)} again, but undo does not put it back in that release's history. To give it back, upgrade that release with the object in its chart`;
        return {
          ...change,
          reason: `${change.reason}; its former release no longer lists it`,
          findings: [...(change.findings ?? []), warning('open-step', unlisted, { release: former })],
        };
      },
      // Helm takes whatever its revision lists, so the history forgets an object before the object loses its marks.
      async before(objects) {
        const stored = await records();
        const forgotten = objects.filter((object) => chartListing(installed(stored.history), object) === 'unlisted');
        return [
          ...forgetFound(stored, forgotten),
          endingHolds(objects.filter(({ live }) => live && isOwnedBy(live.metadata, release))),
        ];
      },
      // An upgrade may list an object meanwhile without writing to it, so no conflict tells us. A drop would then delete it.
      afterwards: (objects) => [
        { type: 'keep-listed', summary: 'if an upgrade has listed them meanwhile, keep', objects, release },
      ],
    });
    return amendResult(
      { ...outcome, plan: outcome.plan && [...first, ...outcome.plan] },
      UNDO_STATES,
      wordingFor(cluster),
    );
  },
  emptyReport: (call) => buildReport(call, countStates(UNDO_STATES, []), []),
  views: TABLE_VIEWS,
};

/** The release that the object was taken from, if that still exists and no longer lists it, as after --move-from. */
async function movedFrom(formerReleases: FormerReleases, object: Present): Promise<Release | undefined> {
  const record = recordIfReadable(object, object.live.metadata);
  const former = record && formerRelease(record);
  const history = former && (await formerReleases.historyOf(former, [object]).catch(unlessForbidden));
  return history && history.latest.status !== 'uninstalled' && listingIn(history, object) === 'unlisted'
    ? former
    : undefined;
}

/** A revision that only has the object as it was found is no release of it. */
function chartListing(history: History | undefined, ref: ObjectRef): Listing {
  const isDeployed = [history?.latest, history?.deployed].some((revision) => revision?.deployedCopiesOf(ref).length);
  return isDeployed ? listingIn(history, ref) : 'unlisted';
}
