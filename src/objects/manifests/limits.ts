const MIB = 1024 * 1024;

/** Far above real charts (etcd stores at most about 1.5 MiB an object), and low enough to bound time and memory. */
export const LIMITS = {
  inputBytes: 64 * MIB,
  /** Line breaks and YAML punctuation in one stream. The parser's memory follows these, and not the bytes. */
  marks: 5_000_000,
  documents: 200_000,
  /** Scalars and collections in one object. It is compared and sent several times, at a cost that follows these. */
  values: 500_000,
  depth: 256,
  /** How much aliases may add to one document. */
  aliasBytes: 8 * MIB,
  mergedKeys: 1_000_000,
} as const;

export const LIMIT_REMEDY = 'No real manifest comes near this limit: check how it was made.';

export function inDigits(amount: number): string {
  return amount.toLocaleString('en-US');
}

export function inMib(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
