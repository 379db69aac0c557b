import { UsageError } from '../util/errors.js';
import { dig, type JsonMap } from '../util/json.js';

const KEY = String.raw`((?:[a-z\d][-a-z\d.]*/)?[A-Za-z\d](?:[-\w.]*[A-Za-z\d])?)`;
const VALUE = String.raw`(?:[A-Za-z\d](?:[-\w.]*[A-Za-z\d])?)?`;
const EXISTS = new RegExp(String.raw`^(!?)\s*${KEY}$`);
const COMPARES = new RegExp(String.raw`^${KEY}\s*(==?|!=|[<>](?=\s*\d+$))\s*(${VALUE})$`);
const IN_SET = new RegExp(String.raw`^${KEY}\s+(in|notin)\s*\(((?:\s*${VALUE}\s*,)*\s*${VALUE}\s*)\)$`);

export type LabelTest = (labels: JsonMap) => boolean;

/** Reads a selector as `kubectl -l` takes it. */
export function parseLabelSelector(text: string): LabelTest {
  const tests = text.split(/,(?![^(]*\))/).map((term) => parseTerm(term.trim()) ?? invalid(text));
  return (labels) => tests.every((test) => test(labels));
}

function parseTerm(term: string): LabelTest | undefined {
  const [, negated, present] = EXISTS.exec(term) ?? [];
  if (present) return (labels) => (dig(labels, present) === undefined) === Boolean(negated);
  const [, key, operator, operand = ''] = COMPARES.exec(term) ?? IN_SET.exec(term) ?? [];
  if (!key) return undefined;
  if (operator === '<') return (labels) => Number(dig(labels, key)) < Number(operand);
  if (operator === '>') return (labels) => Number(dig(labels, key)) > Number(operand);
  const values: unknown[] = operand.split(',').map((value) => value.trim());
  return (labels) => values.includes(dig(labels, key)) !== (operator === '!=' || operator === 'notin');
}

function invalid(text: string): never {
  throw new UsageError(
    `${JSON.stringify(text)} is not a label selector`,
    "Write it as kubectl takes it: app=web, 'tier in (a,b)' or '!legacy', joined by commas.",
  );
}
