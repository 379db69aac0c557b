import { nameOf } from '../../objects/kubernetes.js';
import { describeRelease } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import type { ScanState } from '../../ownership/survey/states.js';
import * as markdown from '../../report/markdown.js';
import { type Brevity, onCluster } from '../../report/text.js';
import { groupBy, unique } from '../../util/collections.js';
import { columns, oneLine, some, truncate } from '../../util/text.js';
import type { NextCommand, ScanApp, ScanObject, ScanReport } from './schema.js';

/** What fits one screen. */
const MOST = { problems: 6, groups: 20 };
const ROW_ORDER: ScanState[] = ['contested', 'missing', 'orphaned', 'unmanaged', 'managed', 'helm', 'generated'];

export function title({ namespace, cluster }: ScanReport): string {
  return `${namespace ? `Namespace "${namespace}"` : 'All namespaces'}${onCluster(cluster)}`;
}

function totals({ summary, releases, unreadable }: ScanReport): string {
  const stuck = releases.filter(({ findings }) => findings.some(({ code }) => code === 'stuck')).length;
  const counts = Object.entries({ ...summary, stuck, unreadable: unreadable.length });
  return counts.map(([name, amount]) => `${name}=${amount}`).join(' ');
}

export function shortOwner({ state, owner, release }: ScanObject, namespace: string | null): string {
  if (state === 'contested') return 'several';
  if (!release) return owner ?? '-';
  return `release ${release.namespace === namespace ? '' : `${release.namespace}/`}${release.name}`;
}

export function byState<T>(items: T[], stateOf: (item: T) => ScanState): T[] {
  return items.toSorted((a, b) => ROW_ORDER.indexOf(stateOf(a)) - ROW_ORDER.indexOf(stateOf(b)));
}

function objectRows({ objects, namespace }: ScanReport): string[][] {
  const rows = byState(objects, ({ state }) => state).map((object) => [
    object.state,
    nameOf(object),
    shortOwner(object, namespace),
    object.app ?? '-',
    object.findings.flatMap(({ code }) => (code === object.state ? [] : code)).join(', '),
  ]);
  return [['STATE', 'OBJECT', 'OWNER', 'APP', 'NOTES'], ...rows];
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

function appRows({ apps = [], namespace }: ScanReport, detailed: boolean): string[][] {
  const head = [...(namespace ? [] : ['NAMESPACE']), 'APP'];
  const place = (app: ScanApp) => [...(namespace ? [] : [app.namespace ?? '-']), app.name];
  if (detailed) {
    const rows = apps.flatMap((app) =>
      app.objects.map((one) => [...place(app), nameOf(one), one.owner ?? 'nobody', one.reason]),
    );
    return [[...head, 'OBJECT', 'OWNER', 'REASON'], ...rows];
  }
  const rows = apps.map((app) => [
    ...place(app),
    truncate(some(app.owners, 2), 70),
    String(app.size),
    sayContents(app.objects),
  ]);
  return [[...head, 'OWNER', 'COUNT', 'OBJECTS'], ...rows];
}

function appCommands({ apps = [] }: ScanReport): string[] {
  return apps.flatMap(({ next }) => next?.command ?? []);
}

function groupRows(report: ScanReport, most: number): string[][] {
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
  return [['STATE', 'OWNER', ...(namespace ? [] : ['NAMESPACE']), 'APP', 'COUNT', 'OBJECTS'], ...rows];
}

export function releaseLines({ releases }: ScanReport): string[] {
  return releases.map(
    (release) =>
      `${describeRelease(release)}: ${release.status}, revision ${release.revision}, chart ${release.chart ?? 'unknown'}`,
  );
}

export function scanView(report: ScanReport, brevity: Brevity): string {
  const { problems = [], next } = report;
  const detailed = brevity === 'wide' || report.release !== undefined;
  const most = detailed ? { problems: Infinity, groups: Infinity } : MOST;
  const hidden = problems.length - most.problems;
  const rows = report.apps ? appRows(report, detailed) : detailed ? objectRows(report) : groupRows(report, most.groups);
  const commands = brevity === 'quiet' ? [] : appCommands(report);
  const width = Math.max(0, ...unique(problems.map(({ code }) => code.length))) + 2;
  const sections = [
    [title(report), ...(detailed ? releaseLines(report) : [])],
    [
      ...problems
        .slice(0, most.problems)
        .flatMap(({ code, subject, message, purpose, command }) => [
          `${code.padEnd(width)}${subject}: ${message}`,
          `${' '.repeat(width)}${purpose}: ${command}`,
        ]),
      ...(hidden > 0 ? [`... and ${hidden} more: -o wide shows all`] : []),
    ],
    brevity === 'quiet'
      ? []
      : rows.length > 1
        ? columns(rows)
        : [report.summary.generated ? 'Nothing but generated objects; --all shows them.' : 'No objects could be seen.'],
    commands.length > 0 ? ['The next command for each:', ...commands.map((command) => `  ${command}`)] : [],
    next ? [`${next.purpose}: ${next.command}`] : [],
    [totals(report)],
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? lines.map(oneLine).join('\n') : [])).join('\n\n');
}

export function scanMarkdown(report: ScanReport): string {
  const { problems = [], next } = report;
  const detailed = report.release !== undefined;
  const step = ({ purpose, command }: NextCommand) =>
    `${markdown.text(purpose)}:\n\n${markdown.codeBlock([command], 'sh')}`;
  const [head = [], ...rows] = report.apps
    ? appRows(report, false)
    : detailed
      ? objectRows(report)
      : groupRows(report, Infinity);
  const commands = appCommands(report);
  return [
    `### ${markdown.text(title(report))}`,
    ...(detailed ? releaseLines(report).map(markdown.text) : []),
    ...problems.map(
      (problem) => `**${problem.code}** ${markdown.text(`${problem.subject}: ${problem.message}`)}. ${step(problem)}`,
    ),
    ...(rows.length > 0
      ? [
          markdown.table(
            head.map((word) => word[0] + word.slice(1).toLowerCase()),
            rows,
          ),
        ]
      : []),
    ...(commands.length > 0 ? ['The next command for each:', markdown.codeBlock(commands, 'sh')] : []),
    ...(next ? [step(next)] : []),
    markdown.text(totals(report)),
  ].join('\n\n');
}
