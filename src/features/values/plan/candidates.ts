/** Turns what a probe has shown into settings to try. A render decides on each. */

import { isDeepStrictEqual } from 'node:util';
import { formatPath, shapeOf } from '../../../objects/compare/path.js';
import { isSecret } from '../../../objects/kubernetes.js';
import { groupBy } from '../../../util/collections.js';
import { dig, isMap, toJson } from '../../../util/json.js';
import { type Comparison, gapsAt, weightOf } from './distance.js';
import type { Gap } from './gaps.js';
import { isNaming, type ValueKey } from './keys.js';
import { type Landing, Landings } from './landings.js';
import type { Marker, Probe } from './markers.js';
import type { Pairs } from './match.js';
import type { Site } from './objects.js';
import { dotted, isBlank, type Setting } from './settings.js';

export function candidatesFrom(probe: Probe, pairs: Pairs, state: Comparison, loose: boolean): Setting[] {
  const landings = new Landings(probe, loose, state);
  for (const [object, live] of pairs) {
    // No value is ever taken from a Secret's data.
    landings.walk(isSecret(live) ? { metadata: object.content.metadata } : object.content, live, {
      object: live,
      path: [],
    });
  }
  const { found } = landings;
  return [...fromScalars(found), ...fromLists(found), ...fromMaps(found)].flatMap(withBracesEscaped);
}

/** A chart that passes a value through `tpl` would take live text with braces for a template. */
function withBracesEscaped(setting: Setting): Setting[] {
  const json = toJson(setting.assignments);
  const escaped = json.replace(/"(?:\\.|[^"\\])*"/g, (text) => text.replaceAll('{{', '{{`{{`}}'));
  return escaped === json ? [setting] : [setting, { ...setting, assignments: JSON.parse(escaped) }];
}

function fromScalars(landings: Landing[]): Setting[] {
  const isFree = ({ role, lists }: Marker) => role === 'scalar' && lists.length === 0;
  const all = landings.flatMap(({ scalars = [], sites }) => {
    const found = [...scalars].filter(([marker]) => isFree(marker));
    return found.length > 0 ? [{ found, sites }] : [];
  });
  const keeps = ([{ current }, value]: [Marker, unknown]) =>
    value === undefined || value === '' ? isBlank(current) : toJson(value) === toJson(current);
  const kept = new Set(all.flatMap(({ found }) => found.filter(keeps).map(([marker]) => marker)));
  const settings = all.flatMap(({ found, sites }) => {
    const changes = found.filter((one) => !keeps(one));
    // A value that is right in one place cannot be changed for another. A name may, since another name may mend that.
    const [first] = changes;
    if (!first || changes.some(([marker]) => kept.has(marker) && !isNaming(marker.key))) return [];
    // Null means none. A blank is for the template that fails on null, or prints it.
    const needsBlank = changes.some(([{ current }, value]) => value === undefined && typeof current === 'string');
    return (needsBlank ? [null, ''] : [null]).map((none) => ({
      assignments: changes.map(([{ key, current }, value]) => ({
        path: key.path,
        value: value ?? (typeof current === 'string' ? none : null),
      })),
      group: first[0].key.name,
      sites,
    }));
  });
  return groupBy(settings, ({ assignments }) => toJson(assignments)).map((same) => ({
    ...same[0],
    sites: same.flatMap(({ sites }) => sites),
  }));
}

/** A list that is rendered in several places gets the items that all of them have. Failing that, each place's are tried. */
function fromLists(landings: Landing[]): Setting[] {
  const lists = landings.flatMap(({ list, sites }) => (list ? [{ ...list, sites }] : []));
  return groupBy(lists, ({ marked }) => marked.id).flatMap((places) => {
    const { key } = places[0].marked;
    const common = places[0].items.filter((item) =>
      places.every(({ items }) => items.some((other) => isDeepStrictEqual(item, other))),
    );
    const isWhole = places.every(({ marked }) => typeof marked.item !== 'object' || isBlank(marked.original));
    const choices = [common, ...(isWhole ? [] : places.map(({ items }) => items))].filter(
      (items) => !isDeepStrictEqual(items, key.value) && (items.length > 0 || !isBlank(key.value)),
    );
    return groupBy(choices, toJson).map(([value]) => ({
      assignments: [{ path: key.path, value }],
      group: key.name,
      sites: places.flatMap(({ sites }) => sites),
    }));
  });
}

/** A chart works these out. A value would freeze them. */
const BOOKKEEPING = /^(?:helm\.sh\/chart|app\.kubernetes\.io\/(?:version|managed-by)|checksum\/.*)$/;

