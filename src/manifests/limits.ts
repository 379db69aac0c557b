const MIB = 1024 * 1024;

/** Far above real charts (etcd stores at most about 1.5 MiB an object), and low enough to bound time and memory. */
export const LIMITS = {
  inputBytes: 64 * MIB,
  depth: 256,
  /** How much aliases may add to one document. */
  aliasBytes: 8 * MIB,
  mergedKeys: 1_000_000,
} as const;

export function inMib(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
