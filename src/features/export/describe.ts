/** Reads the chosen objects whole, and what they refer to. */

import type { Cluster } from '../../helm/cluster.js';
import { type Unreadable, unreadable } from '../../kube/inventory.js';
import { listObjects } from '../../kube/list.js';
import { readFormer, readMany } from '../../kube/read-many.js';
import { missingReferences, type Reference } from '../../objects/apps/references.js';
import { manifestOf } from '../../objects/authored/manifest.js';
import { isGenerated } from '../../objects/generated.js';
import { groupOf, isCustomResource, keyOf, type Located, locatedOf, qualifiedName } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { autoscalerSpec, workloadSpec } from '../../objects/typed.js';
import type { Member } from '../../ownership/survey/live-apps.js';
import { inReadingOrder, type Ownership } from '../../ownership/survey/ownership.js';
import { mapLimited } from '../../system/async.js';
import { unique } from '../../util/collections.js';
import type { JsonMap } from '../../util/json.js';
import { type Caveat, caveatsOf, checkIntegers } from './plan/caveats.js';
import { checkComplete } from './source.js';

export interface Described extends Located {
  ownership: Ownership;
  manifest: JsonMap;
  caveats: Caveat[];
}

/** `live` is null when it cannot be read. */
export type CheckedReference = Reference & { live: boolean | null };

const AUTOSCALERS = { apiVersion: 'autoscaling/v2', plural: 'horizontalpodautoscalers', namespaced: true };

/** The objects of each chart. One that was deleted in the meantime is no longer among them. */
export async function describe(cluster: Cluster, charts: Member[][], failures: Unreadable[]): Promise<Described[][]> {
  const all = charts.flat();
  const read = await readMany(
    cluster.client,
    all.filter(({ isWhole }) => !isWhole),
    'whole',
  );
  const scalable = all.filter((object) => workloadSpec(read.get(object) ?? object.live).replicas !== undefined);
  const autoscaled = await autoscaledAmong(cluster, scalable, failures);
  return mapLimited(charts, 1, (members) => {
    const present = inReadingOrder(members.map((object) => ({ object }))).flatMap(({ object }) => {
      const live = object.isWhole ? object.live : read.get(object);
      return live ? [{ ...object, live }] : [];
    });
    return mapLimited(present, cluster.client.concurrency, async (object) => {
      const schema = crdOf(object) ? await cluster.openApi.schemaOf(object) : undefined;
      const exported = { ...object, schema, autoscaled: autoscaled.has(keyOf(object)) };
      const manifest = manifestOf(exported);
      checkIntegers(object, manifest);
      cluster.context.secrecy.learn(object, manifest);
      return {
        ...locatedOf(object),
        ownership: object.ownership,
        manifest,
        caveats: caveatsOf(exported, manifest),
      };
    });
  });
}

/** The keys of what the autoscalers in these objects' namespaces scale. */
async function autoscaledAmong(cluster: Cluster, objects: ObjectRef[], failures: Unreadable[]): Promise<Set<string>> {
  const namespaces = unique(objects.map((object) => object.namespace)).filter(Boolean);
  const keys = await mapLimited(namespaces, cluster.client.concurrency, async (namespace) => {
    const autoscalers = await listObjects(cluster.client, AUTOSCALERS, { namespace, depth: 'whole' }).catch(
      (error: unknown) => {
        const failure = unreadable(cluster, error, AUTOSCALERS.apiVersion, 'HorizontalPodAutoscaler', namespace);
        if (!failures.some(({ kind }) => kind === failure.kind)) failures.push(failure);
        checkComplete([failure]);
        return [];
      },
    );
    return autoscalers.map((autoscaler) => {
      const { apiVersion = 'apps/v1', kind = '', name = '' } = autoscalerSpec(autoscaler).scaleTargetRef ?? {};
      return keyOf({ apiVersion, kind, name, namespace });
    });
  });
  return new Set(keys.flat());
}

function crdOf(object: Located): string | undefined {
  const isServersOwn = /^api(?:registration|extensions)\.k8s\.io$/.test(groupOf(object.apiVersion));
  return isCustomResource(object) && !isServersOwn ? qualifiedName(object.resource) : undefined;
}

export function lackedBy(objects: Described[]): Reference[] {
  return missingReferences(objects, crdOf);
}

/** Whether each exists. What Kubernetes provides in every cluster or namespace is dropped: no chart lacks that. */
export async function lookUp(cluster: Cluster, references: Reference[]): Promise<CheckedReference[]> {
  const found = await mapLimited(references, cluster.client.concurrency, async (reference) => {
    const [read] = await readFormer(cluster, [reference], 'metadata').catch((error: unknown) => {
      unreadable(cluster, error, reference.apiVersion);
      return [];
    });
    const { name, kind } = reference;
    const metadata = read?.live?.metadata ?? { name, uid: '', resourceVersion: '' };
    const provided =
      kind !== 'Endpoints' && kind !== 'Secret' && !metadata.ownerReferences && isGenerated(reference, metadata);
    return provided ? [] : [{ ...reference, live: read ? read.live !== undefined : null }];
  });
  return found.flat();
}
