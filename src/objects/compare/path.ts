import { asMap, dig, type JsonMap, without } from '../../util/json.js';

/** A map key, or a list item: its index in the live object and how people would name it. */
export type Segment = string | { index: number; label: string };
export type Path = Segment[];

export function formatPath(path: Path): string {
  const format = (segment: Segment) => {
    if (typeof segment !== 'string') return `[${segment.label}]`;
    return /^[\w-]+$/.test(segment) ? `.${segment}` : `[${JSON.stringify(segment)}]`;
  };
  return path.map(format).join('').replace(/^\./, '');
}

/** The map keys alone, such as `spec.containers.ports`: what the rules match against. */
export function shapeOf(path: Path): string {
  return path.filter((segment) => typeof segment === 'string').join('.');
}

function stepsOf(path: Path): (string | number)[] {
  return path.map((segment) => (typeof segment === 'string' ? segment : segment.index));
}

export function valueAt(root: unknown, path: Path): unknown {
  return dig(root, ...stepsOf(path));
}

/** Every value at a dotted path, through any lists on the way. */
export function valuesAt(root: unknown, path: string): unknown[] {
  return path.split('.').reduce((found, key) => found.flatMap((value) => dig(value, key) ?? []), [root]);
}

export function jsonPointer(path: Path): string {
  return stepsOf(path)
    .map((step) => `/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`)
    .join('');
}

/** `target`, with the value that `source` has under these keys, or without one where that has none. */
export function withValueAt(target: JsonMap, keys: string[] | undefined, source: unknown): JsonMap {
  const [key, ...rest] = keys ?? [];
  if (key === undefined) return target;
  const value = rest.length > 0 ? withValueAt(asMap(target[key]), rest, dig(source, key)) : dig(source, key);
  return value === undefined ? without(target, [key]) : { ...target, [key]: value };
}

/** Whether a field is the other one, or lies inside it. Both are written by `formatPath`. */
export function isWithin(path: string, outer: string): boolean {
  return path === outer || path.startsWith(`${outer}.`) || path.startsWith(`${outer}[`);
}
