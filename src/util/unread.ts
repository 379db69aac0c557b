/**
 * How a plan stays free of I/O, and still costs no request that it does not need. A rule that asks for a fact which has
 * not been read is stopped by `Unread`. `system/lookup.ts` reads that fact, and runs the rule again. So a rule must have
 * no side effect, and may catch only a `Failure`.
 */

import { Failure } from './errors.js';
import { toJson } from './json.js';

/** It is no `Error`, because a stack trace for each of a thousand objects would cost more than the rule. */
export class Unread {
  constructor(readonly reads: (() => Promise<void>)[]) {}
}

/** `map` for a rule that asks for facts. What all the items lack is then read at once. */
export function each<T, R>(items: readonly T[], rule: (item: T) => R): R[] {
  const reads: Unread['reads'][] = [];
  const results = items.map((item) => {
    try {
      return rule(item);
    } catch (stop) {
      if (!(stop instanceof Unread)) throw stop;
      reads.push(stop.reads);
      return undefined as R;
    }
  });
  if (reads.length > 0) throw new Unread(reads.flat());
  return results;
}

/** The same for rules of different types. */
export function all<T extends unknown[]>(...rules: { [K in keyof T]: () => T[K] }): T {
  return each(rules as (() => unknown)[], (rule) => rule()) as T;
}

/** The rule's result, or the failure that it or one of its reads ends in. */
export function orFailure<T>(rule: () => T): T | Failure {
  try {
    return rule();
  } catch (error) {
    if (error instanceof Failure) return error;
    throw error;
  }
}

/** A rule that is worked out once for the same facts and arguments, however often it is asked. */
export function remembered<F extends object, A extends unknown[], T>(rule: (facts: F, ...args: A) => T) {
  const byFacts = new WeakMap<F, Map<string, T>>();
  return (facts: F, ...args: A): T => {
    const [results, key] = [byFacts.get(facts) ?? new Map<string, T>(), toJson(args)];
    byFacts.set(facts, results);
    if (!results.has(key)) results.set(key, rule(facts, ...args));
    return results.get(key) as T;
  };
}
