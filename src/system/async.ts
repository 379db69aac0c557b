import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';

const POLL_MS = 100;

/** The first answer that is not false or undefined. Undefined when none has come in time. */
export async function pollUntil<T>(limitMs: number, ask: () => Promise<T | false | undefined>): Promise<T | undefined> {
  for (const deadline = Date.now() + limitMs; ; await sleep(POLL_MS)) {
    const answer = await ask();
    if (answer) return answer;
    if (Date.now() > deadline) return undefined;
  }
}

/** Runs at most `limit` works at once, in the order in which they come. A limit may be a count of 0, or a fraction. */
export const limiter = (limit: number) => pLimit(Math.max(1, Math.floor(limit)));

/**
 * Maps with at most `limit` calls under way, keeping the order. After a failure nothing new starts, and the calls under
 * way finish before it is thrown: no write is left running unobserved.
 */
export async function mapLimited<T, R>(
  items: readonly T[],
  limit: number,
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const errors: unknown[] = [];
  const results = await limiter(limit).map(items, async (item) => {
    try {
      if (errors.length === 0) return await work(item);
    } catch (error) {
      errors.push(error);
    }
  });
  if (errors.length > 0) throw errors[0];
  return results as R[];
}

/** Runs `work` when first asked, and gives every caller that one result. */
export function once<T>(work: () => Promise<T>): () => Promise<T> {
  return memoized<T, []>(work, () => '');
}

/** Runs `work` once for each key, which is by default its first argument. A failure is kept too, so it costs one request. */
export function memoized<T, A extends unknown[] = [key: string]>(
  work: (...args: A) => Promise<T>,
  keyOf = (...args: NoInfer<A>): unknown => args[0],
): (...args: A) => Promise<T> {
  const results = new Map<unknown, Promise<T>>();
  return (...args) => {
    const key = keyOf(...args);
    const result = results.get(key) ?? work(...args);
    results.set(key, result);
    return result;
  };
}
