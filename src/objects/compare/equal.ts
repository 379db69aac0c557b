import type { Schema } from './schema.js';

const QUANTITY = /^([-+]?(?:\d+\.?\d*|\.\d+))(?:([KMGTPE])i|([numkMGTPE])|[eE]([-+]?\d+))?$/;
const EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

export function quantity(value: unknown): number {
  const match = typeof value === 'string' || typeof value === 'number' ? QUANTITY.exec(String(value)) : null;
  if (!match) return Number.NaN;
  const [, digits, binary, decimal = '', exponent] = match;
  if (binary) return Number(digits) * 1024 ** ('KMGTPE'.indexOf(binary) + 1);
  return Number(`${digits}e${exponent ?? EXPONENTS[decimal] ?? 0}`);
}

/** Whether two scalars mean the same. `1000m` equals `1` only in a field that holds a quantity. */
export function sameScalar(a: unknown, b: unknown, schema: Schema): boolean {
  // The server's JSON is read as doubles, so that is as far as large integers can be compared.
  const plain = (value: unknown) => (typeof value === 'bigint' ? Number(value) : value);
  return plain(a) === plain(b) || (schema.isQuantity && quantity(a) === quantity(b));
}
