/** Each difference between a rendered object and a live one, down to single scalars and single lines of a text. */

import { isDeepStrictEqual } from 'node:util';
import { quantity } from '../../../objects/compare/equal.js';
import { shapeOf } from '../../../objects/compare/path.js';
import { isClaim, isSecret } from '../../../objects/kubernetes.js';
import { isRole, lackingPermissions, permissionsOf, verbsByTarget } from '../../../objects/permissions.js';
import { isWorkload } from '../../../objects/workloads/workloads.js';
import { unique } from '../../../util/collections.js';
import { asList, asMap, dig, isMap, type JsonMap, toJson } from '../../../util/json.js';
import { align } from './align.js';
import { isContainer, speltLike, withAllInArgs } from './command-line.js';
import {
  asSettings,
  below,
  idOf,
  inside,
  isWithin,
  itemOf,
  type LiveCopy,
  type LiveValue,
  linesOf,
  type Site,
} from './objects.js';
import { HANDLERS, protectionsIn } from './protections.js';
import { isBlank } from './settings.js';

export interface Gap extends Site {
  id: string;
  /** `missing` is only live, `extra` is only rendered, and `order` is that of a list's items. A `protection` is an extra that stays. */
  type: 'changed' | 'missing' | 'extra' | 'order' | 'protection';
  rendered?: unknown;
  live?: unknown;
  weight: number;
  /** The live object lacks the field. `live` follows from its other fields. */
  isInferred?: boolean;
}

const WEIGHTS = { changed: 3, missing: 2, extra: 2, order: 1, protection: 0 };
/** Another name makes a second object, and a selector cannot be changed in place. */
const GRAVE = /^metadata\.name$|^spec\.selector\./;
const QUANTITY = /\b(?:resources|hard|limits|requests|capacity|sizeLimit|averageValue)\b/;
/** Go keeps these when they are false or 0, and they mean something else when they are unset. */
const ZERO_COUNTS =
  /^(?:replicas|automount|enableService|allowPrivilege|privileged|hostUsers|runAs|readOnlyRoot|fsGroup|max[A-Z]|minAvailable|revisionHistory|terminationGrace|optional)/;

