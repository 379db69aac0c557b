/** Walks a probe's render beside a live object, and notes what each marker would have to be. */

import { isDeepStrictEqual } from 'node:util';
import { isRole } from '../../../objects/permissions.js';
import { unique } from '../../../util/collections.js';
import { asList, asMap, asText, dig, isEmpty, isMap, type JsonMap, without } from '../../../util/json.js';
import { align, type Fits } from './align.js';
import { isContainer, speltLike, withAllInArgs, wordsFor } from './command-line.js';
import type { Comparison } from './distance.js';
import { gapsAt } from './distance.js';
import { isSame } from './gaps.js';
import type { ValueKey } from './keys.js';
import type { MarkedList, Marker, Probe } from './markers.js';
import { asSettings, below, inside, itemOf, type LiveValue, linesOf, type Site } from './objects.js';
import { isBlank } from './settings.js';
import { typed, unify } from './unify.js';

/** The markers that landed in one place. A marker is undefined where the live object lacks that place. */
export interface Landing {
  sites: Site[];
  scalars?: Map<Marker, unknown>;
  list?: { marked: MarkedList; items: unknown[] };
  /** `patch` is what the map must be given, and `live` is all that it has there. */
  map?: { key: ValueKey; patch: JsonMap; live: JsonMap; sitesOf(name: string): Site[] };
}

function atSites(landing: Landing, sites: Site[]): Landing {
  return { ...landing, sites, ...(landing.map && { map: { ...landing.map, sitesOf: () => sites } }) };
}

export class Landings {
  readonly found: Landing[] = [];

  /** Unless it is `loose`, a list gets only the live items that stand where its marker does, so their order is kept. */
  constructor(
    private readonly probe: Probe,
    private readonly loose: boolean,
    private readonly state: Comparison,
    /** The lists whose item is being read. */
    private readonly entered: MarkedList[] = [],
  ) {}

  walk(rendered: unknown, live: LiveValue, site: Site): void {
    if (this.probe.markersIn(rendered).length === 0) return;
    if (Array.isArray(rendered)) this.walkList(rendered, live, site);
    else if (isMap(rendered)) this.walkMap(rendered, live, site);
    else this.walkScalar(String(rendered), live, site);
  }

  private walkMap(rendered: JsonMap, live: LiveValue, site: Site): void {
    for (const [name, value] of Object.entries(rendered)) {
      const [marker, ...more] = this.probe.split(name);
      if (isContainer(site) && (name === 'command' || name === 'args')) this.walkWords(name, rendered, live, site);
      else if (typeof marker === 'string') this.walk(value, inside(live, name), below(site, name));
      if (typeof marker !== 'object' || marker.role !== 'name' || more.length > 0) continue;
      const { key } = marker;
      const patch = this.patchOf(rendered, live, key.value, site);
      this.found.push({
        sites: [site],
        map: { key, patch, live: asMap(live.held), sitesOf: (entry) => [below(site, entry)] },
      });
    }
  }

  private walkWords(field: 'command' | 'args', rendered: JsonMap, live: LiveValue, site: Site): void {
    const held = asMap(live.held);
    const isList = (word: unknown) =>
      this.probe.markersIn(word ?? '').some(({ lists, role }) => lists.length > 0 || role === 'name');
    const container = speltLike(rendered, held, isList);
    const other = container[field === 'command' ? 'args' : 'command'];
    const words = isList(other) ? undefined : wordsFor(field, container, held);
    const inner = new Landings(this.probe, this.loose, this.state, this.entered);
    inner.walk(container[field], words ? { held: words, written: words } : inside(live, field), below(site, field));
    // The gaps count the words as if all stood in `args`.
    const sites =
      words || withAllInArgs(held) !== held || field === 'command'
        ? [below(site, 'args'), below(site, 'command')]
        : undefined;
    this.found.push(...inner.found.map((landing) => (sites ? atSites(landing, sites) : landing)));
  }

