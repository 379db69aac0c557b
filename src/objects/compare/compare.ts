import { unique } from '../../util/collections.js';
import { asMap, dig, isEmpty, isMap } from '../../util/json.js';
import { sameScalar } from './equal.js';
import { labelBy } from './lists.js';
import type { Path } from './path.js';
import { type Schema, UNKNOWN } from './schema.js';

export interface Difference {
  path: Path;
  before: unknown;
  after: unknown;
}

/** The smallest fields in which two values differ. List items are matched by name where they have one. */
export function differences(before: unknown, after: unknown, schema: Schema = UNKNOWN, path: Path = []): Difference[] {
  const [a, b] = [before ?? undefined, after ?? undefined];
  if (Array.isArray(a) && Array.isArray(b)) return listDifferences(a, b, schema, path);
  const isFilledMap = (value: unknown) => isMap(value) && !isEmpty(value);
  const wholeItem = typeof path.at(-1) === 'object';
  if ((isMap(a) && isMap(b)) || (!wholeItem && isFilledMap(a ?? b) && (a === undefined || b === undefined))) {
    const keys = unique([...Object.keys(asMap(a)), ...Object.keys(asMap(b))]);
    return keys.flatMap((key) => differences(dig(a, key), dig(b, key), schema.field(key), [...path, key]));
  }
  return sameScalar(a, b, schema) ? [] : [{ path, before: a, after: b }];
}

function listDifferences(before: unknown[], after: unknown[], schema: Schema, path: Path): Difference[] {
  const { items } = schema;
  const by = (keys: string[] | undefined) => (keys?.length ? labelBy(keys, schema, before, after) : undefined);
  const label = by(schema.applyKeys) ?? by(['name']);
  if (!label) {
    const inner = before.flatMap((item, index) =>
      differences(item, after[index], items, [...path, { index, label: String(index) }]),
    );
    if (before.length === after.length && (inner.length === 0 || before.every(isMap))) return inner;
    return [{ path, before, after }];
  }
  const [old, now] = [before.map(label), after.map(label)];
  const found = unique([...old, ...now]).flatMap((name) => {
    const index = old.indexOf(name);
    return differences(before[index], after[now.indexOf(name)], items, [...path, { index, label: name }]);
  });
  const order = [old.filter((name) => now.includes(name)), now.filter((name) => old.includes(name))];
  return String(order[0]) === String(order[1]) ? found : [...found, { path, before: order[0], after: order[1] }];
}
