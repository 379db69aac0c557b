import { Document, isScalar, isMap as isYamlMap } from 'yaml';
import { keyOf, nameOf, someNames } from '../../objects/kubernetes.js';
import { describeRelease } from '../../objects/marks.js';
import { type Item, item, list, section } from '../../report/blocks.js';
import { counts, heading, warningLines } from '../../report/text.js';
import type { Views } from '../../report/views.js';
import { groupBy } from '../../util/collections.js';
import { toJson } from '../../util/json.js';
import { count, truncate, unicodeEscape } from '../../util/text.js';
import type { Difference, ValuesReport } from './schema.js';

export const HEADER = '# Found by kubectl-adopt values';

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
  const text = document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, singleQuote: false });
  return `${HEADER}, for ${describeRelease(release)}.\n${text.trimEnd()}`;
}

const printable = (text: string) => text.replace(/[\p{Cc}\u2028\u2029]/gu, unicodeEscape);
const shown = (value: unknown) => (value === undefined ? 'unset' : truncate(toJson(value), 100));

function sayDifference({ type, path, live, rendered, resembles }: Difference): Item {
  switch (type) {
    case 'changed':
      return item('~', `${path}: ${shown(live)} -> ${shown(rendered)}`);
    case 'live-only':
      return item('=', `${path}: ${shown(live)} stays, and the chart lacks it`);
    case 'created':
      return item('+', `is created${resembles ? `, beside ${resembles}: no value gives it that name` : ''}`);
    case 'deleted':
      return item('-', 'is deleted');
    case 'left-behind':
      return item('=', 'stays outside the release: the chart does not render it');
  }
}

export const VALUES_VIEWS: Views<ValuesReport> = {
  document: (report) => (report.file === null && !report.error ? valuesFile(report) : ''),
  text(report) {
    const { remainder, objects, supply, file, summary } = report;
    const differences = groupBy(remainder, keyOf).map((same) => item('', nameOf(same[0]), same.map(sayDifference)));
    const toSupply = supply.map(({ key, reason }) => `${key}: ${reason}`);
    const restarted = objects.filter(({ restarts }) => restarts);
    const body = list([
      `Found ${count(summary.values, 'value')}${file === null ? '' : `, written to ${file}`}.`,
      section('No value was found for these differences', differences) || 'Under them the chart renders what is live.',
      section('Give these values yourself, in a file that you keep private', toSupply),
      restarted.length > 0 ? `Adopting replaces the pods of ${someNames(restarted)}.` : 'Adopting replaces no pod.',
    ]);
    return [heading(report), body];
  },
  summary: (report) => counts(report, ['values', 'equal', 'remainder', 'restart', 'supply']),
  // The remainder says what these findings would.
  warnings: ({ objects }) => warningLines(objects, ({ code }) => !['left-behind', 'twin', 'downgrade'].includes(code)),
};
