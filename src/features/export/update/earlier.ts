/** Reads the folder of an earlier export, as its user has it now. */

import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { renderError } from '../../../helm/charts/render-error.js';
import type { Cluster } from '../../../helm/cluster.js';
import { keyOf, refOf, someNames } from '../../../objects/kubernetes.js';
import { decode } from '../../../objects/manifests/decode.js';
import { readObjects } from '../../../objects/manifests/objects.js';
import type { ObjectRef } from '../../../objects/refs.js';
import { mapLimited } from '../../../system/async.js';
import { causeOf, isFolder } from '../../../system/files.js';
import { scratchFolder } from '../../../system/scratch.js';
import { Failure, UsageError } from '../../../util/errors.js';
import type { JsonMap } from '../../../util/json.js';
import { asList, asMap, asText, dig } from '../../../util/json.js';
import type { FileToWrite } from '../folder.js';
import { writeFiles } from '../folder.js';
import { DESCRIPTION } from '../plan/chart.js';
import type { SplitRelease } from '../plan/helmfile.js';
import { HELMFILE } from '../plan/helmfile.js';
import type { ChartFile } from '../plan/items.js';
import { chartNameFor } from '../plan/names.js';
import { valuesFileOf } from '../plan/values-files.js';
import type { Environment, Variant } from '../plan/variants.js';
import { contentOfFile } from './insert.js';
import type { ExportRecord } from './record.js';
import { parseRecord, RECORD_FILE } from './record.js';

/** Where a chart is installed. Without environments there is one such place, whose name is empty. */
export interface Site extends Environment {
  cluster: Cluster;
}

export interface EarlierChart {
  /** Within the export's folder; empty where that is the chart. */
  folder: string;
  name: string;
  release: SplitRelease | undefined;
  /** What it renders at each site. Undefined where it is not installed. */
  renders: (RenderedBy[] | undefined)[];
}

export type RenderedBy = ObjectRef & { file: string; setsReplicas: boolean };

const RENDERS_AT_ONCE = 2;
const BYTE_ORDER_MARK = '\uFEFF';

export class EarlierExport {
  readonly record: ExportRecord | undefined;
  readonly isSplit: boolean;
  private readonly bytes = new Map<string, Buffer>();

  constructor(readonly path: string) {
    this.isSplit = !this.has('Chart.yaml');
    const isOurs = this.isSplit
      ? this.has(HELMFILE) && this.text(HELMFILE).includes('postRenderer')
      : this.text('Chart.yaml').includes(DESCRIPTION);
    if (!isOurs && !this.has(RECORD_FILE))
      throw new UsageError(
        `${path} holds no chart or helmfile that export wrote`,
        'Name that folder, or leave --update out.',
      );
    this.record = this.has(RECORD_FILE) ? parseRecord(this.text(RECORD_FILE), join(path, RECORD_FILE)) : undefined;
  }

  has(file: string): boolean {
    return existsSync(join(this.path, file));
  }

  text(file: string): string {
    const path = join(this.path, file);
    try {
      if (!this.bytes.has(file)) this.bytes.set(file, readFileSync(path));
    } catch (error) {
      throw new UsageError(`cannot read ${path}: ${causeOf(error)}`, 'Check the path and its permissions.');
    }
    return decode(this.bytes.get(file) as Buffer, path);
  }

  content(file: string): JsonMap {
    return this.has(file) ? contentOfFile(this.text(file), join(this.path, file)) : {};
  }

  /** The write that gives a file this text, whether it is there or not. */
  changed(file: ChartFile): FileToWrite {
    if (this.has(file.path)) this.text(file.path);
    const before = this.bytes.get(file.path);
    const mark = before?.toString('utf8', 0, 3) === BYTE_ORDER_MARK ? BYTE_ORDER_MARK : '';
    return { ...file, text: mark + file.text, before };
  }

  /** The paths of the files under a folder, from that folder. */
  filesIn(folder: string): string[] {
    if (!this.has(folder)) return [];
    return readdirSync(join(this.path, folder), { recursive: true, encoding: 'utf8' })
      .map((path) => path.replaceAll('\\', '/'))
      .filter((path) => !isFolder(join(this.path, folder, path)));
  }

  /** Every release of the helmfile, also one whose chart is from elsewhere. */
  entries(): JsonMap[] {
    return this.isSplit ? asList(this.content(HELMFILE).releases).map(asMap) : [];
  }

