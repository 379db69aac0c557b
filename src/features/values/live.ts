/** The live objects that a chart's objects could stand for. A kind is listed when a render first has it. */

import type { TargetRelease } from '../../helm/cluster.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { listObjects } from '../../kube/list.js';
import { readObject } from '../../kube/objects.js';
import { APP_KINDS } from '../../objects/apps/members.js';
import { referencesOf } from '../../objects/apps/references.js';
import type { Located, Whole } from '../../objects/kubernetes.js';
import { isCrd, isCustomResource, keyOf } from '../../objects/kubernetes.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import type { ObjectRef } from '../../objects/refs.js';
import { isRollingWorkload } from '../../objects/workloads/workloads.js';
import { memoized } from '../../system/async.js';
import type { Finding } from '../../util/findings.js';
import { warning } from '../../util/findings.js';
import { toJson } from '../../util/json.js';
import { some } from '../../util/text.js';
import type { LiveCopy } from './plan/objects.js';
import { liveCopy } from './plan/objects.js';

export class LiveObjects {
  readonly byKey = new Map<string, LiveCopy>();
  private readonly forbidden = new Set<string>();

  constructor(private readonly target: TargetRelease) {}

  /** Reads the kinds that an app usually has, since a switch may turn any of them on. */
  async readUsualKinds(): Promise<void> {
    const kinds = [...APP_KINDS, ...MONITORS];
    await Promise.all(
      kinds.map(({ apiVersion, kind }) => this.readKind(apiVersion, kind, this.target.release.namespace)),
    );
  }

  /** Gives a rendered object's namespace, and reads what it could stand for. A probe's names are not worth a request. */
  async locate({ apiVersion, kind, name, namespace: own }: Rendered, isProbe: boolean): Promise<ObjectRef> {
    const { cluster, release } = this.target;
    const resource = await cluster.discovery
      .find(apiVersion, kind)
      .catch((error: unknown) => (isProbe ? undefined : Promise.reject(error)));
    const ref = { apiVersion, kind, name, namespace: resource?.namespaced === false ? '' : (own ?? release.namespace) };
    if (!resource || (isProbe && own !== undefined && own !== release.namespace)) return ref;
    const isListed = !isCrd(ref) && (await this.readKind(apiVersion, kind, ref.namespace));
    if (!isListed && !isProbe) await this.readOne(toJson({ ...ref, resource }));
    return ref;
  }

  get findings(): Finding[] {
    const kinds = some([...this.forbidden].sort(), 8);
    return kinds
      ? [
          warning(
            'unchecked',
            `may not list ${kinds}, so of those only the objects that have the chart's names are compared`,
            { kinds: [...this.forbidden] },
          ),
        ]
      : [];
  }

  private async readKind(apiVersion: string, kind: string, namespace: string): Promise<boolean> {
    const resource = await this.target.cluster.discovery.find(apiVersion, kind);
    return resource
      ? this.list(toJson({ apiVersion, kind, resource, name: '', namespace: resource.namespaced ? namespace : '' }))
      : true;
  }

  private readonly list = memoized(async (id): Promise<boolean> => {
    const type: Located = JSON.parse(id);
    // Helm's own records are large, and no chart renders one.
    const labelSelector = ['Secret', 'ConfigMap'].includes(type.kind) ? 'owner!=helm' : undefined;
    const options = { namespace: type.namespace, depth: 'whole', limit: PAGE, labelSelector } as const;
    const found = await listObjects(this.target.cluster.client, type.resource, options).catch(unlessForbidden);
    if (!found) this.forbidden.add(type.kind);
    for (const live of found ?? []) await this.add({ ...type, name: live.metadata.name, live });
    return found !== undefined;
  });

  private readonly readOne = memoized(async (id) => {
    const object: Located = JSON.parse(id);
    const live = await readObject(this.target.cluster.client, object, 'whole');
    if (live) await this.add({ ...object, live });
  });

  private async add(object: Whole): Promise<void> {
    const { cluster, release } = this.target;
    if (object.live.metadata.deletionTimestamp || this.byKey.has(keyOf(object))) return;
    const mayScale =
      isRollingWorkload(object) && (await this.readKind('autoscaling/v2', 'HorizontalPodAutoscaler', object.namespace));
    const scales = (other: LiveCopy) =>
      other.kind === 'HorizontalPodAutoscaler' &&
      referencesOf(other, other.live).some((ref) => keyOf(ref) === keyOf(object));
    const schema = isCustomResource(object) ? await cluster.openApi.schemaOf(object) : undefined;
    this.byKey.set(keyOf(object), liveCopy(object, release, mayScale && [...this.byKey.values()].some(scales), schema));
  }
}

const PAGE = 500;
const MONITORS = ['ServiceMonitor', 'PodMonitor'].map((kind) => ({ apiVersion: 'monitoring.coreos.com/v1', kind }));
