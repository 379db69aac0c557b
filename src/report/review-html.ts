import { nameOf, someNames } from '../objects/kubernetes.js';
import { toJson } from '../util/json.js';
import { truncate } from '../util/text.js';
import type { FieldChange } from './changes.js';
import type { ChangedObject } from './changes-text.js';
import { badge, type Content, FILTER, html, htmlPage, inParts, section, table } from './html.js';
import { byField } from './item-fields.js';
import { subjectOf } from './plan.js';
import { type SharedFinding, sharedFindings, verdictOf } from './review.js';
import type { Report, ReportedOperation } from './schema.js';
import { heading, needsAttention } from './text.js';

const LONGEST_VALUE = 20_000;

/** For a change request: the verdict, the findings and the steps, and each object's changes on demand. */
export function reviewPage(report: Report<ChangedObject>): string {
  const { dropped = [], error, remedy = report.advice, plan = [] } = report;
  const findings = sharedFindings(report);
  const verdict = verdictOf(report, findings);
  const objects = [...report.objects, ...dropped].toSorted((a, b) => rankOf(a) - rankOf(b));
  return htmlPage(verdict, heading(report), [
    !verdict.refused && error && html`<pre>${error}</pre>`,
    findingsSection(findings),
    section('What to do', remedy && html`<pre>${remedy}</pre>`),
    section('Steps', plan.length > 0 && html`<ol>${plan.map(stepItem)}</ol>`),
    section('Objects', objects.length > 0 && [FILTER, inParts(objects, (part) => part.map(objectItem))]),
  ]);
}

export function findingsSection(findings: SharedFinding[]): Content {
  const rows = findings.map(({ severity, code, objects, message }) => [
    [badge(severity), ' ', code],
    someNames(objects),
    message,
  ]);
  return section('Findings', table(['Finding', 'Objects', 'What happens'], rows, 'findings'));
}

function rankOf(object: ChangedObject): number {
  return needsAttention(object) ? 0 : (object.action ?? 'none') !== 'none' ? 1 : object.state === 'owned' ? 3 : 2;
}

function stepItem(operation: ReportedOperation): Content {
  const say = (said: ReportedOperation) => {
    const subject = subjectOf(said);
    return [said.summary, subject && html`: <span class="dim">${subject}</span>`];
  };
  const also = [
    ...(operation.meanwhile ?? []).map((then) => html`<li>meanwhile, ${say(then)}</li>`),
    ...(operation.onFailure ?? []).map((then) => html`<li>if Helm fails, ${say(then)}</li>`),
  ];
  return html`<li>${say(operation)}${also.length > 0 && html`<ul>${also}</ul>`}</li>\n`;
}

function objectItem(object: ChangedObject): Content {
  const { state, action = 'none', changes = [], liveOnly = [], restarts } = object;
  const words = [state, action !== 'none' && action, restarts && 'restart'];
  const title = html`${nameOf(object)} ${words.map((word) => word && [badge(word), ' '])}<span class="dim">${object.reason}</span>`;
  const rows = [
    ...byField(changes).flat().map(changeRow),
    ...byField(liveOnly)
      .flat()
      .map(({ path, live }) => [html`<code>${path}</code>`, html`<code>${shown(live)}</code>`, 'stays']),
  ];
  return rows.length > 0
    ? html`<details class="item"><summary>${title}</summary>${table(['Field', 'Live', 'After'], rows, 'fields')}</details>\n`
    : html`<p class="item">${title}</p>\n`;
}

function changeRow({ path, live, rendered }: FieldChange): Content[] {
  return [
    html`<code>${path}</code>`,
    live === undefined ? 'not set' : html`<del><code>${shown(live)}</code></del>`,
    rendered === undefined ? 'removed' : html`<ins><code>${shown(rendered)}</code></ins>`,
  ];
}

/** A text of several lines, such as a configuration file, keeps its lines. */
function shown(value: unknown): string {
  return truncate(typeof value === 'string' && value.includes('\n') ? value : toJson(value), LONGEST_VALUE);
}
