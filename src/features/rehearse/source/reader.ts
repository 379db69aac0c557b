import type { AdoptionOptions } from '../../../adopt/options.js';
import { Overrides } from '../../../adopt/plan/overrides.js';
import type { Source } from '../../../helm/charts/chart-source.js';
import type { TargetRelease } from '../../../helm/cluster.js';
import { locate } from '../../../helm/observe.js';
import type { History } from '../../../helm/releases/history.js';
import { unlessForbidden } from '../../../kube/api-error.js';
import { readObject } from '../../../kube/objects.js';
import { readMany } from '../../../kube/read-many.js';
import {
  CRDS,
  groupOf,
  isCustomResource,
  keyOf,
  type LiveObject,
  type Located,
  locatedOf,
  namespaceRef,
  qualifiedName,
  refOf,
  uniqueByKey,
  type Whole,
} from '../../../objects/kubernetes.js';
import type { Rendered } from '../../../objects/manifests/objects.js';
import { distinctReleases, isSameRelease, markedRelease } from '../../../objects/marks.js';
import type { ObjectRef, Release } from '../../../objects/refs.js';
import { policyFor } from '../../../ownership/classify.js';
import { FormerReleases } from '../../../ownership/former-releases.js';
import { mapLimited, memoized } from '../../../system/async.js';
import { unique } from '../../../util/collections.js';
import { convertsByWebhook, gapFor, type Limits } from '../plan/playable.js';
import { listedInCurrent, ownersOf, type SourceState, storageClassOf } from '../plan/source-state.js';
import { appliedOf, enabledCrds } from './chart.js';

type Candidate = ObjectRef & { hook?: boolean };

/** Reads from the source cluster what a rehearsal needs. Every request is a GET. */
export class SourceReader {
  private readonly limits: Limits;
  private readonly leftOut: SourceState['leftOut'] = [];
  private readonly definitions: Whole[] = [];

  constructor(
    private readonly target: TargetRelease,
    private readonly options: AdoptionOptions,
    limits: Omit<Limits, 'aggregatedGroups'>,
  ) {
    this.limits = { ...limits, aggregatedGroups: new Set() };
  }

  async readAll(source: Source, lookups: ObjectRef[]): Promise<SourceState> {
    const { cluster, release } = this.target;
    const named = policyFor(release, this.options).fromReleases.filter((other) => !isSameRelease(other, release));
    const [objects, crds] = [appliedOf(source), await enabledCrds(source)];
    const rendered = await this.locateRender(objects, crds);

    cluster.context.progress('Reading the objects');
    const [history, present] = await Promise.all([
      cluster.storage.read(release, { uninstalled: true }),
      this.read(rendered),
    ]);
    const formers = await this.historiesOf(named, present);
    const own = [...(history ? [history] : []), ...formers];
    const stored = await this.resolve(own.flatMap(listedInCurrent));
    const renderedKeys = new Set(rendered.map(keyOf));
    const dropped = await this.read(stored.filter((object) => !renderedKeys.has(keyOf(object))));
    const originals = await this.withOwners([...present, ...dropped]);
    const extras = [...lookups, ...originals.flatMap(storageClassOf)];
    const helpful = await this.readPermitted(await this.resolve(extras));
    const homes = unique([release, ...named, ...rendered, ...stored, ...helpful].map(({ namespace }) => namespace));
    const marked = originals.map(({ live }) => markedRelease(live.metadata));
    const others =
      (await this.historiesOf(
        marked.filter(isWhole).filter((other) => ![release, ...named].some((known) => isSameRelease(other, known))),
        originals,
      ).catch(unlessForbidden)) ?? [];
    const namespaces = await this.namespaces([
      ...homes,
      ...[...formers, ...others].map((other) => other.release.namespace),
    ]);

    const keys = new Set(originals.map(keyOf));
    const supporting = uniqueByKey([...namespaces, ...this.definitions, ...helpful]).filter(
      (object) => !keys.has(keyOf(object)),
    );
    for (const crd of [...supporting, ...originals].filter((object) => convertsByWebhook(object, () => object.live)))
      this.leftOut.push({ ...refOf(crd), gap: 'conversion-webhooks' });
    const { limits, leftOut } = this;
    return {
      objects,
      crds,
      rendered,
      stored,
      originals,
      supporting,
      history,
      formers,
      histories: [...own, ...others],
      limits,
      leftOut,
    };
  }

