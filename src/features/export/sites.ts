/** The places that an export reads. */

import type { Cluster } from '../../helm/cluster.js';
import { connect } from '../../helm/cluster.js';
import { readFormer } from '../../kube/read-many.js';
import { UsageError } from '../../util/errors.js';
import type { ExportRequest } from './options.js';
import { parseEnvironment } from './options.js';
import { leaving } from './plan/selection.js';
import type { ExportSource } from './source.js';
import type { EarlierChart, Site } from './update/earlier.js';
import type { ExportRecord } from './update/record.js';

/** An update reads the place that the first export read, unless it is given another way to its cluster. */
export function sitesOf(given: Cluster, request: ExportRequest, record: ExportRecord | undefined): [Site, ...Site[]] {
  const { options } = given;
  const site = (name: string, namespace: string, context: string | null | undefined): Site => ({
    name,
    namespace,
    cluster: connect({ ...options, namespace, ...(context && { context }) }, given.context),
  });
  const [first, ...others] = (request.environments ?? [])
    .map(parseEnvironment)
    .map(({ name, namespace, context }) => site(name, namespace, context));
  if (first) return [first, ...others];
  if (!record) return [{ name: '', namespace: given.namespace, cluster: given }];
  if (!request.allNamespaces && (options.namespace ?? record.namespace) !== record.namespace)
    throw new UsageError(
      `${request.to} was exported from the namespace "${record.namespace}", and not from "${options.namespace}"`,
      `Pass -n ${record.namespace}, or export to a new folder.`,
    );
  return [site('', record.namespace, (options.context ?? options.server) ? undefined : record.context)];
}

/** Environments in one cluster may have an object in common, such as a CRD. Only one release can own it. */
export function withoutShared(sources: ExportSource[], sites: Site[], { split }: ExportRequest): ExportSource[] {
  const takers = new Map<string, string>();
  return sources.map((source, index) => {
    const selections = source.selections.map((selection) =>
      leaving(selection, ({ live }) => {
        const takenBy = takers.get(live.metadata.uid);
        return split && takenBy ? { takenBy } : undefined;
      }),
    );
    for (const { live } of selections.flatMap(({ chosen }) => chosen))
      takers.set(live.metadata.uid, sites[index]?.name ?? '');
    return { ...source, selections };
  });
}

/** With no record of where a chart came from, a wrong -n or context would add another app's objects to it. */
export async function checkPlace(
  { to: path, allNamespaces }: ExportRequest,
  charts: EarlierChart[],
  sites: Site[],
): Promise<void> {
  for (const [index, { cluster, namespace }] of sites.entries()) {
    const objects = charts
      .flatMap(({ renders }) => renders[index] ?? [])
      .filter((one) => allNamespaces || one.namespace === namespace);
    const read = await readFormer(cluster, objects, 'metadata');
    if (read.some(({ live }) => live)) continue;
    throw new UsageError(
      `no object of ${path} is live in the namespace "${namespace}" on ${cluster.ref.server}`,
      'Give --update the namespace, the context and the other flags of the first export.',
    );
  }
}

/** With --server, the context's name leads to another cluster. */
export function contextOf({ options, ref }: Cluster): string | null {
  return options.server ? null : ref.context;
}
