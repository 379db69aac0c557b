import { Document, isScalar, isMap as isYamlMap, visit } from 'yaml';
import { FOUND_HEADER } from '../../helm/charts/found-values.js';
import { keyOf, nameOf, someNames, uniqueByKey } from '../../objects/kubernetes.js';
import { forYaml } from '../../objects/manifests/edit.js';
import { describeRelease } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { type Item, item, list, section } from '../../report/blocks.js';
import { counts, heading, warningLines } from '../../report/text.js';
import type { Views } from '../../report/views.js';
import { groupBy, unique } from '../../util/collections.js';
import { toJson } from '../../util/json.js';
import { count, some, truncate, unicodeEscape } from '../../util/text.js';
import type { Behaviour, Difference, ValuesReport } from './schema.js';

/** The values file, with a comment above each value. */
export function valuesFile({ values, origins, release }: ValuesReport): string {
  const document = new Document(JSON.parse(toJson(values)), { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  for (const { key, from } of origins) {
    const parent = document.getIn(key.slice(0, -1));
    const pair = isYamlMap(parent)
      ? parent.items.find((item) => isScalar(item.key) && item.key.value === key.at(-1))
      : undefined;
    if (isScalar(pair?.key)) pair.key.commentBefore = ` ${printable(from)}`;
  }
  // Helm reads some characters as line breaks, or not at all, unless they are escaped.
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'string' && forYaml(node.value) !== node.value) node.type = 'QUOTE_DOUBLE';
    },
  });
  const text = document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, singleQuote: false });
  return `${FOUND_HEADER}, for ${describeRelease(release)}.\n${forYaml(text.trimEnd())}`;
}

const printable = (text: string) => text.replace(/[\p{Cc}\u2028\u2029]/gu, unicodeEscape);
const shown = (value: unknown) => (value === undefined ? 'unset' : truncate(toJson(value), 100));

function sayDifference({ type, path, live, rendered, resembles, successor }: Difference): Item {
  switch (type) {
    case 'changed':
      return item('~', `${path}: ${shown(live)} -> ${shown(rendered)}`);
    case 'live-only':
      return item('=', `${path}: ${shown(live)} is only live`);
    case 'created':
      return item('+', `is created${resembles ? `, for ${resembles}: no value gives it that name` : ''}`);
    case 'deleted':
      return item('-', 'is deleted');
    case 'left-behind':
      return successor
        ? item('-', `is superseded by ${successor}, so --prune deletes it`)
        : item('=', 'stays outside the release: the chart does not render it');
  }
}

function sayBehaviour({ aspect, container, lost, gained }: Behaviour): Item[] {
  const what = `${aspect}${container ? ` of "${container}"` : ''}`;
  const line = (mark: string, verb: string, parts: string[]) =>
    parts.length > 0 ? [item(mark, `${verb} ${what}: ${parts.join(', ')}`)] : [];
  return [...line('-', 'loses', lost), ...line('+', 'gains', gained)];
}

/** The lines on behaviour have said this already. A variable's new value they have not. */
function isSaid({ kind, path = '', live, rendered }: Difference): boolean {
  const isWhole = live === undefined || rendered === undefined;
  return (
    /ontainers\[[^\]]*\]\.(?:args|command)$/.test(path) ||
    path.includes('.securityContext.') ||
    (live === undefined && /Probe\./.test(path)) ||
    (kind.endsWith('Role') && path.startsWith('rules[')) ||
    (isWhole && /(?:ontainers|\.(?:env|envFrom|ports|volumeMounts|volumes))(?:\[[^\]]*\])?$/.test(path))
  );
}

const labelOf = ({ path = '' }: Difference) =>
  /^(?:spec\..*)?metadata\.labels(?:\.(.+)|\["(.+)"\])$/.exec(path)?.slice(1).join('');

/** One line for the labels that are added, and one for those that change or go. */
function sayLabels(differences: Difference[]): string[] {
  return groupBy(differences, ({ live }) => String(live === undefined)).map((same) => {
    const names = some(unique(same.flatMap((one) => labelOf(one) ?? [])).sort(), 8);
    return `Labels ${same[0].live === undefined ? 'are added to' : 'change or go on'} ${count(uniqueByKey(same).length, 'object')}: ${names}.`;
  });
}

function byObject<T extends ObjectRef>(entries: T[], say: (entry: T) => Item | Item[]): Item[] {
  return groupBy(entries, keyOf).map((same) => item('', nameOf(same[0]), same.flatMap(say)));
}

export const VALUES_VIEWS: Views<ValuesReport> = {
  document: (report) => (report.file === null && !report.error ? valuesFile(report) : ''),
  text(report) {
    const { remainder, objects, supply, file, summary, unmatched = [], behaviour = [], refusals = [] } = report;
    const others = remainder.filter((one) => !labelOf(one) && !(behaviour.length > 0 && isSaid(one)));
    const restarted = objects.filter(({ restarts }) => restarts);
    const body = list([
      unmatched.length > 0 && `No values make the chart render ${someNames(unmatched)}, which is live.`,
      `Found ${count(summary.values, 'value')}${file === null ? '' : `, written to ${file}`}.`,
      remainder.length === 0 && 'Under them the chart renders what is live.',
      section('What the app will do otherwise', byObject(behaviour, sayBehaviour)),
      section('No value was found for these differences', byObject(others, sayDifference)),
      ...sayLabels(remainder.filter(labelOf)),
      section(
        'Give these values yourself, in a file that you keep private',
        supply.map(({ key, reason }) => `${key}: ${reason}`),
      ),
      section('The adoption would be refused for this', refusals),
      restarted.length > 0
        ? `Adopting replaces the pods of ${someNames(restarted)}.`
        : unmatched.length === 0 && 'Adopting replaces no pod.',
    ]);
    return [heading(report), body];
  },
  summary: (report) => counts(report, ['values', 'equal', 'remainder', 'restart', 'supply']),
  // The remainder says what these findings would.
  warnings: ({ objects }) =>
    warningLines(
      objects,
      ({ code }) => !['left-behind', 'twin', 'downgrade', 'new-arguments', 'as-asked'].includes(code),
    ),
};