  /** Where the objects of a render live, apart from those that are left out. */
  async locateRender(objects: Rendered[], crds: Rendered[]): Promise<Located[]> {
    const overrides = new Overrides(this.options);
    const ignores = (object: Omit<Located, 'apiVersion'>) => overrides.names('skip', object);
    const located = await locate(this.target, { objects: [...crds, ...objects], ignores });
    await this.readDefinitions(located.filter(({ served }) => served));
    for (const crd of located.filter((object) => convertsByWebhook(object, object.rendered.content)))
      this.leftOut.push({ ...refOf(crd), gap: 'conversion-webhooks' });
    const kept = located.filter((object) => this.admits({ ...object, hook: object.rendered.hook }));
    return uniqueByKey(kept.filter(({ rendered, resource }) => !rendered.generated && resource.plural).map(locatedOf));
  }

  private admits(object: Candidate): boolean {
    const gap = gapFor(object, this.limits);
    if (gap) this.leftOut.push({ ...refOf(object), gap });
    return !gap;
  }

  /** An object whose kind is gone from the cluster is gone too. */
  private async resolve(refs: Candidate[]): Promise<Located[]> {
    const { discovery, client } = this.target.cluster;
    const found = await mapLimited(refs, client.concurrency, async (ref) => {
      const resource =
        (await discovery.find(ref.apiVersion, ref.kind)) ??
        (await discovery.findInAnyVersion(ref.apiVersion, ref.kind));
      return resource ? [{ ...ref, namespace: resource.namespaced ? ref.namespace : '', resource }] : [];
    });
    await this.readDefinitions(found.flat());
    return uniqueByKey(
      found
        .flat()
        .filter((object) => this.admits(object))
        .map(locatedOf),
    );
  }

  private async readDefinitions(objects: Located[]): Promise<void> {
    const custom = objects.filter((object) => isCustomResource(object) && !gapFor(object, this.limits));
    await Promise.all(
      custom.map(async ({ resource }) => {
        // What Kubernetes does not have built in and no CRD defines, another server serves.
        if (!(await this.definition(qualifiedName(resource))))
          this.limits.aggregatedGroups.add(groupOf(resource.apiVersion));
      }),
    );
  }

  private readonly definition = memoized(async (name) => {
    const crd = { apiVersion: CRDS.apiVersion, kind: 'CustomResourceDefinition', namespace: '', name, resource: CRDS };
    const live = await readObject(this.target.cluster.client, crd, 'whole');
    if (live) this.definitions.push({ ...crd, live });
    return live;
  });

  private async read(objects: Located[]): Promise<Whole[]> {
    const { client, discovery } = this.target.cluster;
    const served = await Promise.all(objects.map(({ kind, resource }) => discovery.find(resource.apiVersion, kind)));
    const found = await readMany(
      client,
      objects.filter((_, index) => served[index]),
      'whole',
    );
    return objects.flatMap((object) => {
      const live = found.get(object);
      return live ? { ...object, live } : [];
    });
  }

  private async readPermitted(objects: Located[]): Promise<Whole[]> {
    const { concurrency } = this.target.cluster.client;
    const found = await mapLimited(objects, concurrency, (object) => this.read([object]).catch(unlessForbidden));
    return found.flatMap((some) => some ?? []);
  }

  private async withOwners(objects: Whole[]): Promise<Whole[]> {
    const all = [...objects];
    for (let latest = objects; latest.length > 0; all.push(...latest)) {
      const known = new Set(all.map(keyOf));
      latest = await this.read(
        (await this.resolve(latest.flatMap(ownersOf))).filter((owner) => !known.has(keyOf(owner))),
      );
    }
    return all;
  }

  /** An account with rights in one namespace may not read the Namespace itself. A bare one stands in. */
  private async namespaces(names: string[]): Promise<Whole[]> {
    const read = unique(names.filter(Boolean)).map(async (name) => {
      const bare = { ...namespaceRef(name), live: { metadata: { name, uid: name } } as LiveObject };
      return (await this.read([namespaceRef(name)]).catch(unlessForbidden)) ?? [bare];
    });
    return (await Promise.all(read)).flat();
  }

  private async historiesOf(releases: Release[], objects: Whole[]): Promise<History[]> {
    const stored = new FormerReleases(this.target.cluster);
    const histories = await Promise.all(distinctReleases(releases).map((former) => stored.historyOf(former, objects)));
    return histories.filter((history) => history !== undefined);
  }
}

function isWhole(release: Partial<Release>): release is Release {
  return Boolean(release.name && release.namespace);
}
