import { readMany } from '../kube/read-many.js';
import { type Depth, keyOf, type Located, type Resource } from '../objects/kubernetes.js';
import { definitionOf } from '../objects/manifests/crds.js';
import type { Rendered } from '../objects/manifests/objects.js';
import type { Observed } from '../objects/manifests/observed.js';
import type { ObjectRef } from '../objects/refs.js';
import { mapLimited } from '../system/async.js';
import { groupBy } from '../util/collections.js';
import { Failure } from '../util/errors.js';
import { count } from '../util/text.js';
import type { Source } from './charts/chart-source.js';
import type { Cluster, TargetRelease } from './cluster.js';
import { learnSecrets } from './learn-secrets.js';

type Objects = Pick<Source, 'objects' | 'crds'> & {
  /** Those that are left out of the release, whose kind the cluster need not serve. */
  ignores?: (object: Omit<Located, 'apiVersion'>) => boolean;
};

export class KindNotServed extends Failure {}

export async function observe(target: TargetRelease, source: Objects, depth: Depth): Promise<Observed[]> {
  const { cluster } = target;
  await cluster.context.prepareFor?.({ objects: source.objects.length });
  const located = await locate(target, source);
  cluster.context.progress(`Reading ${count(located.length, 'object')}`);
  const readable = located.filter(({ served, rendered }) => served && !rendered.generated);
  const sizeOf = ({ rendered }: Observed) => rendered.document.text.length;
  const whole = depth === 'whole' ? await readMany(cluster.client, readable, depth, sizeOf) : undefined;
  const live = whole ?? (await readMany(cluster.client, readable, 'metadata', sizeOf));
  for (const [ref, object] of whole ?? []) cluster.context.secrecy.learn(ref, object);
  return located.map((object) => ({ ...object, live: live.get(object), whole: whole?.get(object) }));
}

/** One entry for each object, in render order, with its resource and its namespace. Nothing is read yet. */
export async function locate({ cluster, release }: TargetRelease, source: Objects): Promise<Observed[]> {
  cluster.context.progress('Discovering kinds');
  learnSecrets(cluster, () => source.objects);
  cluster.context.secrecy.learnName(release);
  const typeOf = ({ apiVersion, kind }: Rendered) => `${apiVersion} ${kind}`;
  const kinds = await mapLimited(groupBy(source.objects, typeOf), cluster.client.concurrency, async (members) => {
    return [typeOf(members[0]), await resolveKind(cluster, source, members)] as const;
  });
  const byType = new Map(kinds);
  const entries = source.objects.flatMap((rendered, index) => {
    const kind = byType.get(typeOf(rendered));
    if (!kind) return [];
    const namespace = kind.resource.namespaced ? (rendered.namespace ?? cluster.namespace) : '';
    const ref: ObjectRef = { apiVersion: rendered.apiVersion, kind: rendered.kind, namespace, name: rendered.name };
    const key = rendered.generated ? String(index) : `${rendered.hook} ${keyOf(ref)}`;
    return [{ key, object: { ...ref, ...kind, rendered, live: undefined } }];
  });
  return groupBy(entries, ({ key }) => key).map((group) => ({
    ...(group.at(-1) ?? group[0]).object,
    copies: group.map(({ object }) => object.rendered),
  }));
}

async function resolveKind(
  cluster: Cluster,
  source: Objects,
  members: [Rendered, ...Rendered[]],
): Promise<{ resource: Resource; served: boolean }> {
  const [{ apiVersion, kind, name }] = members;
  const found = await cluster.discovery.find(apiVersion, kind);
  if (found) return { resource: found, served: true };

  const other = await cluster.discovery.findInAnyVersion(apiVersion, kind);
  const coming =
    definitionOf(source.objects, apiVersion, kind) ?? definitionOf((await source.crds?.()) ?? [], apiVersion, kind);
  // The chart may bring a new version of a kind whose objects already exist.
  if (coming) return { resource: other ?? { apiVersion, ...coming }, served: other !== undefined };
  // A hook may run long after the install, or never.
  const resource = { apiVersion, plural: '', namespaced: true };
  const isIgnored = (object: Rendered) =>
    source.ignores?.({ ...object, namespace: object.namespace ?? cluster.namespace, resource });
  if (members.every((object) => object.hook || isIgnored(object))) return { resource, served: false };
  throw new KindNotServed(
    `the cluster ${cluster.ref.server} does not serve kind ${kind} in ${apiVersion}, which "${name}" needs`,
    other
      ? `It serves ${kind} in ${other.apiVersion}: change the apiVersion.`
      : 'Install its CRD first, or correct the kind and apiVersion.',
  );
}
