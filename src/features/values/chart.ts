/** The chart, fetched once and unpacked, with real Helm as its renderer. */

import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import { HelmArguments } from '../../helm/arguments.js';
import { chartRequest } from '../../helm/charts/chart-request.js';
import { chartArchive } from '../../helm/charts/fetch-chart.js';
import { renderError } from '../../helm/charts/render-error.js';
import { historyIfReadable, type TargetRelease } from '../../helm/cluster.js';
import { dryRunOptions } from '../../helm/dry-run.js';
import type { Helm } from '../../helm/program.js';
import { type Transform, userPostRenderer } from '../../helm/user-renderer.js';
import { listableKinds } from '../../kube/inventory.js';
import { quote } from '../../objects/manifests/edit.js';
import { causeOf, isFolder } from '../../system/files.js';
import { scratchFolder } from '../../system/scratch.js';
import { unique } from '../../util/collections.js';
import { UsageError } from '../../util/errors.js';
import { asMap, type JsonMap, tryParseJson } from '../../util/json.js';
import { withoutPassword } from '../../util/text.js';
import type { RenderFailure } from './plan/blame.js';
import { withoutCrdSchemas } from './plan/slim.js';
import { ChartSources } from './plan/sources.js';

/** A template of ours, which prints the values that the others see: with the defaults, the globals and the subcharts'. */
const ECHO = 'templates/kubectl-adopt-values.yaml';
const ECHO_TEXT = 'apiVersion: v1\nkind: Values\nmetadata:\n  name: values\n# values: {{ toJson .Values | b64enc }}\n';
const ECHOED = /^---\n# Source: \S+\/kubectl-adopt-values\.yaml\n(?:.*\n){4}# values: (\S*)\n?/m;

const RENDER_LIMIT_MS = 20_000;

export interface Printed {
  manifests: string;
  seenValues(): JsonMap;
}

/** `checked` has the chart's schemas. `unchecked` lacks them, since they would reject a marker. */
export type Copy = 'checked' | 'unchecked';

export class LocalChart {
  renders = 0;

  private constructor(
    private readonly target: TargetRelease,
    private readonly folder: string,
    private readonly flags: string[],
    private readonly postRender: Transform | undefined,
    readonly sources: ChartSources,
  ) {}

  static async open(target: TargetRelease, args: HelmArguments): Promise<LocalChart> {
    const { cluster } = target;
    const folder = scratchFolder(cluster.context);
    const [flags, postRender] = await Promise.all([
      capabilitiesOf(target),
      userPostRenderer(cluster.helm, args),
      unpackChart(cluster.helm, args, folder),
    ]);
    const paths = readdirSync(join(folder, 'original'), { recursive: true, encoding: 'utf8' }).map((path) =>
      path.replaceAll(sep, '/'),
    );
    const read = paths.filter(
      (path) =>
        /(?:^|\/)(?:Chart\.yaml|values\.schema\.json|templates\/.*\.\w+)$/.test(path) &&
        !isFolder(join(folder, 'original', path)),
    );
    const files = new Map(read.map((path) => [path, readFileSync(join(folder, 'original', path), 'utf8')]));
    const slimmed = [...files].flatMap(([path, text]): [string, string][] => {
      const slim = withoutCrdSchemas(text);
      return slim === text ? [] : [[path, slim]];
    });
    const sources = new ChartSources(new Map([...files, ...slimmed]));
    for (const copy of ['checked', 'unchecked']) {
      const isChecked = copy === 'checked' && !args.isOn('skip-schema-validation');
      cpSync(join(folder, 'original'), join(folder, copy), {
        recursive: true,
        filter: (path) => isChecked || basename(path) !== 'values.schema.json',
      });
      for (const [path, text] of slimmed) writeFileSync(join(folder, copy, path), text);
      addEcho(join(folder, copy));
    }
    return new LocalChart(target, folder, flags, postRender, sources);
  }

  /** The chart as it came. */
  get path(): string {
    return join(this.folder, 'original');
  }

