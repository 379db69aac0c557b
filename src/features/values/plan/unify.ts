/** Finds the texts under which a string with markers equals a live string. */

import type { Marker } from './markers.js';

type Parts = (string | Marker)[];
type Solution = Map<Marker, string>;

const MOST_STEPS = 5000;
const SEPARATOR = /[/:@=,._-]/;

/** Of several solutions it takes the one that changes the fewest values. */
export function unify(parts: Parts, live: string): Solution | undefined {
  let best: { solution: Solution; cost: number } | undefined;
  let steps = 0;
  const solve = (rest: Parts, text: string, found: Solution, cost: number, lead = ''): void => {
    const [part, ...others] = rest;
    if (++steps > MOST_STEPS || (best && cost >= best.cost)) return;
    if (part === undefined) {
      if (text === '') best = { solution: found, cost };
      return;
    }
    const [next, ...afterNext] = others;
    // A chart leaves out the separator of a part that is empty, as the "@" of a digest or the "/" of a registry.
    const omit = (marker: Marker, then: Parts, from: string) =>
      solve(then, from, new Map([...found, [marker, '']]), cost + costOf(marker, '', '') + 0.5);
    if (typeof part === 'string') {
      if (text.startsWith(part)) solve(others, text.slice(part.length), found, cost, part.slice(-1));
      const stem = part.slice(0, -1);
      if (typeof next === 'object' && next.role !== 'name' && SEPARATOR.test(part.slice(-1)) && text.startsWith(stem))
        omit(next, afterNext, text.slice(stem.length));
      return;
    }
    for (const end of endsOf(text, next)) {
      const value = text.slice(0, end);
      if ((found.get(part) ?? value) === value)
        solve(others, text.slice(end), new Map([...found, [part, value]]), cost + costOf(part, value, lead));
    }
    if (typeof next === 'string' && next.startsWith('/'))
      omit(part, [next.slice(1), ...afterNext].filter(Boolean), text);
  };
  solve(parts, live, new Map(), 0);
  return best?.solution;
}

/** Where a marker's text may end: anywhere that what follows it could begin, with or without its separator. */
function endsOf(text: string, next: string | Marker | undefined): number[] {
  if (next === undefined) return [text.length];
  const start = typeof next === 'string' ? next.slice(0, -1) : '';
  return Array.from({ length: text.length }, (_, index) => index + 1).filter(
    (end) =>
      text.startsWith(start, end) &&
      (start !== '' || end === text.length || SEPARATOR.test(text.charAt(end)) || text.charAt(end) === next),
  );
}

function costOf({ current, key, role }: Marker, value: string, lead: string): number {
  if (role !== 'scalar') return value === '' || (role === 'name' && value.includes('=')) ? 2 : 1;
  if (value === String(current ?? '')) return 0;
  if (typeof current === 'number' && Number.isNaN(Number(value))) return 5;
  // A tag has no slash, a repository has no digest, and a registry is a host.
  const isOdd =
    (lead === ':' && /[/@]/.test(value)) ||
    (/repository$/i.test(key.name) && /@|:[^/]*$/.test(value)) ||
    (/registry$/i.test(key.name) && value !== '' && !/[.:]|^localhost/.test(value));
  return isOdd ? 4 : value === '' ? 1.5 : 1;
}

/** A captured text as the type that the value has. */
export function typed({ current, key, lists, role }: Marker, value: unknown): unknown {
  const type =
    role !== 'scalar'
      ? undefined
      : current === undefined || current === null || current === ''
        ? lists.length > 0
          ? undefined
          : key.type
        : typeof current;
  if (type === 'string' && typeof value === 'number') return String(value);
  const isNumber = typeof value === 'string' && /^-?(?:0|[1-9]\d{0,5})(?:\.\d*[1-9])?$/.test(value);
  return isNumber && (type === 'number' || type === 'integer') ? Number(value) : value;
}