  /** What Helm must merge into the map that it has, `current`, so that the rendered map becomes the live one. */
  private patchOf(rendered: JsonMap, live: LiveValue, current: unknown, site: Site): JsonMap {
    const names = unique([...Object.keys(asMap(live.written)), ...Object.keys(rendered)]);
    const entries = names.flatMap((name): [string, unknown][] => {
      const [value, other, own] = [dig(rendered, name), inside(live, name), dig(current, name)];
      if (this.probe.markersIn(name).length > 0) return [];
      const at = [below(site, name)];
      if (gapsAt({ gaps: this.state.protections }, at).length > 0 && gapsAt(this.state, at).length === 0) return [];
      if (other.held === undefined) return own !== undefined && !isBlank(value) ? [[name, null]] : [];
      if (isMap(value) && isMap(other.held)) {
        const inner = this.patchOf(value, other, own, below(site, name));
        return isEmpty(inner) ? [] : [[name, inner]];
      }
      const wanted = other.written ?? other.held;
      return [other.held, wanted].some((one) => isSame(value, one, below(site, name))) ? [] : [[name, wanted]];
    });
    return Object.fromEntries(entries);
  }

  private walkScalar(text: string, live: LiveValue, site: Site): void {
    const parts = this.probe.split(text);
    const [only] = parts;
    const { held, written } = live;
    if (parts.length === 1 && typeof only === 'object') {
      const isSet = !isBlank(only.current) && typeof held !== 'object';
      this.note([[only, (isSet ? held : written) ?? undefined]], site);
    } else if (held === undefined || held === null)
      this.note(
        this.probe.markersIn(text).map((marker) => [marker, undefined]),
        site,
      );
    else if (typeof held === 'string' && (linesOf(text) || /^[{[]/.test(text))) this.walkText(text, held, site);
    else if (typeof held !== 'object') this.note([...(unify(parts, String(held)) ?? [])], site);
  }

  /** A configuration file is read line by line, and also as YAML or JSON where it is that. */
  private walkText(text: string, held: string, site: Site): void {
    const [rendered, parsed] = asSettings(text, held) ?? [];
    const inner = new Landings(this.probe, this.loose, this.state, this.entered);
    if (parsed) inner.walk(rendered, { held: parsed, written: parsed }, site);
    const byField = inner.found.length;
    inner.walkLines(text, held, site);
    // The lines of a list that is laid out otherwise would say that it is empty.
    const found = inner.found.filter(({ list }, index) => !(parsed && list) || index < byField);
    // The gaps of such a file are by its fields, and those of another by its lines.
    const isByField =
      parsed || gapsAt(this.state, [site]).some(({ type, rendered: whole }) => type === 'order' && whole);
    this.found.push(...found.map((landing) => (isByField ? atSites(landing, [site]) : landing)));
  }

  private walkLines(text: string, held: string, site: Site): void {
    const lines = held.split('\n');
    const [first] = this.probe.split(text.trim());
    if (typeof first === 'object' && first.id === text.trim())
      this.note(
        [[first, text.endsWith('\n') && !String(first.current).endsWith('\n') ? held.replace(/\n$/, '') : held]],
        site,
      );
    else if (linesOf(text)) this.walkList(text.split('\n'), { held: lines, written: lines }, site, true);
    else this.note([...(unify(this.probe.split(text), held) ?? [])], site);
  }

  private walkList(items: unknown[], live: LiveValue, site: Site, areLines = false): void {
    const written = asList(live.written ?? live.held);
    const repeats = items.map((item) => this.repeatedBy(item, areLines));
    const fits: Fits = (item, other) => {
      const parts = typeof item === 'object' ? [] : this.probe.split(String(item));
      return parts.some((part) => typeof part === 'object')
        ? parts.length === 1 || unify(parts, String(other)) !== undefined
        : undefined;
    };
    const pairs = align(
      items.map((item, index) => (repeats[index] ? undefined : item)),
      written,
      String(site.path.at(-1)),
      fits,
    );
    const paired = new Set(pairs.values());
    const siteOf = (index: number) => below(site, itemOf(written[index], index));

    for (const [index, item] of items.entries()) {
      const [marker, other] = [repeats[index], pairs.get(index)];
      if (!marker) {
        this.walk(
          item,
          inside(live, other ?? -1),
          other === undefined ? below(site, itemOf(item, written.length + index)) : siteOf(other),
        );
        continue;
      }
      const around = [...pairs].sort(([a], [b]) => a - b);
      const [from, to] = [
        around.findLast(([one]) => one < index)?.[1] ?? -1,
        around.find(([one]) => one > index)?.[1] ?? written.length,
      ];
      // A role's rules have no order, and the chart may allow the same in other words.
      const slot = [...written.keys()].filter((one) =>
        isRole(site.object) && site.path.length === 1
          ? isBlank(marker.key.value)
            ? gapsAt(this.state, [siteOf(one)]).length > 0
            : !paired.has(one)
          : !paired.has(one) && (this.loose || (one > from && one < to)),
      );
      const list = marker.lists.find((one) => !this.entered.includes(one));
      if (list) this.readItems(list, item, slot, live, site);
      else if (marker.role === 'name') {
        const differing = [...pairs].flatMap(([one, its]) =>
          isDeepStrictEqual(items[one], written[its]) ? [] : [its],
        );
        const surplus = items.filter((_, one) => !repeats[one] && !pairs.has(one));
        this.readEntries(marker, item, [...slot, ...differing], surplus, live, site);
      } else {
        const indent = String(item).search(/\S/);
        this.note(
          [[marker, slot.length > 0 ? slot.map((one) => String(written[one]).slice(indent)).join('\n') : undefined]],
          site,
        );
      }
    }
  }

  /** The marker that makes this item stand for any number of live ones: of a list, of a map's entries, or of a block of text. */
  private repeatedBy(item: unknown, isLine: boolean): Marker | undefined {
    const shallow = (value: unknown): Marker[] =>
      isMap(value)
        ? Object.values(value).flatMap(shallow)
        : Array.isArray(value) || linesOf(value)
          ? []
          : this.probe.markersIn(value);
    const isBlock = ({ id }: Marker) => isLine && String(item).trim() === id;
    return shallow(item).find(
      (marker) =>
        marker.role === 'name' || isBlock(marker) || marker.lists.some((list) => !this.entered.includes(list)),
    );
  }

  /** What the markers in one rendered item are in one live item, by their ids. */
  private readItem(item: unknown, live: LiveValue, site: Site, entered: MarkedList[]): Map<string, unknown> {
    const inner = new Landings(this.probe, true, this.state, entered);
    inner.walk(item, live, site);
    return new Map(
      inner.found.flatMap(({ scalars = [], list }): [string, unknown][] =>
        list ? [[list.marked.id, list.items]] : [...scalars].map(([{ id }, value]) => [id, value]),
      ),
    );
  }

  private readItems(marked: MarkedList, item: unknown, slot: number[], live: LiveValue, site: Site): void {
    const items = slot.flatMap((index) => {
      const other = inside(live, index);
      if (isDeepStrictEqual(item, marked.item)) return [other.written ?? other.held];
      const found = this.readItem(item, other, site, [...this.entered, marked]);
      return [...found.values()].some((value) => value !== undefined)
        ? [this.probe.fill(marked.item, marked.original, found)]
        : [];
    });
    const sites =
      marked.original === undefined ? slot.map((index) => below(site, itemOf(dig(live.held, index), index))) : [site];
    this.found.push({ sites, list: { marked, items } });
  }

  /** A map whose entries are rendered as items, such as arguments or variables. */
  private readEntries(
    marker: Marker,
    item: unknown,
    slot: number[],
    surplus: unknown[],
    live: LiveValue,
    site: Site,
  ): void {
    const entryMarker = this.probe.markersIn(item).find(({ role, key }) => role === 'entry' && key === marker.key);
    const read = (other: LiveValue): [string, unknown][] => {
      const found = this.readItem(item, other, site, this.entered);
      const name = asText(found.get(marker.id));
      // A value that the chart does not print as it is, such as a reference to a Secret, is most often passed on whole.
      return name
        ? [[name, found.get(entryMarker?.id ?? '') ?? (isMap(other.written) ? without(other.written, ['name']) : '')]]
        : [];
    };
    const entries = slot.flatMap((index) => read(inside(live, index)).map((entry) => ({ entry, index })));
    const removed = surplus
      .flatMap((one) => read({ held: one, written: one }))

      // A switch is turned off, and not removed.
      .filter(([name]) => !['undefined', 'boolean'].includes(typeof dig(marker.key.value, name)));
    const patch = Object.fromEntries([...removed.map(([name]) => [name, null]), ...entries.map(({ entry }) => entry)]);
    const sitesOf = (name: string) => {
      const index = entries.find(({ entry }) => entry[0] === name)?.index;
      return [index === undefined ? site : below(site, itemOf(dig(live.held, index), index))];
    };
    this.found.push({ sites: [site], map: { key: marker.key, patch, live: {}, sitesOf } });
  }

  private note(found: [Marker, unknown][], site: Site): void {
    if (found.length > 0)
      this.found.push({
        sites: [site],
        scalars: new Map(found.map(([marker, value]) => [marker, typed(marker, value)])),
      });
  }
}
