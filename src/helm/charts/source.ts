import { existsSync } from 'node:fs';
import { decode } from '../../objects/manifests/decode.js';
import { LIMITS } from '../../objects/manifests/limits.js';
import { type Rendered, readObjects } from '../../objects/manifests/objects.js';
import { describeRelease } from '../../objects/marks.js';
import { parseTypeName } from '../../objects/type-name.js';
import type { RunContext } from '../../system/context.js';
import { manifestFiles, readFileBounded, tooLarge } from '../../system/files.js';
import { UsageError } from '../../util/errors.js';
import { notice } from '../../util/findings.js';
import { historyIfReadable, type TargetRelease } from '../cluster.js';
import { type Flag, flag } from '../pflag.js';
import { chartNameIn } from '../releases/revision.js';
import { namedInHistory } from '../stored-objects.js';
import { loadChart, type Source } from './chart-source.js';
import { UnknownRepository } from './render-error.js';

export interface SourceRequest {
  chart: string | undefined;
  /** `-f`: values files with a chart, manifests without one. */
  files: string[];
  /** Manifests, in place of files. */
  text?: string | undefined;
  /** Objects of the release's stored revisions, as `TYPE/NAME`. */
  objects?: string[] | undefined;
  recursive: boolean;
  chartFlags: Flag[];
}

const SLOW_STDIN_MS = 5000;

export async function loadSource(target: TargetRelease, options: SourceRequest): Promise<Source> {
  const { cluster, release } = target;
  const { context } = cluster;
  const { chart, files, chartFlags } = options;
  if (chart !== undefined)
    return chartOrObject(target, chart, [...files.map((value) => flag('values', value)), ...chartFlags]);
  if (chartFlags[0]) throw new UsageError(`--${chartFlags[0].name} needs a chart`, 'Name the chart after the release.');
  if (options.objects) return namedSource(target, options.objects);
  if (options.text !== undefined) return textSource(options.text);
  if (files.length > 0 || context.stdin.piped)
    return manifestSource(context, files.length > 0 ? files : ['-'], options.recursive);

  const stored = await target.history();
  if (stored)
    return { origin: 'stored', objects: stored.latest.objects, chart: chartNameIn(stored.latest.body), cliArgs: [] };
  const command = `${context.program} [COMMAND] ${release.name}`;
  throw new UsageError(
    `${describeRelease(release)} does not exist on ${cluster.ref.server}, so it has no stored manifest`,
    `Say where the objects come from:\n  ${command} CHART [-f VALUES]\n  ${command} -f FILE|DIR|-`,
  );
}

async function namedSource(target: TargetRelease, names: string[]): Promise<Source> {
  return { origin: 'named', objects: await namedInHistory(target, names), cliArgs: names };
}

/** `cm/settings` has the form of both REPO/CHART and TYPE/NAME. It means an object only when the release has that one. */
async function chartOrObject(target: TargetRelease, word: string, flags: Flag[]): Promise<Source> {
  const mayBeObject = flags.length === 0 && /^\w/.test(word) && parseTypeName(word) && !existsSync(word);
  if (!mayBeObject) return loadChart(target, word, flags);
  const isUnknown = (error: unknown) => (error instanceof UsageError ? undefined : Promise.reject(error));
  const named = (await historyIfReadable(target)) && (await namedSource(target, [word]).catch(isUnknown));
  return (
    named ||
    loadChart(target, word, flags).catch((error: unknown) => {
      if (!(error instanceof UnknownRepository)) throw error;
      throw new UsageError(
        `${word} is no object of ${describeRelease(target.release)}. ${error.message}`,
        'Name an object as TYPE/NAME, a folder as ./PATH, or add the repository with `helm repo add`.',
      );
    })
  );
}

function textSource(text: string): Source {
  if (Buffer.byteLength(text) > LIMITS.inputBytes) throw tooLarge('the input', LIMITS.inputBytes);
  const objects = readObjects({ file: 'manifests', text }, { trusted: false });
  if (objects.length === 0)
    throw new UsageError('the input is empty: manifests holds no objects', 'Check what made it.');
  return { origin: 'manifests', objects, cliArgs: ['-f', 'FILE'] };
}

async function manifestSource(context: RunContext, paths: string[], recursive: boolean): Promise<Source> {
  let objects: Rendered[] = [];
  let size = 0;
  for (const path of new Set(paths.flatMap((given) => (given === '-' ? [given] : manifestFiles(given, recursive))))) {
    const file = path === '-' ? 'stdin' : path;
    const bytes = await context.interrupt.race(path === '-' ? readStdin(context) : readFileBounded(path));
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
    cliArgs: [...paths.flatMap((path) => ['-f', path]), ...(recursive ? ['-R'] : [])],
  };
}

function readStdin(context: RunContext): Promise<Buffer> {
  const hint = () =>
    context.warn(
      notice('assumed', "still waiting for manifests on stdin; to use the release's stored manifest, add </dev/null"),
    );
  const timer = setTimeout(hint, SLOW_STDIN_MS);
  return context.stdin.read().finally(() => clearTimeout(timer));
}