  /** The values that `-f` and `--set` give, merged by Helm under a chart that has none of its own. */
  async givenValues(args: HelmArguments): Promise<JsonMap> {
    const { helm } = this.target.cluster;
    const flags = args.withRole('values');
    if (flags.length === 0) return {};
    const empty = join(this.folder, 'empty');
    addEcho(empty);
    writeFileSync(join(empty, 'Chart.yaml'), 'apiVersion: v2\nname: empty\nversion: 0.1.0\n');
    const request = await chartRequest(helm, new HelmArguments(['template', 'empty', empty], flags));
    const { code, stdout, stderr } = await helm.run(request.args.toArgv(), dryRunOptions(helm, request.values, {}));
    if (code !== 0) throw renderError(stderr, []);
    return printed(stdout.toString()).seenValues();
  }

  /** The values go through a pipe, so that none of them reaches the disk. */
  async render(values: JsonMap, copy: Copy): Promise<Printed | RenderFailure> {
    const { cluster, release } = this.target;
    const { helm, context } = cluster;
    this.renders++;
    const words = ['template', '--no-hooks', '--values=-', `--namespace=${release.namespace}`, ...this.flags];
    const { code, stdout, stderr } = await helm.run(
      [...words, ...(copy === 'unchecked' ? ['--debug'] : []), '--', release.name, join(this.folder, copy)],
      {
        input: Buffer.from(quote(values)),
        // Helm lives for a moment, and a third of that would go to collecting garbage.
        env: { GOGC: 'off', GOMEMLIMIT: '512MiB', HELM_DEBUG: 'false' },
        signal: context.interrupt.stopping,
        timeout: RENDER_LIMIT_MS,
        killSignal: 'SIGKILL',
      },
    );
    if (code !== 0) return { error: stderr.slice(Math.max(0, stderr.search(/^Error: /m))), output: stdout.toString() };
    const result = printed(stdout.toString());
    return this.postRender
      ? { ...result, manifests: (await this.postRender(Buffer.from(result.manifests))).toString() }
      : result;
  }
}

function addEcho(chart: string): void {
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, ECHO), ECHO_TEXT);
}

function printed(text: string): Printed {
  const [echo = '', encoded = ''] = ECHOED.exec(text) ?? [];
  return {
    manifests: text.replace(echo, ''),
    seenValues: () => asMap(tryParseJson(Buffer.from(encoded, 'base64').toString())),
  };
}

/** What a deploy would learn from the cluster, as flags of `helm template`. */
async function capabilitiesOf(target: TargetRelease): Promise<string[]> {
  const { cluster } = target;
  const [version, { kinds }, history] = await Promise.all([
    cluster.client.request({ method: 'GET', path: '/version', doing: 'ask the server its version' }),
    listableKinds(cluster),
    historyIfReadable(target),
  ]);
  const apis = unique(kinds.flatMap(({ kind, resource: { apiVersion } }) => [apiVersion, `${apiVersion}/${kind}`]));
  return [`--kube-version=${version.gitVersion}`, `--api-versions=${apis}`, ...(history ? ['--is-upgrade'] : [])];
}

async function unpackChart(helm: Helm, args: HelmArguments, folder: string): Promise<void> {
  const chart = args.positionals[2] ?? '';
  const archive = await chartArchive(helm, args);
  await unpack(archive, join(folder, 'original')).catch((error: unknown) => {
    throw new UsageError(
      `${withoutPassword(chart)} is not a chart: ${causeOf(error)}`,
      'Name a chart folder, an archive, repo/name or an OCI reference.',
    );
  });
}

/** Packed subcharts are unpacked too. As in Helm, an archive gives only plain files. */
async function unpack(file: string, cwd: string): Promise<void> {
  const { extract } = await import('tar');
  mkdirSync(cwd, { recursive: true });
  await extract({
    file,
    cwd,
    strip: 1,
    preserveOwner: false,
    filter: (_, entry) => 'type' in entry && entry.type === 'File',
  });
  statSync(join(cwd, 'Chart.yaml'));
  const packed = readdirSync(cwd, { recursive: true, encoding: 'utf8' }).filter((path) =>
    /^(?:charts.[^/\\]+.)*charts.[^/\\]+\.tgz$/.test(path),
  );
  for (const path of packed) {
    await unpack(join(cwd, path), join(cwd, path.slice(0, -'.tgz'.length)));
    rmSync(join(cwd, path));
  }
}
