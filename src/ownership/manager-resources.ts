/** Reads what shows whether another manager still holds an object. We never write to a manager's own resource. */

import type { Cluster } from '../helm/cluster.js';
import { type History, markedName } from '../helm/releases/history.js';
import { wordingFor } from '../helm/wording.js';
import { hasCode, unlessForbidden } from '../kube/api-error.js';
import { listObjects } from '../kube/list.js';
import { readObject } from '../kube/objects.js';
import { Reader } from '../kube/reader.js';
import { deniedAmong } from '../kube/reviews.js';
import { type Located, locatedOf, refOf } from '../objects/kubernetes.js';
import { describeRelease } from '../objects/marks.js';
import type { Release } from '../objects/refs.js';
import { memoized } from '../system/async.js';
import { Failure, Refusal } from '../util/errors.js';
import { type Enclosure, enclosuresOf, type Holding, holdsOnEnclosure, isExposed } from './enclosures.js';
import { type Handover, type Held, helmReleaseIn, marksStop, sayManager } from './handover.js';
import { flux } from './managers/flux.js';
import { MANAGERS } from './managers/index.js';
import { helmChartNamed, isStoredByHelmChart, k3s } from './managers/k3s.js';
import { liveResourceIn, type OwnResource, type ResourceState, whyUnreadable } from './managers/manager.js';
import { isSameResource, parentsOf } from './managers/marks.js';
import { sayCommands } from './open-steps.js';
import { verdictOn } from './threat.js';

/** Where the marks name no namespace, these are tried before all are listed. */
const USUAL_NAMESPACES: Record<string, string> = { 'argoproj.io': 'argocd', 'helm.cattle.io': 'kube-system' };
const MOST_ANCESTORS = 8;

export interface HoldingOptions {
  /** The object is taken from this manager, so its Namespace and CRD count too. */
  isFormer: boolean;
  /** The run sets the marks, so a resource that obeys those need not be read. */
  setsMarks?: boolean;
  /** The enclosures that need no look, since they are adopted themselves. */
  adopted?: (enclosure: Located) => boolean;
}

/** Each object is read once. */
export class ManagerReader {
  /** The managers' resources that it has asked for so far. */
  readonly asked: Located[] = [];

  constructor(
    private readonly cluster: Cluster,
    private readonly reader = new Reader(cluster),
  ) {}

  async holding(handover: Handover, object: Located, options: HoldingOptions): Promise<Holding> {
    const { isFormer, setsMarks, adopted } = options;
    const wanted = isFormer ? enclosuresOf(object).filter((enclosure) => !adopted?.(enclosure)) : [];
    const found = await Promise.all(wanted.map((enclosure) => this.enclosure(enclosure)));
    const exposed = found.flat().filter(isExposed);
    const isNeedless = isFormer && setsMarks && marksStop(handover) === 'everything' && exposed.length === 0;
    const held = { ...handover, resourceState: isNeedless ? undefined : await this.stateOf(handover.resource) };
    return { ...held, isFormer, enclosures: exposed.flatMap((enclosure) => holdsOnEnclosure(held, enclosure)) };
  }

  /** For managers that the object is taken from. */
  formers(handovers: Handover[], object: Located, adopted: (enclosure: Located) => boolean): Promise<Holding[]> {
    return Promise.all(handovers.map((handover) => this.holding(handover, object, { isFormer: true, adopted })));
  }

  /**
   * The managers that run Helm for a release, with its stored record as the object that they hold. Some HelmCharts leave no
   * mark at all, so a run that is no routine deploy `searches` for one.
   */
  async runners(release: Release, history: History | undefined, searches: boolean): Promise<Held[]> {
    const ref = history ? refOf(history.latest.record) : { apiVersion: '', kind: '', ...release };
    const object = { ...ref, isMarked: true, bookkeeping: {}, lacks: undefined, release };
    const helmRelease = history && helmReleaseIn(history);
    if (helmRelease)
      return [{ manager: flux, resource: helmRelease, resourceState: await this.stateOf(helmRelease), object }];
    const isMarked = history !== undefined && isStoredByHelmChart(history.latest.record.live);
    if (!isMarked && !searches) return [];
    const anywhere = helmChartNamed(release.name);
    for (const resource of [helmChartNamed(release.name, release.namespace), anywhere]) {
      const resourceState = await this.stateOf(resource);
      const live = liveResourceIn(resourceState)?.live;
      if (live && k3s.ownResource?.runs?.(live, release))
        return [{ manager: k3s, resource: { ...resource, namespace: live.metadata.namespace }, resourceState, object }];
    }
    const resourceState = await this.stateOf(anywhere);
    return isMarked && whyUnreadable(resourceState)
      ? [{ manager: k3s, resource: anywhere, resourceState, object }]
      : [];
  }

