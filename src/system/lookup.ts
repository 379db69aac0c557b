/** The reading side of `util/unread.ts`. */

import { unique } from '../util/collections.js';
import { asFailure, type Failure } from '../util/errors.js';
import { toJson } from '../util/json.js';
import { Unread } from '../util/unread.js';
import { mapLimited } from './async.js';

/** Makes a fact of a read. It is read once for each `key`, and its failure is thrown to each rule that asks for it. */
export function lookup<A extends unknown[], T>(
  read: (...args: A) => Promise<T>,
  key: (...args: NoInfer<A>) => string = (...args) => toJson(args),
): (...args: A) => T {
  const answers = new Map<string, () => T>();
  return (...args) => {
    const id = key(...args);
    const answerWith = (answer: () => T) => void answers.set(id, answer);
    if (!answers.has(id)) {
      const unread = new Unread([
        async () => {
          try {
            const value = await read(...args);
            answerWith(() => value);
          } catch (error) {
            answerWith(throwing(asFailure(error)));
            throw error;
          }
        },
      ]);
      answerWith(throwing(unread));
    }
    return (answers.get(id) as () => T)();
  };
}

function throwing(reason: Failure | Unread): () => never {
  return () => {
    throw reason;
  };
}

/** Runs the rule, and reads what it lacks, until it lacks nothing. */
export async function withFacts<T>(concurrency: number, rule: () => T): Promise<T> {
  for (;;) {
    try {
      return rule();
    } catch (stop) {
      if (!(stop instanceof Unread)) throw stop;
      // No read starts after one has failed. The rule meets that failure in its next run, and decides what it means.
      await mapLimited(unique(stop.reads), concurrency, (read) => read()).catch(() => {});
    }
  }
}
