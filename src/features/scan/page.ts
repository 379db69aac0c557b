import { keyOf, nameOf } from '../../objects/kubernetes.js';
import { list, type MaybeBlock, message, type Page, section, type Table, type Verdict } from '../../report/blocks.js';
import type { PageFormat } from '../../report/text.js';
import { groupBy } from '../../util/collections.js';
import { count } from '../../util/text.js';
import type { ScanObject, ScanReport } from './schema.js';
import { byState, commandOf, ownersTable, problemList, releaseLines, shortOwner, title, totals } from './text.js';

/** So many objects are shown at once. With more, the page starts with its groups closed. */
const MOST_OPEN = 60;

export function scanPage(report: ScanReport, format: PageFormat): Page {
  const { next, error, remedy, findings = [] } = report;
  // A comment has no room for every object.
  const owners = format === 'html' ? ownersTree(report) : ownersTable(report, report.release !== undefined, Infinity);
  return [
    { type: 'verdict', ...verdictOf(report), subject: title(report) },
    ...[error, remedy, ...findings.map((found) => found.message)].map(message),
    section('Needs attention', [problemList(report)]),
    section('Next', [commandOf(next)]),
    section('Who owns what', owners, { hasFilter: true }),
    section('Releases', [list(releaseLines(report))]),
    format === 'markdown' && totals(report),
  ];
}

/** By namespace and app. */
function ownersTree(report: ScanReport): MaybeBlock[] {
  const namespaces = groupBy(report.objects, ({ namespace }) => namespace).sort(([a], [b]) =>
    a.namespace.localeCompare(b.namespace),
  );
  const apps = appsOf(report);
  const isOpen = report.objects.length <= MOST_OPEN;
  return namespaces.map((members) => {
    const groups = apps(members).map(({ name, objects, next }) =>
      group(name, objects, [commandOf(next), objectTable(objects)], isOpen),
    );
    return group(members[0].namespace || 'Cluster-scoped', members, groups, isOpen || namespaces.length === 1);
  });
}

function verdictOf({ problems = [], summary: { unmanaged }, error }: ScanReport): Pick<Verdict, 'tone' | 'text'> {
  if (error) return { tone: 'bad', text: 'Failed' };
  const unowned = `${count(unmanaged, 'object has', 'objects have')} no owner`;
  if (problems.length > 0)
    return {
      tone: 'bad',
      text: `${count(problems.length, 'problem needs', 'problems need')} attention${unmanaged > 0 ? `, and ${unowned}` : ''}`,
    };
  return unmanaged > 0 ? { tone: 'warn', text: unowned } : { tone: 'good', text: 'Nothing needs attention' };
}

/** An object's app comes from what refers to what. Where only some objects were read, it comes from the labels. */
function appsOf({ apps = [] }: ScanReport) {
  const found = new Map(apps.flatMap((app) => app.objects.map((object) => [keyOf(object), app] as const)));
  const appOf = (object: ScanObject) => found.get(keyOf(object))?.name ?? object.app;
  return (objects: ScanObject[]) =>
    groupBy(objects, (object) => appOf(object) ?? '')
      .sort(([a], [b]) => Number(!appOf(a)) - Number(!appOf(b)) || String(appOf(a)).localeCompare(String(appOf(b))))
      .map((same) => ({ name: appOf(same[0]) ?? 'No app', objects: same, next: found.get(keyOf(same[0]))?.next }));
}

function group(name: string, objects: ScanObject[], blocks: MaybeBlock[], isOpen: boolean): MaybeBlock {
  const states = byState(
    groupBy(objects, ({ state }) => state),
    ([{ state }]) => state,
  );
  const counts = states.map((same): [string, number] => [same[0].state, same.length]);
  return section(name, blocks, { counts, fold: isOpen ? 'open' : 'closed' });
}

function objectTable(objects: ScanObject[]): Table {
  return {
    type: 'table',
    head: ['State', 'Object', 'Owner', 'Notes'],
    hasStates: true,
    ofObjects: true,
    // Made on demand, so that the cells of 100,000 objects are never in memory at once.
    get rows() {
      return byState(objects, ({ state }) => state).map((object) => [
        object.state,
        nameOf(object),
        object.owner ?? shortOwner(object, object.namespace),
        object.findings.map((found) => found.message).join('; '),
      ]);
    },
  };
}