/** Each entry is tried by itself, if it is right in every place where the map is rendered. */
function fromMaps(landings: Landing[]): Setting[] {
  return groupBy(
    landings.flatMap(({ map, sites }) => (map ? { ...map, sites } : [])),
    ({ key }) => key.name,
  ).flatMap((places) => {
    const { key } = places[0];
    const entries = Object.entries(Object.assign({}, ...places.map(({ patch }) => patch))).filter(
      ([name, value]) => value === null || !BOOKKEEPING.test(name),
    );
    const holds = ([name, value]: [string, unknown]) =>
      places.every(({ patch, live }) =>
        isDeepStrictEqual(Object.hasOwn(patch, name) ? patch[name] : (dig(live, name) ?? null), value),
      );
    const single = entries.filter(holds).map(([name, value]) => ({
      assignments: [{ path: [...key.path, name], value }],
      group: key.name,
      sites: places.flatMap(({ sitesOf }) => sitesOf(name)),
    }));
    // A map that takes the place of the chart's selector needs the entries that are right already, too.
    const selector = places.find(({ sites }) =>
      sites.some(({ path }) => shapeOf(path) === 'spec.selector.matchLabels'),
    );
    if (!selector || !isBlank(key.value) || !isDeepStrictEqual(selector.patch, selector.live)) return single;
    return [
      {
        assignments: [{ path: key.path, value: selector.patch }],
        group: key.name,
        sites: selector.sites,
        isSelector: true,
      },
    ];
  });
}

/** A value that names a Secret may also keep the chart from rendering it, which mends that Secret's differences. */
export function sitesOf(setting: Setting, { pairs }: Comparison): Site[] {
  const secrets = [...pairs.values()].filter(
    (live) => isSecret(live) && setting.assignments.some(({ value }) => value === live.name),
  );
  return [...setting.sites, ...secrets.map((object) => ({ object, path: [] }))];
}

/** The settings that can be tried in one render, the most promising first. No two are for the same key or the same gap. */
export function nextBatch(candidates: Setting[], state: Comparison): Setting[] {
  const ranked = candidates
    .map((setting) => ({
      setting,
      gaps: gapsAt(state, sitesOf(setting, state)),
      size: toJson(setting.assignments.filter(({ value }) => value !== null)).length,
      isGlobal: setting.group.startsWith('global'),
    }))
    .filter(({ gaps }) => gaps.length > 0)
    .sort(
      (a, b) =>
        weightOf(b.gaps) - weightOf(a.gaps) ||
        a.setting.sites.length - b.setting.sites.length ||
        Number(a.isGlobal) - Number(b.isGlobal) ||
        a.size - b.size,
    );
  const claimed = new Map<unknown, string>();
  return ranked.flatMap(({ setting, gaps }) => {
    const paths = setting.assignments.map(({ path }) => dotted(path));
    if (
      paths.some((path) => claimed.has(path)) ||
      gaps.some((gap) => (claimed.get(gap) ?? setting.group) !== setting.group)
    )
      return [];
    for (const claim of [...paths, ...gaps]) claimed.set(claim, setting.group);
    return [setting];
  });
}

/** Where no marker leads to a field: wherever the render has just this value, the live one is worth a try. */
export function guessesFor({ name, path, value }: ValueKey, { gaps }: Comparison, isProbed: boolean): Setting[] {
  if (isMap(value))
    return gaps
      .filter((gap) => gap.isInferred && gap.rendered === undefined && gap.path.at(-2) === path.at(-1))
      .map((gap) => ({
        assignments: [{ path: [...path, String(gap.path.at(-1))], value: gap.live }],
        group: name,
        sites: [gap],
      }));
  if (typeof value === 'object' || value === undefined || value === '') return [];
  const own = String(path.at(-1)).toLowerCase();
  // A chart may print a switch, and the live text be neither true nor false.
  const isPrinted = (gap: Gap) =>
    typeof gap.live === 'string' && formatPath(gap.path).toLowerCase().replaceAll('_', '').includes(own);
  return gaps
    .filter(
      ({ type, rendered, object }) => type === 'changed' && !isSecret(object) && String(rendered) === String(value),
    )
    .filter((gap) =>
      typeof value === 'boolean'
        ? isPrinted(gap) && !/^(?:true|false)$/.test(String(gap.live))
        : !isProbed || gap.isInferred,
    )
    .map((gap) => ({ assignments: [{ path, value: gap.live }], group: name, sites: [gap] }));
}
