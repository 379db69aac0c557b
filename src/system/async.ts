import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 100;

/** The first answer that is not false or undefined. Undefined when none has come in time. */
export async function pollUntil<T>(limitMs: number, ask: () => Promise<T | false | undefined>): Promise<T | undefined> {
  for (const deadline = Date.now() + limitMs; ; await sleep(POLL_MS)) {
    const answer = await ask();
    if (answer) return answer;
    if (Date.now() > deadline) return undefined;
  }
}

/**
 * Maps with at most `limit` calls under way, keeping the order. After a failure nothing new starts, and the calls under
 * way finish before it is thrown: no write is left running unobserved.
 */
export async function mapLimited<T, R>(
  items: readonly T[],
  limit: number,
  work: (item: T) => Promise<R>,
): Promise<R[]> {
  const results: R[] = [];
  const errors: unknown[] = [];
  const queue = items.entries();
  const worker = async () => {
    for (const [index, item] of queue) {
      if (errors.length > 0) return;
      try {
        results[index] = await work(item);
      } catch (error) {
        errors.push(error);
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(limit, items.length) }, worker));
  if (errors.length > 0) throw errors[0];
  return results;
}

/** Runs `work` when first asked, and gives every caller that one result. */
export function once<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => {
    result ??= work();
    return result;
  };
}

export function memoized<T>(work: (key: string) => Promise<T>): (key: string) => Promise<T> {
  const results = new Map<string, Promise<T>>();
  return (key) => {
    const result = results.get(key) ?? work(key);
    results.set(key, result);
    return result;
  };
}

/** Runs at most `limit` works at once, in the order in which they come. */
export function limiter(limit: number): <T>(work: () => Promise<T>) => Promise<T> {
  const waiting: (() => void)[] = [];
  let free = limit;
  return async (work) => {
    if (free-- <= 0) await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await work();
    } finally {
      free++;
      waiting.shift()?.();
    }
  };
}
