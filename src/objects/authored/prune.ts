import { isDeepStrictEqual } from 'node:util';
import { dig, isEmpty, isMap, type JsonMap } from '../../util/json.js';
import type { FieldOwners } from './field-owners.js';

/** A field, or an item of a list, as a rule sees it. */
export interface Field {
  value: unknown;
  owners: FieldOwners;
  parent: JsonMap;
  parentOwners: FieldOwners;
  /** A manifest is being made from the object. Otherwise it is being compared. */
  isExport: boolean;
}

/**
 * What to leave out of a field: all of it when it has this value, or when the function says true; or else what the
 * nested rules say. The rule for a list applies to each of its items.
 */
export type Rule = string | number | boolean | Rules | ((field: Field) => boolean | Rules);
export interface Rules {
  [field: string]: Rule;
}

export interface Pruning {
  /** A map that its rules leave empty says nothing. That holds for Go structs, and not for a custom resource. */
  dropsEmpty: boolean;
  /** The manager's fields outlast an adoption. */
  keepsFields(manager: string): boolean;
}

export function prune(map: JsonMap, rules: Rules, owners: FieldOwners, pruning: Pruning): JsonMap {
  const fields = Object.entries(map).map(([key, value]) => {
    const field = { value, owners: owners.field(key), parent: map, parentOwners: owners, isExport: true };
    return [key, pruneField(field, dig(rules, key) as Rule | undefined, pruning)];
  });
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

export function verdictOf(rule: Rule | undefined, field: Field): boolean | Rules {
  if (typeof rule === 'function') return rule(field);
  return typeof rule === 'object' ? rule : rule !== undefined && field.value === rule;
}

function pruneField(field: Field, rule: Rule | undefined, pruning: Pruning): unknown {
  const { value, owners } = field;
  const verdict = verdictOf(rule, field);
  if (typeof verdict === 'boolean') return verdict ? undefined : value;
  if (typeof value !== 'object' || value === null) return value;
  // Server-side apply compares an atomic value before it fills in defaults, so a shorter one is a conflict.
  if (!isEmpty(value) && owners.managersOfWhole.some(pruning.keepsFields)) return value;
  if (Array.isArray(value)) {
    return value.map((item) => (isMap(item) ? prune(item, verdict, owners.item(item), pruning) : item));
  }
  const pruned = prune(value as JsonMap, verdict, owners, pruning);
  return pruning.dropsEmpty && isEmpty(pruned) ? undefined : pruned;
}

export const always = () => true;

export function equalTo(expected: unknown): Rule {
  return ({ value }) => isDeepStrictEqual(value, expected);
}
