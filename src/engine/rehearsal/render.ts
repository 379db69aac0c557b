import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ChartRequest } from '../../helm/chart-request.js';
import { Helm } from '../../helm/program.js';
import { renderChart } from '../../helm/render.js';
import { collectionPath } from '../../kube/objects.js';
import type { Rendered } from '../../manifests/objects.js';
import { asList, asText, dig, type JsonMap, toJson } from '../../model/json.js';
import { isSecret, keyOf, type Located } from '../../model/kubernetes.js';
import type { ObjectRef } from '../../model/report.js';
import type { Snapshot } from '../../plan/rehearsal/judge.js';
import type { StandIns } from '../../plan/rehearsal/stand-ins.js';
import { type Overlay, type Read, withLookupProxy } from '../../sandbox/lookup-proxy.js';
import { scratchFolder } from '../../system/scratch.js';
import type { TargetRelease } from '../cluster.js';

export interface SourceRender {
  objects: Rendered[];
  lookups: ObjectRef[];
}

/**
 * The chart as the source cluster would have it rendered: with its API versions and its real Secrets, so that
 * checksums come out right. Only this render's stand-ins go to the scratch cluster, never the values.
 */
export async function renderAtSource(
  { cluster, release }: TargetRelease,
  request: ChartRequest,
  overlay?: Overlay,
): Promise<SourceRender> {
  const folder = scratchFolder(cluster.context);
  const kubeconfig = join(folder, 'kubeconfig');
  const { result, reads } = await withLookupProxy(cluster.client, overlay, (server) => {
    const name = 'source';
    const config = { clusters: [{ name, cluster: { server } }], contexts: [{ name, context: { cluster: name } }] };
    writeFileSync(kubeconfig, toJson({ apiVersion: 'v1', kind: 'Config', ...config }), { mode: 0o600 });
    const helm = new Helm(cluster.context, { kubeconfig, context: name, namespace: release.namespace });
    // Helm is handed no manifest to validate, and the schema does not come as JSON.
    const args = request.args.add({ name: 'disable-openapi-validation', value: undefined });
    return renderChart(helm, { ...request, args }, { KUBECACHEDIR: folder });
  });
  return { objects: result.objects, lookups: reads.flatMap(lookupsIn) };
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
  snapshot: Snapshot,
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
