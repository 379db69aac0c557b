/** The template actions that read a value. */

import { toJson } from '../../../util/json.js';
import type { Images } from './images.js';
import type { Passwords } from './passwords.js';
import { Expression, escapesFor, Lines, needsJson, quoted } from './template.js';
import { covers, type Each, isSame, present, type Values } from './values.js';
import { type Affixes, type Environment, withoutAffixes } from './variants.js';

/** What all the templates of a chart share. */
export interface ChartScope {
  values: Values;
  images: Images;
  passwords: Passwords;
  environments: Environment[];
  affixes: Affixes;
  /** The names that differ between environments, each with the action that gives it. */
  names: { each: Each; action: string }[];
}

export const END = new Lines('{{- end }}');
export const ifSet = (value: string) => `{{- if not (kindIs "invalid" ${value}) }}`;

/** The action for a text that is, in each environment, the name of one object, or has that environment's affixes. */
export function nameAction(each: Each, { names, affixes, values }: ChartScope): string | undefined {
  const known = names.find((name) => covers(name.each, each));
  if (known) return known.action;
  const bare = each.map((value, index) => {
    const own = affixes[index];
    return value === undefined ? undefined : (own && typeof value === 'string' && withoutAffixes(value, own)) || null;
  });
  const [name] = present(bare);
  if (!name || !isSame(bare)) return undefined;
  const affix = (key: string, all: string[]) => (all.some(Boolean) ? [values.put(all, [key])] : []);
  const parts = [
    ...affix(
      'namePrefix',
      affixes.map(({ prefix }) => prefix),
    ),
    quoted(name),
    ...affix(
      'nameSuffix',
      affixes.map(({ suffix }) => suffix),
    ),
  ];
  return parts.length > 1 ? `(print ${parts.join(' ')})` : undefined;
}

/** Helm reads each number as a float, prints a large one with an exponent, and deletes "<no value>" from a render. */
export function inline(value: string, each: Each): Expression {
  const found = present(each);
  if (found.every((one) => typeof one === 'string' && !one.includes('<no value>')))
    return new Expression(`${value} | quote`);
  const printsWell = (one: unknown) =>
    typeof one === 'boolean' || (Number.isInteger(one) && Math.abs(Number(one)) < 1e6);
  return new Expression(found.every(printsWell) ? value : `${value} | toJson${escapesFor(each)}`);
}

/** `toYaml` drops the line break at the end of a text, so other structures are written as JSON. */
export function isPlainStructure(each: Each): boolean {
  return present(each).every((value) => typeof value === 'object') && !toJson(each).includes('\\n') && !needsJson(each);
}
