import { cpSync, existsSync, readdirSync, renameSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { isFolder } from '../../system/files.js';
import { scratchFolder } from '../../system/scratch.js';
import { Failure } from '../../util/errors.js';
import type { HelmArguments } from '../arguments.js';
import { type Flag, flag, flagWords } from '../pflag.js';
import type { Helm } from '../program.js';
import { renderError } from './render-error.js';

const chartOf = ({ positionals }: HelmArguments) => positionals[2]?.trim() ?? '';

/** Whether Helm takes the CHART of `args` for a path. Helm 3 prefers a path even to --repo. */
export async function isLocalChart(helm: Helm, args: HelmArguments): Promise<boolean> {
  const chart = chartOf(args);
  const isPath = existsSync(chart) || isAbsolute(chart) || chart.startsWith('.');
  return isPath && (!args.value('repo') || (await helm.version()).major < 4);
}

/**
 * Fetches the remote CHART of `args`, checks it under --verify, and gives the archive. `helm show` finds a chart by the
 * very code of `helm install`, and leaves it in its cache. `helm pull` has other rules: it sends a password to any host.
 */
export async function fetchChart(helm: Helm, args: HelmArguments): Promise<string> {
  const cache = scratchFolder(helm.context);
  const usual =
    args.value('repository-cache') ?? (await helm.run(['env', 'HELM_REPOSITORY_CACHE'])).stdout.toString().trim();
  // The indexes of the added repositories say where a chart is, and whose credentials go with it.
  const indexes = (isFolder(usual) ? readdirSync(usual) : []).filter((name) => name.endsWith('-index.yaml'));
  for (const name of indexes) cpSync(join(usual, name), join(cache, name));
  await locate(helm, args.omit('repository-cache'), { HELM_REPOSITORY_CACHE: cache, HELM_CONTENT_CACHE: cache });

  const fetched = readdirSync(cache, { recursive: true, encoding: 'utf8' }).find(
    (path) => !indexes.includes(path) && !path.endsWith('.prov') && !isFolder(join(cache, path)),
  );
  if (!fetched) throw new Failure('Helm found the chart, but kept no copy of it', 'Report this with `helm version`.');
  const archive = join(cache, 'chart.tgz');
  renameSync(join(cache, fetched), archive);
  return archive;
}

/** The CHART of `args` as an archive, wherever it is. Packing a folder applies its .helmignore. */
export async function chartArchive(helm: Helm, args: HelmArguments): Promise<string> {
  if (!(await isLocalChart(helm, args))) return fetchChart(helm, args);
  const chart = chartOf(args);
  // Helm has its own words for a path that is missing, or not signed.
  if (args.isOn('verify') || !existsSync(chart)) await locate(helm, args);
  if (!isFolder(chart)) return chart;

  const folder = scratchFolder(helm.context);
  const pack = (flags: Flag[]) => run(helm, args, ['package'], [...flags, flag('destination', folder)]);
  // An install updates the dependencies only if some are missing.
  await pack([]).catch((error: unknown) =>
    args.isOn('dependency-update') ? pack(args.withRole('dependencies')) : Promise.reject(error),
  );
  return join(folder, readdirSync(folder)[0] ?? '');
}

function locate(helm: Helm, args: HelmArguments, env: NodeJS.ProcessEnv = {}): Promise<void> {
  return run(helm, args, ['show', 'chart'], args.withRole('locates'), env);
}

async function run(helm: Helm, args: HelmArguments, words: string[], flags: Flag[], env = {}): Promise<void> {
  const argv = [...words, ...flagWords(flags), '--', chartOf(args)];
  const { code, stderr } = await helm.run(argv, { env, signal: helm.context.interrupt.stopping });
  if (code !== 0) throw renderError(stderr, [args.value('password')]);
}
