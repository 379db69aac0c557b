import { connectionArgs } from '../helm/connection.js';
import { Failure, Refusal } from '../model/errors.js';
import { describeRelease } from '../model/marks.js';
import { commandLine } from '../model/text.js';
import { deleteHistory, isBusy, revisionsListing } from '../plan/history.js';
import type { History } from '../releases/history.js';
import type { ObjectRef } from '../report/schema.js';
import { executePlan } from '../runner/writer.js';
import type { Cluster } from './cluster.js';

/** Call this before any write of a run that will edit the history. */
export function refuseIfBusy(cluster: Cluster, history: History): void {
  if (!isBusy(history)) return;
  const { release, driver, latest } = history;
  const scope = ['-n', release.namespace, ...connectionArgs(cluster.options, 'helm')];
  const storage = driver === cluster.storage.drivers[0] ? '' : `HELM_DRIVER=${driver} `;
  // Any other revision could lack something that this one has created, and a rollback would delete that.
  const finish = storage + commandLine(['helm', 'rollback', release.name, String(latest.number), ...scope]);
  const leave = `${cluster.context.program} ${commandLine(['disown', release.name, ...scope])}`;
  throw new Refusal(
    `${describeRelease(release)} is ${latest.status}, so its history cannot be edited. Nothing was changed.`,
    latest.status === 'uninstalling'
      ? `Wait for the uninstall. If it is stuck, have Helm forget the release and leave what remains running:\n  ${leave}`
      : `Wait for Helm to finish. If it was killed, complete that revision:\n  ${finish}`,
  );
}

/** After the stages of `removeFromHistory`, and before anything relies on them. */
export async function confirmRemoved(cluster: Cluster, history: History, refs: ObjectRef[]): Promise<void> {
  await confirm(cluster, history, (now) => revisionsListing(now, refs).length === 0);
}

/** After the stages of `retire`. */
export function confirmRetired(cluster: Cluster, history: History): Promise<History | undefined> {
  return confirm(
    cluster,
    history,
    ({ latest }) => latest.number === history.latest.number && latest.status === 'uninstalled',
  );
}

/** Deletes the records of a retired release, as they are now. */
export async function forgetRelease(cluster: Cluster, history: History): Promise<void> {
  const retired = await confirmRetired(cluster, history);
  const { failure } = await executePlan(cluster, { stages: retired ? deleteHistory(retired) : [] });
  if (failure) throw failure;
}

/** Helm writes with no precondition, so one that started after our read may have put back what we changed. */
async function confirm(
  cluster: Cluster,
  before: History,
  holds: (now: History) => boolean,
): Promise<History | undefined> {
  const { release, driver, latest } = before;
  const [now] = await cluster.storage.list(driver, release.namespace, release.name);
  if (!now || (holds(now) && (!isBusy(now) || now.latest.status === latest.status))) return now;
  throw new Failure(
    `Helm wrote to ${describeRelease(release)} while this run was editing its history`,
    'When Helm is done, run the same command again.',
  );
}
