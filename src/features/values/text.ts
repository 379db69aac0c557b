import { Document, isScalar, isMap as isYamlMap } from 'yaml';
import { keyOf, nameOf, someNames } from '../../objects/kubernetes.js';
import { describeRelease } from '../../objects/marks.js';
import { counts, page, type Views, warningLines } from '../../report/text.js';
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

function sayDifference({ type, path, live, rendered, resembles }: Difference): string {
  switch (type) {
    case 'changed':
      return `~ ${path}: ${shown(live)} -> ${shown(rendered)}`;
    case 'live-only':
      return `= ${path}: ${shown(live)} stays, and the chart lacks it`;
    case 'created':
      return `+ is created${resembles ? `, beside ${resembles}: no value gives it that name` : ''}`;
    case 'deleted':
      return '- is deleted';
    case 'left-behind':
      return '= stays outside the release: the chart does not render it';
  }
}

export const VALUES_VIEWS: Views<ValuesReport> = {
  document: (report) => (report.file === null && !report.error ? valuesFile(report) : ''),
  text(report) {
    const { remainder, objects, supply, file, summary } = report;
    const differences = groupBy(remainder, keyOf).flatMap((same) => [
      nameOf(same[0]),
      ...same.map((one) => `  ${sayDifference(one)}`),
    ]);
    const restarted = objects.filter(({ restarts }) => restarts);
    const body = [
      `Found ${count(summary.values, 'value')}${file === null ? '' : `, written to ${file}`}.`,
      ...(remainder.length > 0
        ? ['No value was found for these differences:', ...differences.map((line) => `  ${line}`)]
        : ['Under them the chart renders what is live.']),
      ...(supply.length > 0
        ? [
            'Give these values yourself, in a file that you keep private:',
            ...supply.map(({ key, reason }) => `  ${key}: ${reason}`),
          ]
        : []),
      restarted.length > 0 ? `Adopting replaces the pods of ${someNames(restarted)}.` : 'Adopting replaces no pod.',
    ];
    return page(report, body, counts(report, ['values', 'equal', 'remainder', 'restart', 'supply']));
  },
  // The remainder says what these findings would.
  warnings: ({ objects }) => warningLines(objects, ({ code }) => !['left-behind', 'twin', 'downgrade'].includes(code)),
};
