/** What keeps Helm from working on a release, for every command that meets it. */

import type { Rendered } from '../objects/manifests/objects.js';
import { describeRelease } from '../objects/marks.js';
import { groupBy } from '../util/collections.js';
import { asFailure, Refusal } from '../util/errors.js';
import { some } from '../util/text.js';
import { type Cluster, historyIfReadable, type TargetRelease } from './cluster.js';
import { repairAdvice } from './releases/busy.js';
import { type History, isBusy, markedName } from './releases/history.js';
import { wordingFor } from './wording.js';

export function refuseIfRestored(cluster: Cluster, history: History): void {
  const { restoredFrom } = history.latest;
  if (!restoredFrom) return;
  throw new Refusal(
    `${describeRelease(history.release)} is a restored copy whose records still name the namespace "${restoredFrom}", so Helm would act on the original. Nothing was changed.`,
    repairAdvice(wordingFor(cluster), history),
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
