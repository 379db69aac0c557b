import { UsageError } from './errors.js';

const UNITS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};
const MAX_TIMER_MS = 2 ** 31 - 1;

/** In milliseconds. As Go reads it, and as kubectl does: a bare number is seconds. */
export function parseDuration(text: string): number {
  const part = /(\d+\.?\d*|\.\d+)([nuµμm]?s|m|h)/g;
  const spelled = /^\d+$/.test(text) ? `${text}s` : text.replace(/^\+/, '');
  if (spelled === '' || spelled.replace(part, '') !== '')
    throw new UsageError(`${JSON.stringify(text)} is not a duration`, 'Give it as 500ms, 30s or 2m.');
  const total = [...spelled.matchAll(part)].reduce(
    (sum, [, amount, unit = '']) => sum + Number(amount) * (UNITS[unit] ?? 0),
    0,
  );
  return Math.min(total, MAX_TIMER_MS);
}