export function gapsBetween(rendered: JsonMap, object: LiveCopy): Gap[] {
  const gaps: Gap[] = [];
  // Where one value names several objects, a second copy of a role is better than one of a workload or its data.
  const isCostlyTwin = isWorkload(object) || isClaim(object);
  const [kept, harmful]: [string[], string[]] = [[], []];
  const isProtection = (site: Site) => isWithin(site, kept) && !isWithin(site, harmful);
  const note = (found: Gap['type'], site: Site, values: Pick<Gap, 'rendered' | 'live' | 'isInferred'>) => {
    const type = found === 'extra' && isProtection(site) ? 'protection' : found;
    const shape = shapeOf(site.path);
    const weight = WEIGHTS[type] * (GRAVE.test(shape) ? 4 : 1) * (shape === 'metadata.name' && isCostlyTwin ? 10 : 1);
    gaps.push({ ...site, ...values, id: idOf(site), type, weight });
  };
  const oneSided = (type: 'missing' | 'extra', value: unknown, site: Site): void => {
    const parts = linesOf(value) ?? value;
    // The server reads a null in a node selector as a blank.
    if (value === null && site.path.at(-2) === 'nodeSelector') note(type, site, { rendered: '' });
    if (value === undefined || value === null || (type === 'extra' && saysNothing(value, site))) return;
    // Even an empty handler is one, and a probe may have no second.
    if (type === 'extra' && HANDLERS.includes(String(site.path.at(-1))) && isBlank(value))
      note(type, site, { rendered: value });
    // An item counts once, since a blank in one of its fields does not take it away.
    const isItem = type === 'extra' && isMap(value) && typeof site.path.at(-1) === 'object';
    if (isItem) note(type, site, { rendered: toJson(value) });
    else if (Array.isArray(parts))
      for (const [index, item] of parts.entries()) oneSided(type, item, below(site, itemOf(item, index)));
    else if (isMap(value)) for (const [key, field] of Object.entries(value)) oneSided(type, field, below(site, key));
    else note(type, site, type === 'missing' ? { live: value } : { rendered: value });
  };
  const compareLists = (items: unknown[], live: LiveValue, site: Site) => {
    const held = asList(live.held);
    const pairs = align(items, asList(live.written ?? held), String(site.path.at(-1)));
    const order = [...items.keys()].flatMap((index) => pairs.get(index) ?? []);
    const paired = new Set(order);
    for (const [index, item] of items.entries()) {
      const other = pairs.get(index);
      if (other === undefined) oneSided('extra', item, below(site, itemOf(item, held.length + index)));
      else compare(item, inside(live, other), below(site, itemOf(held[other], other)));
    }
    for (const [index, item] of asList(live.written).entries())
      if (!paired.has(index)) oneSided('missing', item, below(site, itemOf(item, index)));
    if (order.some((other, index) => other < (order[index - 1] ?? 0))) note('order', site, {});
  };
  const compareMaps = (given: JsonMap, found: LiveValue, site: Site) => {
    let [value, live] = [given, found];
    if (isContainer(site) || (isWorkload(object) && 'containers' in given)) {
      const protections = protectionsIn(given, asMap(found.held), rendered, object);
      const idsOf = (paths: string[][]) => paths.map((path) => idOf(path.reduce(below, site)));
      kept.push(...idsOf(protections.kept));
      harmful.push(...idsOf(protections.harmful));
      for (const { path, live: wanted } of protections.astray)
        note('changed', path.reduce(below, site), { rendered: dig(given, ...path), live: wanted, isInferred: true });
    }
    if (isContainer(site)) {
      // Another split replaces the pods, and changes nothing else.
      const [own, its] = [given, found.held].map((one) => asList(dig(one, 'command')).length);
      if (own && its && own !== its) note('order', below(site, 'command'), {});
      [value, live] = [
        withAllInArgs(speltLike(given, found.held)),
        { held: withAllInArgs(found.held), written: withAllInArgs(found.written) },
      ];
    }
    for (const key of unique([...Object.keys(value), ...Object.keys(asMap(live.written))]))
      compare(dig(value, key), inside(live, key), below(site, key));
  };
  const compareRules = (rules: unknown, held: unknown, site: Site) => {
    for (const [type, own, others] of [
      ['missing', held, rules],
      ['extra', rules, held],
    ] as const)
      for (const [index, rule] of asList(own).entries()) {
        const at = below(site, itemOf(rule, type === 'missing' ? index : asList(held).length + index));
        const lacking = lackingPermissions(permissionsOf({ rules: [rule] }), permissionsOf({ rules: others }));
        for (const [target, verbs] of verbsByTarget(lacking))
          note(type, below(at, target), { [type === 'missing' ? 'live' : 'rendered']: `${target} ${verbs}` });
      }
  };
  const compare = (value: unknown, live: LiveValue, site: Site): void => {
    const { held, written } = live;
    const lines =
      !isSecret(object) &&
      typeof value === 'string' &&
      typeof held === 'string' &&
      value !== held &&
      (linesOf(value) ?? linesOf(held));
    const parsed = isSecret(object) || value === held ? undefined : asSettings(value, held);
    if (held === undefined || held === null) oneSided('extra', value, site);
    else if (value === undefined || value === null) oneSided('missing', written, site);
    else if (isMap(value) && isMap(held)) compareMaps(value, live, site);
    else if (isRole(object) && shapeOf(site.path) === 'rules') compareRules(value, held, site);
    else if (Array.isArray(value) && Array.isArray(held)) compareLists(value, live, site);
    else if (parsed) {
      note('order', site, { rendered: value });
      compare(parsed[0], { held: parsed[1], written: parsed[1] }, site);
    } else if (lines)
      compareLists(
        String(value).split('\n'),
        { held: String(held).split('\n'), written: String(held).split('\n') },
        site,
      );
    else if (value === '' && written === undefined) return;
    else if (isSame(value, held, site)) return;
    // Nobody chose what the server filled in.
    else
      note(written === undefined && isProtection(site) ? 'protection' : 'changed', site, {
        rendered: value,
        live: held,
      });
  };
  compare(rendered, object, { object, path: [] });
  return gaps;
}

export function isSame(rendered: unknown, held: unknown, { path }: Site): boolean {
  const plain = typeof rendered === 'bigint' ? Number(rendered) : rendered;
  return isDeepStrictEqual(plain, held) || (QUANTITY.test(shapeOf(path)) && quantity(plain) === quantity(held));
}

/** The server would drop it, or it is what holds anyway. */
function saysNothing(value: unknown, { path }: Site): boolean {
  if (value === true) return /^(?:hostUsers|enableServiceLinks|automount)/.test(String(path.at(-1)));
  const isEntry =
    /^(?:data|labels|annotations|nodeSelector|matchLabels|selector)$/.test(String(path.at(-2))) ||
    typeof path.at(-1) !== 'string';
  return (
    !value && !isEntry && path.at(-1) !== 'storageClassName' && (value === '' || !ZERO_COUNTS.test(String(path.at(-1))))
  );
}
