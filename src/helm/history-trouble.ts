/** What keeps Helm from working on a release, for every command that meets it. */

import type { Rendered } from '../objects/manifests/objects.js';
import { describeRelease } from '../objects/marks.js';
import { groupBy } from '../util/collections.js';
import { asFailure, Refusal } from '../util/errors.js';
import { some } from '../util/text.js';
import type { Cluster, TargetRelease } from './cluster.js';
import { historyIfReadable } from './cluster.js';
import type { History } from './releases/history.js';
import { isBusy, markedName } from './releases/history.js';
import { wordingFor } from './wording.js';

export function repairCommand(cluster: Cluster, { release }: History): string {
  return wordingFor(cluster).ours('repair', release.name, '-n', release.namespace);
}

export function repairAdvice(cluster: Cluster, history: History): string {
  const first = isBusy(history)
    ? 'If Helm is still at work, wait for it. Otherwise mend the history'
    : 'Mend the history';
  return `${first}, which changes no other object:\n  ${repairCommand(cluster, history)}`;
}

/** Call this before any write of a run that will edit the history. */
export function refuseIfBusy(cluster: Cluster, history: History): void {
  if (!isBusy(history)) return;
  const { name, namespace } = history.release;
  const leave =
    history.latest.status === 'uninstalling'
      ? `\nOr, to remove the release and keep its objects:\n  ${wordingFor(cluster).ours('disown', name, '-n', namespace)}`
      : '';
  throw new Refusal(
    `${describeRelease(history.release)} is ${history.latest.status}, so its history cannot be edited. Nothing was changed.`,
    repairAdvice(cluster, history) + leave,
  );
}

export function refuseIfRestored(cluster: Cluster, history: History): void {
  const { restoredFrom } = history.latest;
  if (!restoredFrom) return;
  throw new Refusal(
    `${describeRelease(history.release)} is a restored copy whose records still name the namespace "${restoredFrom}", so Helm would act on the original. Nothing was changed.`,
    repairAdvice(cluster, history),
  );
}

/**
 * Helm marks the objects of a restored copy with the original's namespace, and renders with it. Where every object is in
 * the copy's own namespace that does no harm, and we go along with it.
 */
export async function asHelmSees(target: TargetRelease): Promise<TargetRelease> {
  const history = await historyIfReadable(target);
  return history?.latest.restoredFrom ? { ...target, release: markedName(history) } : target;
}

/** The kinds in these objects that the cluster no longer serves. An API that only fails to answer is not among them. */
export async function removedApis({ discovery }: Pick<Cluster, 'discovery'>, objects: Rendered[]): Promise<Rendered[]> {
  const types = groupBy(objects, ({ apiVersion, kind }) => `${apiVersion} ${kind}`).map(([first]) => first);
  const served = await Promise.all(
    types.map(({ apiVersion, kind }) => discovery.find(apiVersion, kind).catch((error: unknown) => asFailure(error))),
  );
  return types.filter((_, index) => !served[index]);
}

/** Undefined when nothing stops Helm. */
export async function troubleOf(cluster: Cluster, history: History): Promise<string | undefined> {
  const { latest, deployed = latest } = history;
  if (isBusy(history)) return `revision ${latest.number} is ${latest.status}`;
  const damaged = [latest, deployed].find(({ isDamaged }) => isDamaged);
  if (damaged) return `the record of revision ${damaged.number} is damaged`;
  if (latest.status === 'uninstalled') return undefined;
  if (latest.restoredFrom)
    return `its records were restored from the namespace "${latest.restoredFrom}", and still name that`;
  const removed = await removedApis(cluster, deployed.objects);
  return removed.length > 0
    ? `its manifest has ${some(removed.map(({ apiVersion, kind }) => `${kind} in ${apiVersion}`))}, which the cluster no longer serves`
    : undefined;
}