  async charts(sites: Site[]): Promise<EarlierChart[]> {
    const found = this.isSplit ? this.releases(sites) : [undefined];
    return mapLimited(found, RENDERS_AT_ONCE, async (release) => {
      const folder = release?.folder ?? '';
      const name = asText(this.content(posix.join(folder, 'Chart.yaml')).name) ?? '';
      const chart = { folder, name, release };
      return { ...chart, renders: await renderEverywhere(chart, join(this.path, folder), sites) };
    });
  }

  private releases(sites: Site[]): SplitRelease[] {
    const environments = asMap(this.content(HELMFILE).environments);
    return this.entries().flatMap((entry) => this.releaseOf(entry, environments, sites) ?? []);
  }

  private releaseOf(entry: JsonMap, environments: JsonMap, sites: Site[]): SplitRelease | undefined {
    const [name, chart = ''] = [asText(entry.name), asText(entry.chart)];
    const folder = posix.normalize(chart);
    if (!name || /^(?:\/|\.\.)/.test(folder) || !this.has(posix.join(folder, 'Chart.yaml'))) return undefined;
    const hasSwitch = (site: Site) =>
      asList(dig(environments, site.name, 'values')).every(
        (values) => dig(values, ...(asText(entry.condition)?.split('.') ?? [])) !== false,
      );
    const having = sites.filter(
      (site) => site.name && this.has(posix.join(folder, valuesFileOf(site))) && hasSwitch(site),
    );
    return {
      name,
      folder,
      namespace: having[0]?.namespace ?? asText(entry.namespace) ?? '',
      type: /^crds-/.test(name) ? 'crds' : /^(?:cluster-)?shared(?:-objects)?(?:-\d+)?$/.test(name) ? 'shared' : 'app',
      isClusterWide: /^(?:crds|cluster)-/.test(name),
      environments: sites[0]?.name ? having.map((site) => site.name) : undefined,
    };
  }

  /** Fails unless the chart, with these files, renders what it did and the added objects, each once. */
  async tryOut(chart: EarlierChart, files: FileToWrite[], added: Variant[], sites: Site[]): Promise<void> {
    const [{ cluster }] = sites as [Site];
    const copy = scratchFolder(cluster.context);
    cpSync(join(this.path, chart.folder), join(copy, chart.folder), { recursive: true, dereference: true });
    writeFiles(copy, files);
    const renders = await renderEverywhere(chart, join(copy, chart.folder), sites);
    const isRight = renders.every((objects = [], site) => {
      const own = added.filter(({ environment }) => environment === site);
      return (
        objects.length === (chart.renders[site]?.length ?? 0) + own.length &&
        own.every((one) => copyAmong(objects, one))
      );
    });
    if (!isRight)
      throw new Failure(
        `${join(this.path, chart.folder)} would not render ${someNames(added)}, so nothing was added`,
        'Check its .helmignore and its values files.',
      );
  }
}

/** A render does not say whether a kind has a namespace. */
export function copyAmong(objects: RenderedBy[] | undefined, ref: ObjectRef): RenderedBy | undefined {
  return objects?.find(
    (one) => one.name === ref.name && keyOf({ ...one, namespace: ref.namespace && one.namespace }) === keyOf(ref),
  );
}

function renderEverywhere({ name, release }: Omit<EarlierChart, 'renders'>, path: string, sites: Site[]) {
  return mapLimited(sites, 1, async (site): Promise<RenderedBy[] | undefined> => {
    if (release?.environments && !release.environments.includes(site.name)) return undefined;
    const namespace = site.name || !release ? site.namespace : release.namespace;
    const values = site.name ? [`--values=${resolve(path, valuesFileOf(site))}`] : [];
    const { helm } = site.cluster;
    const args = [
      'template',
      release?.name ?? (chartNameFor(name) || 'app'),
      resolve(path),
      `--namespace=${namespace}`,
    ];
    const { code, stdout, stderr } = await helm.run([...args, '--include-crds', ...values]);
    if (code !== 0) {
      const { message } = renderError(stderr, []);
      throw new UsageError(
        `cannot tell what the chart ${name} holds, so nothing was added: ${message}`,
        'It must render with its own values files. If it has one for each environment, name those with --env.',
      );
    }
    return readObjects({ file: `the render of ${name}`, text: stdout.toString() }, { trusted: true }).map((object) => ({
      ...refOf({ ...object, namespace: object.namespace ?? namespace }),
      setsReplicas: /^ {2}replicas:/m.test(object.document.text),
      file: /^# Source: [^/]+\/(.*)$/m.exec(object.document.text)?.[1] ?? '',
    }));
  });
}
