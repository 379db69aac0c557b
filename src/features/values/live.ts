/** The live objects that a chart's objects could stand for. A kind is listed when a render first has it. */

import type { TargetRelease } from '../../helm/cluster.js';
import { Reader } from '../../kube/reader.js';
import { APP_KINDS } from '../../objects/apps/members.js';
import { referencesOf } from '../../objects/apps/references.js';
import { isCrd, isCustomResource, keyOf, type Whole } from '../../objects/kubernetes.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import type { ObjectRef } from '../../objects/refs.js';
import { isRollingWorkload } from '../../objects/workloads/workloads.js';
import { type Finding, warning } from '../../util/findings.js';
import { some } from '../../util/text.js';
import { type LiveCopy, liveCopy } from './plan/objects.js';

export class LiveObjects {
  readonly byKey = new Map<string, LiveCopy>();
  private readonly forbidden = new Set<string>();

  private readonly reader: Reader;

  constructor(private readonly target: TargetRelease) {
    this.reader = new Reader(target.cluster);
  }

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
    const live = !isListed && !isProbe && (await this.reader.object({ ...ref, resource }, 'whole'));
    if (live) await this.add({ ...ref, resource, live });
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
    // Helm's own records are large, and no chart renders one.
    const labelSelector = ['Secret', 'ConfigMap'].includes(kind) ? 'owner!=helm' : undefined;
    const found = await this.reader.list(
      apiVersion,
      kind,
      resource?.namespaced ? namespace : '',
      'whole',
      labelSelector,
    );
    if (!found) this.forbidden.add(kind);
    for (const object of found ?? []) await this.add(object);
    return found !== undefined;
  }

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

const MONITORS = ['ServiceMonitor', 'PodMonitor'].map((kind) => ({ apiVersion: 'monitoring.coreos.com/v1', kind }));
