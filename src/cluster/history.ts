import { connectionArgs } from '../helm/connection.js';
import { Refusal } from '../model/errors.js';
import { describeRelease } from '../model/marks.js';
import { commandLine } from '../model/text.js';
import { isBusy } from '../plan/history.js';
import type { History } from '../releases/history.js';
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
