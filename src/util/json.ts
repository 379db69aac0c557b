export type JsonMap = Record<string, unknown>;

export function isMap(value: unknown): value is JsonMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function asMap(value: unknown): JsonMap {
  return isMap(value) ? value : {};
}

export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** Rules out an object that was read as metadata only, in which every field would seem to be unset. */
type NotPartial<T> = T extends { metadata: object } ? (T extends JsonMap ? unknown : never) : unknown;

/** Follows own properties only, so that a key such as "constructor" is plain data. */
export function dig<T>(value: T & NotPartial<T>, ...keys: (string | number)[]): unknown {
  let current: unknown = value;
  for (const key of keys) {
    if (typeof current !== 'object' || current === null || !Object.hasOwn(current, key)) return undefined;
    current = (current as JsonMap)[key];
  }
  return current;
}

export function without<T>(map: Record<string, T> | undefined, keys: readonly string[]): Record<string, T> {
  return Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => !keys.includes(key)));
}

export function mapValues<T, U>(map: Record<string, T>, change: (value: T, key: string) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));
}

export function isEmpty(value: object): boolean {
  return Object.keys(value).length === 0;
}

/** The parsed text, or undefined when it is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** JSON.stringify that also writes the bigints in which we hold integers above 2^53. */
export function toJson(value: unknown): string {
  try {
    return JSON.stringify(value) ?? 'null';
  } catch {
    return withBigints(value);
  }
}

function withBigints(value: unknown): string {
  if (typeof value === 'bigint') return value.toString();
  if (Array.isArray(value)) return `[${value.map(withBigints).join(',')}]`;
  if (!isMap(value)) return JSON.stringify(value) ?? 'null';
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{${fields.map(([key, field]) => `${JSON.stringify(key)}:${withBigints(field)}`).join(',')}}`;
}

/** `base` with the fields of `extra` set, at any depth. A null is set like any other value. */
export function overlay(base: JsonMap, extra: JsonMap): JsonMap {
  return {
    ...base,
    ...mapValues(extra, (value, key) => (isMap(value) ? overlay(asMap(dig(base, key)), value) : value)),
  };
}

/** JSON in which the order of keys makes no difference. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (!isMap(value)) return toJson(value);
  return `{${Object.keys(value)
    .sort()
    .map((key) => `${toJson(key)}:${canonical(value[key])}`)}}`;
}
