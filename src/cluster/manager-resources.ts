/** Reads the resources that drive other managers. We never write to one. */

import { hasCode } from '../kube/api-error.js';
import { listObjects } from '../kube/list.js';
import { readObject } from '../kube/objects.js';
import { threatToHistory } from '../managers/flux.js';
import type { OwnResource } from '../managers/manager.js';
import { Failure, Refusal } from '../model/errors.js';
import { describeRelease } from '../model/marks.js';
import {
  type Handover,
  helmReleaseIn,
  type OpenStep,
  openStep,
  type Sighting,
  sayResource,
} from '../ownership/handover.js';
import type { History } from '../releases/history.js';
import { memoized } from '../system/async.js';
import type { Cluster } from './cluster.js';
import { wordingFor } from './wording.js';

/** Where the marks name no namespace, these are tried before all are listed. */
const USUAL_NAMESPACES: Record<string, string> = { 'argoproj.io': 'argocd' };

/** Gives a reader that asks for each resource once. */
export function resourceReader(cluster: Cluster): (resource: OwnResource) => Promise<Sighting> {
  const read = memoized((id) =>
    sight(cluster, JSON.parse(id)).catch((error: unknown) => {
      cluster.context.interrupt.stopping.throwIfAborted();
      if (!(error instanceof Failure) || hasCode(error, 401)) throw error;
      return { unreadable: hasCode(error, 403) ? 'these credentials may not read it' : error.message };
    }),
  );
  return ({ group, kind, namespace, name }) => read(JSON.stringify({ group, kind, namespace, name }));
}

async function sight({ discovery, client }: Cluster, { group, kind, namespace, name }: OwnResource): Promise<Sighting> {
  // Anyone can write an annotation, and it must not lead a request to another path.
  if (![name, namespace || name].every((text) => /^[a-z\d][a-z\d.-]*$/.test(text))) return 'elsewhere';
  const resource = await discovery.findInAnyVersion(`${group}/v1`, kind);
  if (!resource) return 'elsewhere';
  const readIn = (where: string | undefined) =>
    where === undefined
      ? undefined
      : readObject(client, { apiVersion: resource.apiVersion, kind, namespace: where, name, resource }, 'whole');
  let live = await readIn(namespace ?? USUAL_NAMESPACES[group]);
  if (!live && namespace === undefined) {
    const all = await listObjects(client, resource, { namespace, depth: 'metadata', limit: 1000 });
    live = await readIn(all.find(({ metadata }) => metadata.name === name)?.metadata.namespace);
  }
  return live ? { live } : 'gone';
}

/** Call this before any write of a command that edits the release's history. */
export async function refuseIfFluxRuns(cluster: Cluster, history: History): Promise<void> {
  const resource = helmReleaseIn(history);
  const sighting = resource && (await resourceReader(cluster)(resource));
  if (!resource || typeof sighting !== 'object') return;
  const runs = `${describeRelease(history.release)} is run by Flux's ${sayResource(resource)}`;
  if ('unreadable' in sighting)
    return cluster.context.warn(
      `${runs}, but ${sighting.unreadable}. Unless it is suspended, it undoes this [manager-active]`,
    );
  const threat = threatToHistory(sighting.live);
  if (threat)
    throw new Refusal(
      `${runs}, which is active, and ${threat.text} [manager-active]. Nothing was changed.`,
      `Suspend it first:\n  ${wordingFor(cluster).command('kubectl', ...threat.suspend)}`,
    );
}

export async function openSteps(handovers: Handover[], read: ReturnType<typeof resourceReader>): Promise<OpenStep[]> {
  const steps = handovers.map(
    async (handover) => openStep(handover, handover.resource && (await read(handover.resource))) ?? [],
  );
  return (await Promise.all(steps)).flat();
}
