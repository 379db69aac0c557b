import { quote } from '../../objects/manifests/edit.js';
import { readFileBounded } from '../../system/files.js';
import { warning } from '../../util/findings.js';
import { asMap, type JsonMap } from '../../util/json.js';
import { withoutPassword } from '../../util/text.js';
import { HelmArguments } from '../arguments.js';
import { flagsWith } from '../flags.js';
import type { Flag } from '../pflag.js';
import { descriptorPath, type Helm, type HelmOptions } from '../program.js';
import { type Transform, userPostRenderer } from '../user-renderer.js';
import { fetchChart, isLocalChart } from './fetch-chart.js';
import { keepPlainValues, rewrittenText } from './plain-values.js';

/** An install or upgrade in a form that can be run more than once. */
export interface ChartRequest {
  /** Without the user's post-renderer, and with our copy of a remote chart. */
  args: HelmArguments;
  /** How the user names the chart. */
  cliArgs: string[];
  /** The values that came on stdin or another descriptor, for each run of Helm. */
  values: Pick<HelmOptions, 'input' | 'files' | 'env'>;
  /** The user's post-renderer, or else what restores the values that Helm stores when it has none. */
  postRender: Transform;
}

const DESCRIPTOR = /(?<=^|[,=])(?:-|\/dev\/stdin|\/(?:dev|proc\/self)\/fd\/\d+)(?=,|$)/g;

/** Values from stdin or from `<(...)` can be read once, and by us only. Each Helm gets copies. */
export async function chartRequest(helm: Helm, given: HelmArguments, piped?: Buffer): Promise<ChartRequest> {
  const { stdin, interrupt } = helm.context;
  const transform = await userPostRenderer(helm, given);
  const args = await withLocalChart(helm, given.omit(...flagsWith('post-renders')));
  const readsFiles = ({ name }: Flag) => name === 'values' || name === 'set-file';
  const sources = new Set(args.flags.filter(readsFiles).flatMap(({ value }) => value?.match(DESCRIPTOR) ?? []));
  const input = sources.delete('-') ? (piped ?? (await interrupt.race(stdin.read()))) : undefined;
  const paths = [...sources];
  const read = (path: string) => (path === '/dev/stdin' ? stdin.read() : readFileBounded(path));
  const files = await interrupt.race(Promise.all(paths.map(read)));
  const redirect = (source: string) => (source === '-' ? source : descriptorPath(paths.indexOf(source)));
  const flags = args.flags.map((flag) =>
    readsFiles(flag) ? { ...flag, value: flag.value?.replace(DESCRIPTOR, redirect) } : flag,
  );
  const request = { args: new HelmArguments(args.positionals, flags), values: { input, files } };
  const plain = keepPlainValues(helm, request, (objects) =>
    helm.context.warn(warning('rewritten', rewrittenText(objects), { objects })),
  );
  return { ...request, cliArgs: cliArgsOf(given), postRender: transform ?? plain };
}

/** A tag or an index may move, so a remote chart is fetched and verified once: what we check is what Helm deploys. */
async function withLocalChart(helm: Helm, args: HelmArguments): Promise<HelmArguments> {
  if (!args.positionals[2] || (await isLocalChart(helm, args))) return args;
  helm.context.progress('Fetching the chart');
  const archive = await fetchChart(helm, args);
  return new HelmArguments(args.positionals.with(2, archive), args.omit('repo', 'version', 'devel', 'verify').flags);
}

export function cliArgsOf({ positionals, flags }: HelmArguments): string[] {
  const shown = flags.filter(({ name }) => ['values', 'version', 'repo'].includes(name));
  return [positionals[2] ?? '', ...shown.flatMap(({ name, value }) => [`--${name}`, value ?? ''])].map(withoutPassword);
}

/** The same request for a Helm that sees only these revisions, which it keeps in memory. It still looks up live objects. */
export function withRevisions(request: ChartRequest, revisions: JsonMap[]): ChartRequest {
  const files = [...(request.values.files ?? []), Buffer.from(quote(revisions))];
  const env = { HELM_DRIVER: 'memory', HELM_MEMORY_DRIVER_DATA: descriptorPath(files.length - 1) };
  return { ...request, values: { ...request.values, files, env } };
}

/** What a render needs of a stored revision: its number, its status and its values. */
export function forRendering({ name, namespace, version, info, config, chart }: JsonMap): JsonMap {
  const { metadata, values } = asMap(chart);
  return { name, namespace, version, info, config, chart: { metadata, values } };
}
