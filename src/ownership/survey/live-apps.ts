/** The apps of a namespace or of a cluster, with the owner of each of their objects. */

import type { Cluster } from '../../helm/cluster.js';
import { type Unreadable, unreadable } from '../../kube/inventory.js';
import { listPages } from '../../kube/list.js';
import { ITEMS_PER_READ, readMany } from '../../kube/read-many.js';
import { type Group, groupIntoApps } from '../../objects/apps/groups.js';
import { unusedAmong } from '../../objects/apps/unused.js';
import {
  isCrd,
  keyOf,
  type LiveObject,
  type Located,
  locatedOf,
  type PartialObject,
  qualifiedName,
  type Whole,
} from '../../objects/kubernetes.js';
import type { Release } from '../../objects/refs.js';
import { crdSpec } from '../../objects/typed.js';
import { mapLimited } from '../../system/async.js';
import { groupBy } from '../../util/collections.js';
import { decideOwnership, inReadingOrder, type Ownership } from './ownership.js';
import { type OwnershipScan, summariseAll } from './scan-ownership.js';

export type Candidate = Ownership & { object: Located };

export interface Member extends Whole {
  ownership: Candidate;
  release: Release | undefined;
  /** `live` is the whole object, and not only what links it to others. */
  isWhole: boolean;
}

export interface LiveApps {
  groups: Group<Member>[];
  /** Also those beyond the namespace that are in no group. */
  members: Member[];
  unused: Map<Member, string>;
  unreadable: Unreadable[];
  /** The kinds that could not be read beyond the namespace. */
  unreadableBeyond: Unreadable[];
}

/** These kinds can be large, and their bodies refer to nothing. */
const LEAVES = ['ConfigMap', 'Secret', 'Role', 'ClusterRole'];
/** From beyond a namespace, these kinds can serve an app in it. */
const SERVES_FROM_BEYOND =
  /^(?:(?:Cluster)?Role(?:Binding)?|PersistentVolume|APIService|CustomResourceDefinition|(?:Mutating|Validating)WebhookConfiguration|(?:Storage|Priority|Runtime|Ingress)Class)$/;
const PAGE = 250;

export async function readLiveApps(
  cluster: Cluster,
  scan: OwnershipScan,
  namespace: string | undefined,
): Promise<LiveApps> {
  cluster.context.progress('Reading what refers to what');
  const within = scan.ownerships.filter((ownership): ownership is Candidate => ownership.state !== 'missing');
  const beyond =
    namespace === undefined ? { found: [], unreadable: [] } : await ownershipsBeyond(cluster, namespace, within);
  const failures: Unreadable[] = [];
  const kinds = groupBy([...within, ...beyond.found], ({ object }) => `${object.apiVersion} ${object.kind}`);
  const read = await mapLimited(kinds, cluster.client.concurrency, (same) =>
    readKind(cluster, same).catch((error: unknown) => {
      const [{ object }] = same;
      failures.push(unreadable(cluster, error, object.apiVersion, object.kind, namespace));
      return [];
    }),
  );
  const members = inReadingOrder(read.flat().map((object) => ({ object }))).map(({ object }) => object);
  const all = [...scan.unreadable, ...failures];
  const hidesPods = all.some(({ apiVersion }) => /^(?:apps|batch)\//.test(apiVersion));
  const unused = unusedAmong(members, !hidesPods);
  for (const member of unused.keys()) if (member.ownership.state !== 'unmanaged') unused.delete(member);
  return {
    groups: groupIntoApps(members, unused, namespace),
    members,
    unused,
    unreadable: all,
    unreadableBeyond: beyond.unreadable,
  };
}

/** The releases of other namespaces are not read, so an object that bears their marks counts as theirs. */
async function ownershipsBeyond(cluster: Cluster, namespace: string, within: Candidate[]) {
  const known = new Set(within.map(({ object }) => keyOf(object)));
  const plurals = new Set(within.map(({ object }) => qualifiedName(object.resource)));
  const { objects, unreadable: failures } = await summariseAll(cluster, {
    only: ({ kind }) => SERVES_FROM_BEYOND.test(kind),
  });
  const found = objects
    .filter(
      (object) =>
        object.namespace !== namespace && !known.has(keyOf(object)) && (!isCrd(object) || plurals.has(object.name)),
    )
    .map((object): Candidate => ({ ...decideOwnership(object, [], () => 'unknown'), object }));
  return { found, unreadable: failures.filter(({ kind }) => kind !== undefined) };
}

async function readKind({ client }: Cluster, all: [Candidate, ...Candidate[]]): Promise<Member[]> {
  const wanted = all.filter(({ state }) => state !== 'generated');
  const [first] = wanted;
  if (!first) return [];
  const { kind, resource, namespace } = first.object;
  const depth = LEAVES.includes(kind) ? 'metadata' : 'whole';
  const memberOf = (ownership: Candidate, { ...live }: PartialObject): Member => ({
    ...locatedOf(ownership.object),
    live: isCrd(first.object) ? withoutSchemas(live) : live,
    isWhole: depth === 'whole' && !isCrd(first.object),
    ownership,
    release: ownership.state === 'helm' ? ownership.releases[0] : undefined,
  });

  if (isCrd(first.object) || wanted.length * ITEMS_PER_READ < all.length) {
    const found = await readMany(
      client,
      wanted.map((ownership) => ({ ...locatedOf(ownership.object), ownership })),
      depth,
    );
    return [...found].map(([{ ownership }, live]) => memberOf(ownership, live));
  }
  const byKey = new Map(wanted.map((ownership) => [keyOf(ownership.object), ownership]));
  const where = namespace && wanted.every(({ object }) => object.namespace === namespace) ? namespace : undefined;
  const members: Member[] = [];
  for await (const { items } of listPages(client, resource, { namespace: where, depth, limit: PAGE })) {
    for (const live of items) {
      const ownership = byKey.get(
        keyOf({ ...first.object, namespace: live.metadata.namespace ?? '', name: live.metadata.name }),
      );
      if (ownership) members.push(memberOf(ownership, live));
    }
  }
  return members;
}

/** A CRD's schema can take megabytes, and says nothing about apps. */
function withoutSchemas(crd: LiveObject): LiveObject {
  const { group, names } = crdSpec(crd);
  return { metadata: crd.metadata, spec: { group, names } };
}
