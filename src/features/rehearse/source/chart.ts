import type { HelmArguments } from '../../../helm/arguments.js';
import { type ChartRequest, chartRequest } from '../../../helm/charts/chart-request.js';
import { chartSource, type Source } from '../../../helm/charts/chart-source.js';
import type { Cluster } from '../../../helm/cluster.js';
import { flag } from '../../../helm/pflag.js';
import { collectionPath } from '../../../kube/objects.js';
import { isCrd, isSecret, keyOf, type Located } from '../../../objects/kubernetes.js';
import type { Rendered } from '../../../objects/manifests/objects.js';
import type { ObjectRef } from '../../../objects/refs.js';
import { asList, asText, dig, type JsonMap } from '../../../util/json.js';
import type { ClusterSnapshot } from '../plan/effects.js';
import { isTestHook } from '../plan/playable.js';
import type { StandIns } from '../plan/stand-ins.js';
import type { Overlay, Read } from './lookup-proxy.js';
import { ReadOnlyHelm } from './read-only-helm.js';

/**
 * The chart as the source cluster would have it rendered: with its API versions and its real Secrets, so that
 * checksums come out right. Only this render, with stand-ins, goes to the scratch cluster, and never the values.
 */
export class SourceChart {
  private constructor(
    private readonly cluster: Cluster,
    private readonly helm: ReadOnlyHelm,
    private readonly request: ChartRequest,
  ) {}

  static async open(cluster: Cluster, given: HelmArguments): Promise<SourceChart> {
    const { context, options, namespace, client } = cluster;
    const helm = new ReadOnlyHelm(context, { ...options, namespace }, client);
    return new SourceChart(
      { ...cluster, helm },
      helm,
      await chartRequest(helm, given.omit('install', 'dry-run').add(flag('install'))),
    );
  }

  get args(): HelmArguments {
    return this.request.args;
  }

  /** What the renders so far have looked up. */
  get lookups(): ObjectRef[] {
    return this.helm.reads.flatMap(lookupsIn);
  }

  /** Without the flags in `omitted`. */
  render(overlay?: Overlay, omitted: string[] = []): Promise<Source> {
    this.helm.overlay = overlay;
    // Helm is handed no manifest to validate, and the schema does not come as JSON.
    const args = this.args.omit(...omitted).add(flag('disable-openapi-validation'));
    return chartSource(this.cluster, { ...this.request, args });
  }
}

/** What a deploy applies of a render. */
export function appliedOf({ objects, skipsHooks }: Source): Rendered[] {
  return objects.filter((object) => !object.hook || !(skipsHooks || isTestHook(object)));
}

/** `helm show crds` lists those of disabled subcharts too. */
export async function enabledCrds(source: Source): Promise<Rendered[]> {
  const crds = (await source.crds?.()) ?? [];
  const enabled = crds.length > 0 ? await source.confirmCrds?.() : undefined;
  return crds.filter((object) => !isCrd(object) || (enabled?.has(object.name) ?? true));
}

/** A list of the whole cluster, such as of its nodes, is too much to copy. Helm's own lists have a selector. */
function lookupsIn({ url, reply }: Read): ObjectRef[] {
  const { apiVersion, kind } = reply;
  if (typeof apiVersion !== 'string' || typeof kind !== 'string') return [];
  const isList = Array.isArray(reply.items);
  if (isList && (url.searchParams.has('labelSelector') || !url.pathname.includes('/namespaces/'))) return [];
  return (isList ? asList(reply.items) : [reply]).flatMap((object) => {
    const name = asText(dig(object, 'metadata', 'name'));
    if (!name || dig(object, 'metadata', 'labels', 'owner') === 'helm') return [];
    const namespace = asText(dig(object, 'metadata', 'namespace')) ?? '';
    return { apiVersion, kind: isList ? kind.replace(/List$/, '') : kind, namespace, name };
  });
}

/** Shows Helm the source cluster as a deploy would have left it: with the scratch cluster's objects and this record. */
export function afterDeploy(
  rendered: Located[],
  snapshot: ClusterSnapshot,
  record: Located & { live: JsonMap },
  standIns: StandIns | undefined,
): Overlay {
  const byPath = new Map(
    rendered.map((object) => [`${collectionPath(object.resource, object.namespace)}/${object.name}`, object]),
  );
  return ({ pathname, searchParams }) => {
    if (pathname === collectionPath(record.resource, record.namespace) && searchParams.has('labelSelector'))
      return { apiVersion: 'v1', kind: `${record.kind}List`, items: [record.live] };
    const object = byPath.get(decodeURIComponent(pathname));
    if (!object) return undefined;
    const live = snapshot.get(keyOf(object))?.live;
    if (!live) return null;
    const typed = { ...live, apiVersion: object.resource.apiVersion, kind: object.kind };
    return standIns && isSecret(object) ? standIns.reveal(typed) : typed;
  };
}
