import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { keepingCommands } from '../../adopt/checks/advice.js';
import type { HelmArguments } from '../../helm/arguments.js';
import { cliArgsOf } from '../../helm/charts/chart-request.js';
import { FOUND_HEADER } from '../../helm/charts/found-values.js';
import { renderError } from '../../helm/charts/render-error.js';
import { type TargetRelease, targetRelease } from '../../helm/cluster.js';
import { flagWords } from '../../helm/pflag.js';
import { wordingFor } from '../../helm/wording.js';
import { someNames } from '../../objects/kubernetes.js';
import { resultOf } from '../../report/build.js';
import { checkWritable, writeAtomically } from '../../system/files.js';
import { helmArgumentsOf } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import { UsageError } from '../../util/errors.js';
import { asMap, dig, overlay } from '../../util/json.js';
import { indent } from '../../util/text.js';
import type { Wording } from '../../util/wording.js';
import { carryState } from './carry.js';
import { LocalChart } from './chart.js';
import type { TriedDeploy } from './deploy.js';
import { tryDeploy, withoutHarm } from './deploy.js';
import { LiveObjects } from './live.js';
import { valuesOptions } from './options.js';
import type { ValuesOutcome } from './outcome.js';
import type { Comparison } from './plan/distance.js';
import { confidential, holdsPassword, revealsAmong } from './plan/secrecy.js';
import { type Assignment, leavesOf, scalarsIn, valuesOf } from './plan/settings.js';
import { Prober } from './prober.js';
import { Renderer } from './renderer.js';
import { emptyValuesReport, valuesReport } from './report.js';
import type { ValuesReport } from './schema.js';
import { Search } from './search.js';
import { VALUES_VIEWS, valuesFile } from './text.js';

export const valuesTask: Task<typeof valuesOptions, ValuesReport> = {
  options: valuesOptions,
  async run(cluster, options) {
    const { to } = options;
    const target = targetRelease(cluster, options.release);
    const args = helmArgumentsOf('upgrade', options);
    if (to !== undefined) checkReplaceable(to, args);
    const live = new LiveObjects(target);
    const found = await findValues(target, args, live);
    const report = valuesReport({ ...found, file: to ?? null });
    cluster.context.interrupt.stopping.throwIfAborted();
    if (to !== undefined) writeAtomically(to, `${valuesFile(report)}\n`);
    return resultOf(report, {
      findings: [...live.findings, ...(found.tried.planned.findings ?? [])],
      advice: nextStep(report, found.tried, args, wordingFor(cluster)),
    });
  },
  emptyReport: emptyValuesReport,
  views: VALUES_VIEWS,
};

async function findValues(
  target: TargetRelease,
  args: HelmArguments,
  live: LiveObjects,
): Promise<Omit<ValuesOutcome, 'file'>> {
  const { cluster, release } = target;
  const { context } = cluster;
  context.progress('Fetching the chart, and reading the live objects');
  const [chart] = await Promise.all([LocalChart.open(target, args), live.readUsualKinds()]);
  const given = overlay(
    args.isAnyOn('reuses') ? asMap((await target.history())?.latest.body.config) : {},
    await chart.givenValues(args),
  );

  const renderer = new Renderer(chart, live, context);
  const prober = new Prober(renderer);
  const search = await Search.start(renderer, prober, given);
  if ('error' in search)
    throw renderError(
      search.error,
      scalarsIn(given)
        .filter((value) => typeof value === 'string')
        .filter(({ length }) => length > 5),
    );

  const first = search.state;
  // A chart whose objects are all switched off still has to be searched.
  if (first.pairs.size + first.unrendered.length === 0 && first.objects.length > 0) throw matchesNothing(target, first);
  await search.run();
  if (search.state.pairs.size + search.state.unrendered.length === 0) throw matchesNothing(target, first);

  const carried = await carryState(search, given, renderer);
  const { state } = carried;
  const { settings, tried } = await withoutHarm(carried, (some) =>
    tryDeploy(target, chart, args, valuesOf(given, some)),
  );
  const reveals = revealsAmong([...live.byKey.values()]);
  const isReplaced = ({ path }: Assignment) => dig(valuesOf({}, settings), ...path) !== undefined;
  const withheld = [
    ...confidential(given, [...first.objects, ...state.objects], reveals),
    ...leavesOf(given).filter((one) => holdsPassword(one, [], context.secrecy)),
  ].filter((one) => !isReplaced(one));
  return {
    call: { release, cluster: cluster.ref },
    given,
    withheld,
    settings,
    state,
    tried,
    live: [...live.byKey.values()],
    fills: prober.fills,
    secrecy: context.secrecy,
    renders: chart.renders,
  };
}

function matchesNothing({ cluster, release }: TargetRelease, { objects }: Comparison): UsageError {
  const renders = objects.length > 0 ? `It renders ${someNames(objects)}` : 'It renders no object';
  return new UsageError(
    `the chart matches nothing that is live in namespace "${release.namespace}". ${renders}`,
    `Check -n and the chart. If the app has another name, give that as a start, as with --set fullnameOverride=NAME. To see what is there:\n  ${wordingFor(cluster).ours('scan', '-n', release.namespace)}`,
  );
}

/** A file that a person wrote, or has added to since, would lose its comments and its secrets. */
function checkReplaceable(file: string, args: HelmArguments): void {
  checkWritable(file);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return;
  const text = readFileSync(file, 'utf8');
  const isInput = args.all('values').some((given) => resolve(given) === resolve(file));
  if (isInput || (text.trim() !== '' && !text.startsWith(FOUND_HEADER)))
    throw new UsageError(
      `${file} ${isInput ? 'is also given with -f' : 'exists, and is not a file that values wrote'}`,
      'Name a new file after --to.',
    );
}

function nextStep(
  { release, file, supply }: ValuesReport,
  tried: TriedDeploy,
  args: HelmArguments,
  wording: Wording,
): string {
  const words = [release.name, ...cliArgsOf(args.omit('values')), '-n', release.namespace, '-f', file ?? 'values.yaml'];
  // The values that the user must supply may be all that is in the way.
  const isRefused = tried.refusals.some(({ finding }) => supply.length === 0 || finding.code !== 'secret-overwrite');
  const first = [
    file === null && 'Save the values as values.yaml.',
    supply.length > 0 && 'Add -f with your private file to the command.',
    tried.toKeep.length > 0 &&
      `Helm would delete ${someNames(tried.toKeep)}, which the app still needs, so it gets keep first.`,
    isRefused ? 'The adoption would be refused. This says what gets it through:' : 'To adopt, run:',
  ];
  const commands = [
    ...keepingCommands(tried.toKeep, wording),
    wording.ours('upgrade', '--install', ...words, ...flagWords(tried.flags), ...(isRefused ? ['--dry-run'] : [])),
  ];
  return `${first.filter(Boolean).join(' ')}\n${indent(commands)}`;
}
