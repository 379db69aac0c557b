import { FormerReleases } from '../../cluster/former-releases.js';
import { wordingFor } from '../../cluster/wording.js';
import { unlessForbidden } from '../../kube/api-error.js';
import type { Present } from '../../manifests/observed.js';
import { describeRelease } from '../../model/marks.js';
import type { Release } from '../../model/refs.js';
import { formerRelease, recordIfReadable } from '../../ownership/record.js';
import { listingIn } from '../../releases/history.js';
import { buildReport, countStates } from '../../report/build.js';
import { TABLE_VIEWS } from '../../report/views.js';
import { openSource } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import { amend } from './amend.js';
import { amendOptions } from './options.js';
import { UNDO_STATES, type UndoState, undoChange } from './plan.js';
import { amendResult } from './report.js';
import type { UndoReport } from './schema.js';

export const undoTask: Task<typeof amendOptions, UndoReport> = {
  options: amendOptions,
  async run(cluster, options) {
    const opened = await openSource(cluster, options);
    const { release, history } = opened.target;
    const formerReleases = new FormerReleases(cluster);
    const outcome = await amend<UndoState>(opened, options, {
      command: 'undo',
      summary: 'put back the labels and annotations from before the adoption',
      done: 'restored',
      event: ['AdoptionUndone', 'Released from'],
      async change(object) {
        const change = undoChange(object, object.live.metadata, release, listingIn(await history(), object));
        const former = change.patch && (await movedFrom(formerReleases, object));
        if (!former) return change;
        const warning = `has the marks of ${describeRelease(former)} again, but undo does not put it back in that release's history. To give it back, upgrade that release with the object in its chart`;
        return {
          ...change,
          reason: `${change.reason}; its former release no longer lists it`,
          warnings: [...(change.warnings ?? []), warning],
        };
      },
      // An upgrade may list an object meanwhile without writing to it, so no conflict tells us. A drop would then delete it.
      afterwards: (objects) => [
        { type: 'keep-listed', summary: 'if an upgrade has listed them meanwhile, keep', objects, release },
      ],
    });
    return amendResult(outcome, UNDO_STATES, wordingFor(cluster));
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
