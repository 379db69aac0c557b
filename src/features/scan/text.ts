import { nameOf } from '../../objects/kubernetes.js';
import { describeRelease } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import type { ScanState } from '../../ownership/survey/states.js';
import { item, list, type MaybeBlock, table } from '../../report/blocks.js';
import { type Brevity, counts, onCluster } from '../../report/text.js';
import { groupBy, unique } from '../../util/collections.js';
import { some, truncate } from '../../util/text.js';
import type { NextCommand, ScanApp, ScanObject, ScanReport } from './schema.js';

/** What fits one screen. */
const MOST = { problems: 6, groups: 20 };
const ROW_ORDER: ScanState[] = ['contested', 'missing', 'orphaned', 'unmanaged', 'managed', 'helm', 'generated'];

export function title({ namespace, cluster }: ScanReport): string {
  return `${namespace ? `Namespace "${namespace}"` : 'All namespaces'}${onCluster(cluster)}`;
}

export function totals({ summary, releases, unreadable }: ScanReport): string {
  const stuck = releases.filter(({ findings }) => findings.some(({ code }) => code === 'stuck')).length;
  return counts({ summary: { ...summary, stuck, unreadable: unreadable.length } });
}

export function shortOwner({ state, owner, release }: ScanObject, namespace: string | null): string {
  if (state === 'contested') return 'several';
  if (!release) return owner ?? '-';
  return `release ${release.namespace === namespace ? '' : `${release.namespace}/`}${release.name}`;
}

export function byState<T>(items: T[], stateOf: (item: T) => ScanState): T[] {
  return items.toSorted((a, b) => ROW_ORDER.indexOf(stateOf(a)) - ROW_ORDER.indexOf(stateOf(b)));
}

function objectTable({ objects, namespace }: ScanReport): MaybeBlock {
  const rows = byState(objects, ({ state }) => state).map((object) => [
    object.state,
    nameOf(object),
    shortOwner(object, namespace),
    object.app ?? '-',
    object.findings.flatMap(({ code }) => (code === object.state ? [] : code)).join(', '),
  ]);
  return table(['State', 'Object', 'Owner', 'App', 'Notes'], rows, { hasStates: true });
}

/** The finest grouping that has at most so many rows: by owner and app, by owner, or only by state. */
function groupsOf({ objects, namespace }: ScanReport, most: number): [ScanObject, ...ScanObject[]][] {
  const owner = (object: ScanObject) => `${object.state} ${shortOwner(object, namespace)}`;
  const place = (object: ScanObject) => `${owner(object)} ${object.release ? '' : object.namespace}`;
  for (const keyOf of [(object: ScanObject) => `${place(object)} ${object.app}`, place, owner]) {
    const keys = new Set<string>();
    if (objects.every((object) => keys.add(keyOf(object)).size <= most)) return groupBy(objects, keyOf);
  }
  return groupBy(objects, ({ state }) => state);
}

function sayContents(objects: ObjectRef[]): string {
  const kinds = groupBy(objects, ({ kind }) => kind).sort((a, b) => b.length - a.length);
  const contents =
    objects.length <= 2
      ? objects.map(({ kind, name }) => `${kind}/${name}`)
      : kinds.map((same) => `${same.length} ${same[0].kind}`);
  return contents.slice(0, 3).join(', ') + (contents.length > 3 ? ', ...' : '');
}

function appTable({ apps = [], namespace }: ScanReport, detailed: boolean): MaybeBlock {
  const head = [...(namespace ? [] : ['Namespace']), 'App'];
  const place = (app: ScanApp) => [...(namespace ? [] : [app.namespace ?? '-']), app.name];
  if (detailed) {
    const rows = apps.flatMap((app) =>
      app.objects.map((one) => [...place(app), nameOf(one), one.owner ?? 'nobody', one.reason]),
    );
    return table([...head, 'Object', 'Owner', 'Reason'], rows);
  }
  const rows = apps.map((app) => [
    ...place(app),
    truncate(some(app.owners, 2), 70),
    String(app.size),
    sayContents(app.objects),
  ]);
  return table([...head, 'Owner', 'Count', 'Objects'], rows);
}

function groupTable(report: ScanReport, most: number): MaybeBlock {
  const { namespace } = report;
  const listed = (values: (string | null)[]) =>
    some(
      unique(values).flatMap((value) => value || []),
      2,
    ) || '-';
  const rows = byState(groupsOf(report, most), ([{ state }]) => state).map((group) => {
    return [
      group[0].state,
      truncate(some(unique(group.map((object) => shortOwner(object, namespace))), 1), 60),
      ...(namespace ? [] : [listed(group.map((object) => object.namespace))]),
      listed(group.map(({ app }) => app)),
      String(group.length),
      sayContents(group),
    ];
  });
  return table(['State', 'Owner', ...(namespace ? [] : ['Namespace']), 'App', 'Count', 'Objects'], rows, {
    hasStates: true,
  });
}

export function releaseLines({ releases }: ScanReport): string[] {
  return releases.map(
    (release) =>
      `${describeRelease(release)}: ${release.status}, revision ${release.revision}, chart ${release.chart ?? 'unknown'}`,
  );
}

export function commandOf(next: NextCommand | null | undefined): MaybeBlock {
  return next ? { type: 'command', purpose: next.purpose, command: next.command } : undefined;
}

export function problemList({ problems = [] }: ScanReport, most = Infinity): MaybeBlock {
  const width = Math.max(0, ...unique(problems.map(({ code }) => code.length))) + 1;
  return list([
    ...problems
      .slice(0, most)
      .map((problem) =>
        item(problem.code.padEnd(width), `${problem.subject}: ${problem.message}`, [commandOf(problem)]),
      ),
    problems.length > most && `... and ${problems.length - most} more: -o wide shows all`,
  ]);
}

/** Who owns what, as one table: of the apps, of each object, or of at most so many groups. */
export function ownersTable(report: ScanReport, detailed: boolean, most: number): MaybeBlock[] {
  const command = report.apps?.flatMap(({ next }) => next?.command ?? []) ?? [];
  return [
    (report.apps ? appTable(report, detailed) : detailed ? objectTable(report) : groupTable(report, most)) ||
      (report.summary.generated ? 'Nothing but generated objects; --all shows them.' : 'No objects could be seen.'),
    command.length > 0 && { type: 'command', purpose: 'The next command for each', command },
  ];
}

export function scanView(report: ScanReport, brevity: Brevity): MaybeBlock[] {
  const detailed = brevity === 'wide' || report.release !== undefined;
  return [
    list([title(report), ...(detailed ? releaseLines(report) : [])]),
    problemList(report, detailed ? Infinity : MOST.problems),
    ...(brevity === 'quiet' ? [] : ownersTable(report, detailed, MOST.groups)),
    commandOf(report.next),
  ];
}
