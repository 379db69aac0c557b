import type { Resource } from '../kube/discovery.js';
import type { Depth, Located } from '../kube/objects.js';
import { readMany } from '../kube/read-many.js';
import { definitionOf } from '../manifests/crds.js';
import type { Rendered } from '../manifests/objects.js';
import { groupBy } from '../model/collections.js';
import { Failure } from '../model/errors.js';
import { keyOf, type LiveObject } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/report.js';
import { count } from '../model/text.js';
import { mapLimited } from '../system/async.js';
import { economise } from '../system/engine.js';
import type { Session } from './session.js';
import type { Source } from './source.js';

/** A rendered object, and what the cluster has under its name. */
export interface Observed extends Located {
  /** The last copy, which is the one that Helm leaves live. */
  rendered: Rendered;
  copies: Rendered[];
  /** False when the server does not have its kind yet. */
  served: boolean;
  live: LiveObject | undefined;
}

export type Present = Observed & { live: LiveObject };

export function isPresent<T extends Observed>(object: T): object is T & Present {
  return object.live !== undefined;
}

export function isSkipped({ rendered }: Observed): boolean {
  return rendered.hook || rendered.generated;
}

type Objects = Pick<Source, 'objects' | 'crds'>;

export async function observe(session: Session, source: Objects, depth: Depth): Promise<Observed[]> {
  await economise(source.objects.length);
  const located = await locate(session, source);
  session.progress(`Reading ${count(located.length, 'object')}`);
  const readable = located.filter(({ served, rendered }) => served && !rendered.generated);
  const live = await readMany(session.client, readable, depth, ({ rendered }) => rendered.document.text.length);
  return located.map((object) => ({ ...object, live: live.get(object) }));
}

/** One entry for each object, in render order, with its resource and its namespace. Nothing is read yet. */
export async function locate(session: Session, source: Objects): Promise<Observed[]> {
  session.progress('Discovering kinds');
  const typeOf = ({ apiVersion, kind }: Rendered) => `${apiVersion} ${kind}`;
  const kinds = await mapLimited(groupBy(source.objects, typeOf), session.client.concurrency, async (members) => {
    return [typeOf(members[0]), await resolveKind(session, source, members)] as const;
  });
  const byType = new Map(kinds);
  const entries = source.objects.flatMap((rendered, index) => {
    const kind = byType.get(typeOf(rendered));
    if (!kind) return [];
    const namespace = kind.resource.namespaced ? (rendered.namespace ?? session.release.namespace) : '';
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
  session: Session,
  source: Objects,
  members: [Rendered, ...Rendered[]],
): Promise<{ resource: Resource; served: boolean }> {
  const [{ apiVersion, kind, name }] = members;
  const found = await session.discovery.find(apiVersion, kind);
  if (found) return { resource: found, served: true };

  const other = await session.discovery.findInAnyVersion(apiVersion, kind);
  const coming =
    definitionOf(source.objects, apiVersion, kind) ?? definitionOf((await source.crds?.()) ?? [], apiVersion, kind);
  // The chart may bring a new version of a kind whose objects already exist.
  if (coming) return { resource: other ?? { apiVersion, ...coming }, served: other !== undefined };
  // A hook may run long after the install, or never.
  if (members.every(({ hook }) => hook))
    return { resource: { apiVersion, plural: '', namespaced: true }, served: false };
  throw new Failure(
    `the cluster ${session.cluster.server} does not serve kind ${kind} in ${apiVersion}, which "${name}" needs`,
    other
      ? `It serves ${kind} in ${other.apiVersion}: change the apiVersion.`
      : 'Install its CRD first, or correct the kind and apiVersion.',
  );
}

/** For objects named by an older manifest or a capture: one whose kind is gone from the cluster is gone too. */
export async function readFormer(
  session: Session,
  refs: ObjectRef[],
  depth: Depth,
): Promise<(ObjectRef & { live: LiveObject | undefined })[]> {
  const { discovery, client } = session;
  const located = await mapLimited(refs, client.concurrency, async (ref) => {
    const resource =
      (await discovery.find(ref.apiVersion, ref.kind)) ?? (await discovery.findInAnyVersion(ref.apiVersion, ref.kind));
    return { ...ref, namespace: resource?.namespaced === false ? '' : ref.namespace, resource };
  });
  const served = located.filter((object): object is Located => object.resource !== undefined);
  const live: Map<ObjectRef, LiveObject> = await readMany(client, served, depth);
  return located.map((object) => ({ ...object, live: live.get(object) }));
}
