import { asList, asMap, dig, isEmpty, isMap, type JsonMap } from '../../util/json.js';
import { differences } from './compare.js';
import { sameScalar } from './equal.js';
import { labelBy } from './lists.js';
import { inApplyOrder, inKeyOrder, interleave } from './order.js';
import type { Schema } from './schema.js';

export interface MergeRules {
  schema: Schema;
  /** Client-side Helm merges built-in kinds strategically, and others as plain JSON. Server-side, it applies. */
  strategy: 'strategic' | 'json' | 'apply';
  /** The server will not see the result, so guess what it would drop and what it would fill in again. */
  offline?: { builtIn: boolean } | undefined;
}

/** Fields that Go leaves out when they are false or 0. OpenAPI does not say which those are. */
const OMITTED_ZERO =
  /^(?:host(?:Network|PID|IPC|Port)|readOnly|stdin|stdinOnce|tty|paused|minReadySeconds|initialDelaySeconds|publishNotReadyAddresses|preserveUnknownFields|priority)$/;

/** The live object once `desired` is written over it. What only `previous` set is removed; other live fields stay. */
export function merge(live: JsonMap, desired: JsonMap, previous: JsonMap | undefined, rules: MergeRules): JsonMap {
  const { strategy, offline } = rules;

  const mergeValue = (current: unknown, wanted: unknown, earlier: unknown, schema: Schema): unknown => {
    if (wanted === undefined) {
      if (earlier === undefined) return current;
      const removesOwnFields = strategy === 'apply' && isMap(current) && isMap(earlier) && !schema.isAtomic;
      return removesOwnFields ? mergeMap(current, {}, earlier, schema) : undefined;
    }
    if (wanted === null) return undefined;
    if (Array.isArray(wanted)) return mergeList(asList(current), wanted, asList(earlier), schema);
    if (isMap(wanted)) return mergeMap(asMap(current), wanted, asMap(earlier), schema);
    return sameScalar(current, wanted, schema) ? current : wanted;
  };

  const mergeMap = (current: JsonMap, wanted: JsonMap, earlier: JsonMap, schema: Schema): JsonMap => {
    const replaces = strategy === 'apply' ? schema.isAtomic : strategy === 'strategic' && schema.isUnion;
    const keys = Object.keys(replaces && !isEmpty(wanted) ? wanted : { ...current, ...wanted });
    const dropsEmpty = offline?.builtIn && !schema.isFreeForm;
    const fields = keys.flatMap((key) => {
      const [now, next] = [dig(current, key), dig(wanted, key)];
      if (dropsEmpty && now === undefined && isOmitted(key, next)) return [];
      const value = mergeValue(now, next, dig(earlier, key), schema.field(key));
      return value === undefined ? [] : [[key, value]];
    });
    return Object.fromEntries(fields);
  };

  const mergeList = (current: unknown[], wanted: unknown[], earlier: unknown[], schema: Schema): unknown[] => {
    const { items } = schema;
    const merges = strategy === 'apply' || (strategy === 'strategic' && schema.patchKeys);
    const by = (keys: string[] | undefined) => labelBy(keys, schema, current, wanted);
    const label = merges ? (strategy === 'strategic' && by(schema.patchKeys)) || by(schema.applyKeys) : undefined;
    if (label) {
      const [now, before] = [current, earlier].map((list) => new Map(list.map((item) => [label(item), item])));
      const merged = wanted.map((item) => mergeValue(now?.get(label(item)), item, before?.get(label(item)), items));
      const named = new Set([...wanted, ...earlier].map(label));
      const liveOnly = current.filter((item) => !named.has(label(item)));
      if (strategy === 'apply') return inApplyOrder(liveOnly, merged, current, label);
      return inKeyOrder(interleave(liveOnly, merged, current, label), wanted, schema.patchKeys?.[0], liveOnly);
    }
    const [key] = { strategic: schema.patchKeys, apply: schema.applyKeys, json: [] }[strategy] ?? [];
    if (key !== undefined) return mergeRepeated(current, wanted, earlier, key, items);
    if (!offline) return wanted;
    // Such a list is replaced whole; but extra fields in otherwise equal items are most likely defaults.
    const merged = wanted.map((item, index) => mergeValue(current[index], item, earlier[index], items));
    return differences(current, merged, schema).length === 0 ? current : wanted;
  };

  /** A key stands twice, so the chart's items take the place of all that have their keys. */
  const mergeRepeated = (current: unknown[], wanted: unknown[], earlier: unknown[], key: string, items: Schema) => {
    const named = new Set([...wanted, ...earlier].map((item) => dig(item, key)));
    const isLiveOnly = (item: unknown) => dig(item, key) !== undefined && !named.has(dig(item, key));
    const own = current.filter((item) => !isLiveOnly(item));
    // A live-only item comes first, since a variable can refer only to one before it.
    const result = inKeyOrder([...current.filter(isLiveOnly), ...wanted], wanted, key);
    const merged = result
      .slice(result.length - wanted.length)
      .map((item, index) => mergeValue(own[index], item, undefined, items));
    const isAsBefore = earlier.length === 0 || differences(earlier, wanted).length === 0;
    return isAsBefore && differences(own, merged).length === 0 ? current : result;
  };

  return mergeMap(live, desired, previous ?? {}, rules.schema);
}

function isOmitted(key: string, value: unknown): boolean {
  if (value === false || value === 0) return OMITTED_ZERO.test(key);
  return value === '' || (typeof value === 'object' && value !== null && isEmpty(value));
}
