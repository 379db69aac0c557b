/** A probe gives many values a marker each, so that one render shows where each of them lands. */

import { unique } from '../../../util/collections.js';
import { asList, dig, isMap, mapValues, toJson } from '../../../util/json.js';
import type { Shape, ValueKey } from './keys.js';
import type { Assignment } from './settings.js';

export interface Marker {
  id: string;
  key: ValueKey;
  /** A map's one added entry has a marker as its `name`, and another as its `entry`. */
  role: 'scalar' | 'name' | 'entry';
  /** The value whose place it takes. */
  current: unknown;
  /** The marked lists around it, the outermost first. */
  lists: MarkedList[];
}

/** A list whose one item has a marker in each field. */
export interface MarkedList {
  id: string;
  key: ValueKey;
  item: unknown;
  /** The first item that it had. */
  original: unknown;
}

/** Lower-case letters and digits survive what charts do to names. Numbers stay below a million, which Go prints in full. */
const MARKER = /zq\d+qz|(?<!\d)(?:86\d{4}\.0\.0|87\d{4})(?!\d)/gi;
const FIRST_VERSION = 860_000;
const FIRST_NUMBER = 870_000;

/** The fields that charts most often read from the items of an empty list. */
const USUAL_ITEM = { host: '', hosts: [''], mountPath: '', name: '', path: '', secretName: '', value: '' };

export class Probe {
  readonly assignments: Assignment[];
  private readonly markers = new Map<string, Marker>();
  private readonly lists = new Map<unknown, MarkedList>();

  constructor(readonly keys: [ValueKey, Shape][]) {
    this.assignments = keys.map(([key, shape]) => ({ path: key.path, value: this.markKey(key, shape) }));
  }

  /** A text in parts: what the chart wrote, and our markers. */
  split(text: string): (string | Marker)[] {
    const parts: (string | Marker)[] = [];
    let end = 0;
    for (const { 0: found, index } of text.matchAll(MARKER)) {
      const marker = this.markers.get(found.toLowerCase());
      if (!marker) continue;
      parts.push(text.slice(end, index), marker);
      end = index + found.length;
    }
    return [...parts, text.slice(end)].filter(Boolean);
  }

  markersIn(value: unknown): Marker[] {
    return this.split(typeof value === 'string' ? value : toJson(value)).filter((part) => typeof part !== 'string');
  }

  /** The lists whose item a template has printed as text, which shows that they hold strings. */
  misshapenIn(text: string): ValueKey[] {
    return unique([...text.matchAll(/map\[host:(\w+)/g)].flatMap(([, id]) => this.markersIn(id).map(({ key }) => key)));
  }

  /** An item of the list, with what was found for each marker. A field for which nothing was found keeps what it had. */
  fill(marked: unknown, original: unknown, found: Map<string, unknown>): unknown {
    if (isMap(marked)) {
      const fields = Object.entries(marked).map(([name, field]) => [
        name,
        this.fill(field, dig(original, name), found),
      ]);
      return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
    }
    const id = this.lists.get(marked)?.id ?? String(marked);
    return found.has(id) ? found.get(id) : original;
  }

  private markKey(key: ValueKey, shape: Shape): unknown {
    if (shape === 'map') return { [this.add(key, 'name', undefined, [])]: this.add(key, 'entry', undefined, []) };
    if (shape === 'text' || shape === 'number' || shape === 'version')
      return this.add(key, 'scalar', key.value, [], shape);
    const [first] = asList(key.value);
    return this.markList(key, first ?? (shape === 'items' ? USUAL_ITEM : ''), first, []);
  }

  private markList(key: ValueKey, model: unknown, original: unknown, around: MarkedList[]): unknown[] {
    const list: MarkedList = { id: '', key, item: undefined, original };
    const lists = [...around, list];
    const mark = (value: unknown, had: unknown): unknown => {
      if (Array.isArray(value)) return value.length > 0 ? this.markList(key, value[0], dig(had, 0), lists) : value;
      if (isMap(value)) return mapValues(value, (field, name) => mark(field, dig(had, name)));
      return typeof value === 'string' || typeof value === 'number'
        ? this.add(key, 'scalar', had, lists, typeof value === 'number' ? 'number' : 'text')
        : value;
    };
    list.item = mark(model, original);
    list.id = `list ${this.lists.size}`;
    const marked = [list.item];
    this.lists.set(marked, list);
    return marked;
  }

  private add(
    key: ValueKey,
    role: Marker['role'],
    current: unknown,
    lists: MarkedList[],
    shape: 'text' | 'number' | 'version' = 'text',
  ) {
    const { size } = this.markers;
    const text = { text: `zq${size}qz`, number: FIRST_NUMBER + size, version: `${FIRST_VERSION + size}.0.0` }[shape];
    this.markers.set(String(text), { id: String(text), key, role, current, lists });
    return text;
  }
}
