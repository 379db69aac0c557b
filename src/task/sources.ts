/** Turns the shared options into Helm's command line and into the objects of a run. */

import { HelmArguments, parseHelmArguments } from '../helm/arguments.js';
import type { Source } from '../helm/charts/chart-source.js';
import { loadSource } from '../helm/charts/source.js';
import { type Cluster, type TargetRelease, targetRelease } from '../helm/cluster.js';
import { flagsWith } from '../helm/flags.js';
import { asHelmSees } from '../helm/history-trouble.js';
import { flag } from '../helm/pflag.js';
import { UsageError } from '../util/errors.js';
import type { ChartOptions, SourceOptions } from './options.js';

/** The command line of `helm VERB` for these options. */
export function helmArgumentsOf(
  verb: string,
  { release, chart, values, helmArgs = [], dryRun }: ChartOptions & { release: string; dryRun?: boolean | undefined },
): HelmArguments {
  const given = parseHelmArguments([verb, ...helmArgs]);
  const stray = given.positionals[1] ?? given.withRole('connects')[0]?.name;
  if (stray !== undefined)
    throw new UsageError(
      `helmArgs cannot hold "${stray}"`,
      'The release, the chart and the cluster have options of their own.',
    );
  const added = [
    ...(values ? [flag('values', '-')] : []),
    ...(dryRun && !given.dryRun ? [flag('dry-run', 'server')] : []),
  ];
  return new HelmArguments([verb, release, ...(chart === undefined ? [] : [chart])], [...given.flags, ...added]);
}

export async function openSource(
  cluster: Cluster,
  options: SourceOptions,
  target = targetRelease(cluster, options.release),
): Promise<{ target: TargetRelease; source: Source }> {
  const { chart, manifests, files, objects, recursive = false } = options;
  const given = Object.entries({ chart, manifests, files, objects }).filter(([, value]) => value !== undefined);
  if (given.length > 1)
    throw new UsageError(
      `only one of ${given.map(([name]) => name).join(' and ')} can be given`,
      'Values files go with a chart, in helmArgs or after -f.',
    );
  const chartFlags = helmArgumentsOf('upgrade', options).omit(...flagsWith('method'), 'dry-run').flags;
  const source = await loadSource(target, {
    chart,
    text: manifests,
    files: files ?? [],
    objects,
    recursive,
    chartFlags,
  });
  if (source.origin === 'manifests') return { target, source };
  // A stored object of a restored copy may name the original's namespace.
  const latest = source.origin === 'chart' ? undefined : (await target.history())?.latest;
  const ownObjects = latest?.restoredFrom
    ? source.objects.map((object) => ({ ...object, namespace: latest.namespaceOf(object) }))
    : source.objects;
  return { target: await asHelmSees(target), source: { ...source, objects: ownObjects } };
}
