/** `--all`: runs one command on every release, each against its stored manifest. */

import type { Cluster, TargetRelease } from '../helm/cluster.js';
import { targetRelease } from '../helm/cluster.js';
import { installed, markedName } from '../helm/releases/history.js';
import type { ListedRelease } from '../helm/releases/storage.js';
import { requireNamespace } from '../kube/namespace.js';
import { Secrecy } from '../objects/secrets/secrecy.js';
import type { Result } from '../report/build.js';
import { resultOf, withRunFindings } from '../report/build.js';
import { hideInReport } from '../report/hide.js';
import type { CheckedRelease, ReleasesReport } from '../report/releases.js';
import { releasesReport } from '../report/releases.js';
import type { Report } from '../report/schema.js';
import { mapLimited } from '../system/async.js';
import { findingLog } from '../system/context.js';
import { asFailure, Failure } from '../util/errors.js';
import { dig } from '../util/json.js';
import { count, some } from '../util/text.js';
import { switchOption } from './schema.js';
import type { FailedCall } from './task.js';

export const everyReleaseEntries = {
  all: switchOption({ summary: 'Every release of the namespace, against its stored manifest' }),
  allNamespaces: switchOption({ char: 'A', summary: 'With --all: every release of the cluster' }),
};

export function asksForAll<T>(options: T): options is Extract<T, { all: true }> {
  return dig(options as unknown, 'all') === true;
}

interface Checker<R> {
  check(target: TargetRelease): Promise<Result<R>>;
  differs(report: R): boolean;
  emptyReport(call: FailedCall): R;
}

/** Each holds its whole history in memory while it is checked. */
const RELEASES_AT_ONCE = 4;

export async function checkEveryRelease<R extends Report>(
  cluster: Cluster,
  { allNamespaces }: { allNamespaces?: boolean | undefined },
  checker: Checker<R>,
): Promise<Result<ReleasesReport<R>>> {
  const namespace = allNamespaces ? undefined : cluster.namespace;
  if (namespace) await requireNamespace(cluster, namespace);
  const listed = await cluster.storage.index(namespace);
  let started = 0;
  const checked = await mapLimited(listed, RELEASES_AT_ONCE, (one) => {
    cluster.context.progress(`Checking release ${++started} of ${listed.length}`);
    return checkRelease(cluster, one, checker);
  });
  const report = releasesReport(cluster.ref, namespace, checked.flat());
  const unreadable = report.releases.filter(({ result }) => result === 'unreadable');
  const names = unreadable.map(({ release }) => `${release.namespace}/${release.name}`);
  const failure = new Failure(
    `${count(names.length, 'release')} could not be checked: ${some(names)}`,
    'The report has the cause for each, and the results of all the others.',
  );
  return resultOf(report, { failure: names.length > 0 ? failure : undefined });
}

/** Empty for a release that has been uninstalled since it was listed. */
async function checkRelease<R extends Report>(
  all: Cluster,
  listed: ListedRelease,
  checker: Checker<R>,
): Promise<CheckedRelease<R>[]> {
  // What one release has to say, and to hide, stays in its own report.
  const context = {
    ...all.context,
    ...findingLog(() => {}),
    stdin: { piped: false, interactive: false, read: all.context.stdin.read },
    secrecy: new Secrecy(),
    progress: () => {},
  };
  const { release, revision, status } = listed;
  const checked = (report: R, result: CheckedRelease<object>['result']) => [
    { ...hideInReport(withRunFindings(report, context.findings), context.secrecy), revision, status, result },
  ];
  try {
    const records = await listed.read();
    const history = installed(records.history);
    if (!history) return [];
    // Flux stores a release outside the namespace that it installs into.
    const { namespace } = history.latest.restoredFrom ? release : markedName(history);
    const { report, failure } = await checker.check(
      targetRelease({ ...all, namespace, context }, release.name, async () => records),
    );
    const isDeployed = status === 'deployed' && !history.latest.restoredFrom;
    if (failure) return checked(report, 'unreadable');
    return checked(report, !isDeployed ? 'failed' : checker.differs(report) ? 'differs' : 'ok');
  } catch (error) {
    all.context.interrupt.stopping.throwIfAborted();
    const empty = checker.emptyReport({ release, cluster: all.ref, dryRun: true, options: {} });
    return checked(resultOf(empty, { failure: asFailure(error) }).report, 'unreadable');
  }
}