  runnersOf(history: History, searches: boolean): Promise<Held[]> {
    return this.runners(markedName(history), history, searches);
  }

  mayPatch(enclosure: Located): Promise<boolean> {
    return this.isPatchable(JSON.stringify(locatedOf(enclosure)));
  }

  /** `below` are the resources that led here. Flux's first Kustomization applies itself, and so may an Application. */
  private async stateOf(
    resource: OwnResource | undefined,
    below: OwnResource[] = [],
  ): Promise<ResourceState | undefined> {
    if (!resource) return undefined;
    const { group, kind, namespace, name } = resource;
    const resourceState = await this.resource(JSON.stringify({ group, kind, namespace, name }));
    const live = liveResourceIn(resourceState)?.live;
    if (!live || below.length === MOST_ANCESTORS) return resourceState;
    const path = [...below, resource];
    const parents = parentsOf(live)
      .filter((parent) => !path.some((one) => isSameResource(one, parent.resource)))
      .map(async (parent) => ({ ...parent, resourceState: await this.stateOf(parent.resource, path) }));
    const definition = MANAGERS.map(({ ownResource }) => ownResource?.definitionOf?.(live)).find(Boolean);
    return { live, parents: await Promise.all(parents), definition: await this.stateOf(definition, path) };
  }

  private readonly resource = memoized((id) =>
    readResource(this.cluster, JSON.parse(id), this.asked).catch((error: unknown) => {
      this.cluster.context.interrupt.stopping.throwIfAborted();
      if (!(error instanceof Failure) || hasCode(error, 401)) throw error;
      return hasCode(error, 403)
        ? { unreadable: 'these credentials may not read it' }
        : { unreadable: error.message, isFailure: true };
    }),
  );

  private enclosure(located: Located): Promise<Enclosure[]> {
    return this.reader.object(located, 'metadata').then(
      (live) => (live ? [{ ...located, metadata: live.metadata }] : []),
      (error: unknown) => (hasCode(error, 403) ? [located] : Promise.reject(error)),
    );
  }

  /** A rehearsal only reads, and so may not even ask. A run that writes asks again before it does. */
  private readonly isPatchable = memoized(async (id) => {
    const denied = await deniedAmong(this.cluster.client, 'patch', [JSON.parse(id) as Located]).catch(unlessForbidden);
    return !denied?.length;
  });
}

async function readResource(
  cluster: Cluster,
  { group, kind, namespace, name }: OwnResource,
  asked: Located[],
): Promise<ResourceState> {
  const { discovery, client } = cluster;
  // Anyone can write an annotation, and it must not lead a request to another path.
  if (![name, namespace || name].every((text) => /^[a-z\d][a-z\d.-]*$/.test(text))) return 'elsewhere';
  const resource = await discovery.findInAnyVersion(`${group}/v1`, kind);
  if (!resource) return 'elsewhere';
  const readIn = async (where: string | undefined) => {
    if (where === undefined) return undefined;
    const located = { apiVersion: resource.apiVersion, kind, namespace: where, name, resource };
    asked.push(located);
    return readObject(client, located, 'whole');
  };
  let live = await readIn(namespace ?? USUAL_NAMESPACES[group]);
  if (!live && namespace === undefined) {
    const all = await listObjects(client, resource, { namespace, depth: 'metadata', limit: 1000 });
    live = await readIn(all.find(({ metadata }) => metadata.name === name)?.metadata.namespace);
  }
  return live ? { live, parents: [] } : 'gone';
}

/** Call this before any write of a command that edits the release's history. */
export async function refuseIfManagerRuns(cluster: Cluster, history: History): Promise<void> {
  for (const runner of await new ManagerReader(cluster).runnersOf(history, true)) {
    const runs = `${describeRelease(history.release)} is run by ${sayManager(runner)}`;
    const why = whyUnreadable(runner.resourceState);
    if (why)
      throw new Refusal(
        `${runs}, which may be active and would then undo this: ${why} [manager-active]. Nothing was changed.`,
        'Suspend it, and run this with credentials that may get it. `kubectl adopt rbac` prints the role.',
      );
    const threat = verdictOn(runner)?.threat;
    if (threat)
      throw new Refusal(
        `${runs}, which is active, and ${threat.text} [manager-active]. Nothing was changed.`,
        `${[...(threat.notes ?? []), 'Suspend it first'].join('. ')}:\n  ${sayCommands(threat.suspend, wordingFor(cluster))}`,
      );
  }
}
