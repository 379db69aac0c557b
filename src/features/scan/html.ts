import { keyOf } from '../../objects/kubernetes.js';
import { badge, type Content, FILTER, group, html, htmlPage, section, table } from '../../report/html.js';
import type { Verdict } from '../../report/review.js';
import { groupBy } from '../../util/collections.js';
import { count } from '../../util/text.js';
import type { NextCommand, ScanObject, ScanReport } from './schema.js';
import { byState, releaseLines, shortOwner, title } from './text.js';

/** So many objects are shown at once. With more, the page starts with its groups closed. */
const MOST_OPEN = 60;

/** Who owns what, by namespace and app. */
export function scanPage(report: ScanReport): string {
  const { problems = [], next, objects, error, remedy, findings = [] } = report;
  const rows = problems.map(({ code, subject, message, ...step }) => [
    badge('bad', code),
    subject,
    [message, stepOf(step)],
  ]);
  const namespaces = groupBy(objects, ({ namespace }) => namespace).sort(([a], [b]) =>
    a.namespace.localeCompare(b.namespace),
  );
  const apps = appsOf(report);
  const isOpen = objects.length <= MOST_OPEN;
  const owners = namespaces.map((members) =>
    group(
      titleOf(members[0].namespace || 'Cluster-scoped', members),
      apps(members).map(({ name, objects: same, next: step }) =>
        group(titleOf(name, same), [step && stepOf(step), objectTable(same)], isOpen),
      ),
      isOpen || namespaces.length === 1,
    ),
  );
  return htmlPage(verdictOf(report), title(report), [
    [error, remedy, ...findings.map(({ message }) => message)].map((text) => text && html`<pre>${text}</pre>`),
    section('Needs attention', table(['Problem', 'Subject', 'What is wrong'], rows, 'findings')),
    section('Next', next && stepOf(next)),
    section('Who owns what', objects.length > 0 && [FILTER, owners]),
    section(
      'Releases',
      report.releases.length > 0 && html`<ul>${releaseLines(report).map((line) => html`<li>${line}</li>`)}</ul>`,
    ),
  ]);
}

function verdictOf({ problems = [], summary: { unmanaged }, error }: ScanReport): Verdict {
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
  const nameOf = (object: ScanObject) => found.get(keyOf(object))?.name ?? object.app;
  return (objects: ScanObject[]) =>
    groupBy(objects, (object) => nameOf(object) ?? '')
      .sort(([a], [b]) => Number(!nameOf(a)) - Number(!nameOf(b)) || String(nameOf(a)).localeCompare(String(nameOf(b))))
      .map((same) => ({ name: nameOf(same[0]) ?? 'No app', objects: same, next: found.get(keyOf(same[0]))?.next }));
}

function titleOf(name: string, objects: ScanObject[]): Content {
  const states = byState(
    groupBy(objects, ({ state }) => state),
    ([{ state }]) => state,
  );
  return html`<b>${name}</b>${states.map((same) => [' ', badge(same[0].state, `${same.length} ${same[0].state}`)])}`;
}

function objectTable(objects: ScanObject[]): Content {
  const rows = byState(objects, ({ state }) => state).map((object) => [
    badge(object.state),
    `${object.kind}/${object.name}`,
    object.owner ?? shortOwner(object, object.namespace),
    object.findings.map(({ message }) => message).join('; '),
  ]);
  return table(['State', 'Object', 'Owner', 'Notes'], rows, 'objects');
}

function stepOf({ purpose, command }: NextCommand): Content {
  return html`<div>${purpose}:<pre>${command}</pre></div>`;
}
