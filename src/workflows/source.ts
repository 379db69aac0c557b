import type { Flag } from '../helm/arguments.js';
import { decode } from '../manifests/decode.js';
import { LIMITS } from '../manifests/limits.js';
import { type Rendered, readObjects } from '../manifests/objects.js';
import { UsageError } from '../model/errors.js';
import { describeRelease } from '../model/marks.js';
import { manifestFiles, readBounded, readFileBounded, stdinIsPiped, tooLarge } from '../system/files.js';
import { invokedAs } from '../system/self.js';
import { loadChart } from './chart-source.js';
import type { Session } from './session.js';

export interface SourceOptions {
  chart: string | undefined;
  /** `-f`: values files with a chart, manifests without one. */
  files: string[];
  recursive: boolean;
  chartFlags: Flag[];
}

export interface Source {
  origin: 'chart' | 'manifests' | 'stored';
  objects: Rendered[];
  /** CRDs that come with the chart but are not part of its render. */
  crds?: () => Promise<Rendered[]>;
  /** How to name this source again. `--set` values may be secret, and are left out. */
  words: string[];
}

const SLOW_STDIN_MS = 5000;

export async function loadSource(session: Session, options: SourceOptions): Promise<Source> {
  const { chart, files, chartFlags } = options;
  if (chart !== undefined) {
    return loadChart(session, chart, [...files.map((value) => ({ name: 'values', value })), ...chartFlags]);
  }
  if (chartFlags[0]) throw new UsageError(`--${chartFlags[0].name} needs a chart`, 'Name the chart after the release.');
  if (files.length > 0 || stdinIsPiped())
    return manifestSource(session, files.length > 0 ? files : ['-'], options.recursive);

  const stored = await session.stored();
  if (stored) return { origin: 'stored', objects: stored.latest.objects, words: [] };
  const command = `${invokedAs()} [COMMAND] ${session.release.name}`;
  throw new UsageError(
    `${describeRelease(session.release)} does not exist on ${session.cluster.server}, so it has no stored manifest`,
    `Say where the objects come from:\n  ${command} CHART [-f VALUES]\n  ${command} -f FILE|DIR|-`,
  );
}

async function manifestSource(session: Session, paths: string[], recursive: boolean): Promise<Source> {
  let objects: Rendered[] = [];
  let size = 0;
  for (const path of new Set(paths.flatMap((given) => (given === '-' ? [given] : manifestFiles(given, recursive))))) {
    const file = path === '-' ? 'stdin' : path;
    const bytes = await session.interrupt.race(path === '-' ? readStdin(session) : readFileBounded(path));
    size += bytes.length;
    if (size > LIMITS.inputBytes) throw tooLarge('the input', LIMITS.inputBytes);
    const found = readObjects({ file, text: decode(bytes, file) }, { trusted: false });
    if (path === '-' && found.length === 0) {
      throw new UsageError(
        'the input is empty: stdin holds no objects',
        "Check the command that feeds it. To use the release's stored manifest instead, add </dev/null.",
      );
    }
    objects = objects.concat(found);
  }
  if (objects.length === 0) {
    throw new UsageError(
      `the input is empty: no objects in ${paths.join(', ')}`,
      'A folder is searched for .yaml, .yml and .json files; -R includes subfolders.',
    );
  }
  return {
    origin: 'manifests',
    objects,
    words: [...paths.flatMap((path) => ['-f', path]), ...(recursive ? ['-R'] : [])],
  };
}

function readStdin(session: Session): Promise<Buffer> {
  const hint = () =>
    session.warn("still waiting for manifests on stdin; to use the release's stored manifest, add </dev/null");
  const timer = setTimeout(hint, SLOW_STDIN_MS);
  return readBounded(process.stdin, 'stdin').finally(() => clearTimeout(timer));
}
