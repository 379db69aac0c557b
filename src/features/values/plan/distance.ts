/** Whether one render is closer to the live objects than another, and breaks nothing that the other had right. */

import { isSecret, keyOf } from '../../../objects/kubernetes.js';
import type { ObjectRef } from '../../../objects/refs.js';
import { mountsOf, volumesOf } from '../../../objects/workloads/volumes.js';
import { isWorkload } from '../../../objects/workloads/workloads.js';
import type { JsonMap } from '../../../util/json.js';
import type { Gap } from './gaps.js';
import type { Pairs } from './match.js';
import { type ChartObject, idOf, type LiveCopy, type Site } from './objects.js';
import { isBlank } from './settings.js';

export interface Comparison {
  objects: ChartObject[];
  pairs: Pairs;
  gaps: Gap[];
  /** What the chart adds, and should. */
  protections: Gap[];
  /** The live objects of the app that nothing rendered stands for. */
  unrendered: LiveCopy[];
}

const STRANGER = 2;
const GAINED = 1000;
/** A workload of the right kind, whose name may still be wrong. */
const PAIRED = 500;

export function weightOf(gaps: Gap[]): number {
  return gaps.reduce((sum, { weight }) => sum + weight, 0);
}

/** The gaps at these fields, or inside them. */
export function gapsAt({ gaps }: Pick<Comparison, 'gaps'>, sites: Site[]): Gap[] {
  const ids = sites.map(idOf);
  return gaps.filter((gap) => ids.some((id) => gap.id.startsWith(id)));
}

/** The live objects that the render has under their own names. */
export function namesakes({ pairs }: Comparison): LiveCopy[] {
  return [...pairs].flatMap(([object, live]) => (object.name === live.name ? [live] : []));
}

/** A Secret is safest outside the release, where no deploy can overwrite it. So the chart need not render that, unless it is empty. */
const counts = (live: LiveCopy) => (!isSecret(live) || isBlank(live.live.data)) && !live.isTaken;

/** The live objects that `before` renders and `after` does not. */
export function droppedBy(before: Comparison, after: Comparison): LiveCopy[] {
  const kept = new Set(after.pairs.values());
  return [...before.pairs.values()].filter((live) => counts(live) && !kept.has(live));
}

/** Below zero when `after` is closer. Infinity when it breaks something. */
export function change(before: Comparison, after: Comparison): number {
  const [was, is] = [new Set(before.pairs.values()), new Set(after.pairs.values())];
  const [named, nowNamed] = [namesakes(before), namesakes(after)];
  // A pair of two names is only a guess, which must not keep a workload from its live name.
  const namesWorkload = nowNamed.some((live) => isWorkload(live) && !named.includes(live));
  const dropped = droppedBy(before, after).filter((live) => !namesWorkload || isWorkload(live));
  if (dropped.length > 0 || named.some((live) => counts(live) && !nowNamed.includes(live)))
    return Number.POSITIVE_INFINITY;

  const common = new Set([...was].filter((live) => is.has(live) || !counts(live)).map(keyOf));
  const wasProtection = (id: string) =>
    before.protections.some((gap) => gap.id === id) && !before.gaps.some((gap) => gap.id === id);
  const [old = [], now = []] = [before, after].map(({ gaps }) =>
    // A protection that a live value puts astray is mended in the next round.
    gaps.filter(({ object, id }) => (common.has(keyOf(object)) || isSecret(object)) && !wasProtection(id)),
  );
  if (
    breaks(
      old,
      now.filter(({ object }) => common.has(keyOf(object))),
    ) ||
    leavesWithoutRights(before, after) ||
    dropsProtection(before, after) ||
    misplaced(after) > misplaced(before)
  )
    return Number.POSITIVE_INFINITY;

  const gained = nowNamed.filter((live) => counts(live) && !named.includes(live)).length;
  const strangers = after.objects.length - nowNamed.length - (before.objects.length - named.length);
  const astray = after.gaps.filter(({ id }) => wasProtection(id)).length;
  const paired = [...is].filter((live) => isWorkload(live) && !was.has(live)).length;
  // A second copy of an object is worth it only where it keeps a live value from being changed.
  const changed = (gaps: Gap[]) => gaps.filter(({ type }) => type === 'changed').length;
  if (strangers > 0 && gained === 0 && changed(now) >= changed(old)) return Number.POSITIVE_INFINITY;
  return (
    weightOf(now) -
    weightOf(old) +
    Math.min(astray, 1) / 2 +
    Math.min(strangers, 1) * STRANGER -
    gained * GAINED -
    (strangers > 0 ? 0 : paired * PAIRED)
  );
}

/** A field that agreed no longer does, or an object gets more fields that the live one lacks. */
function breaks(old: Gap[], now: Gap[]): boolean {
  const known = new Set(old.map(({ id }) => id));
  const extras = new Map<string, number>();
  for (const [gaps, step] of [
    [old, -1],
    [now, 1],
  ] as const)
    for (const { type, object } of gaps)
      if (type === 'extra') extras.set(keyOf(object), (extras.get(keyOf(object)) ?? 0) + step);
  const wasAround = ({ id }: Gap) =>
    known.has(id) || old.some((gap) => gap.type !== 'order' && (id.startsWith(gap.id) || gap.id.startsWith(id)));
  return (
    [...extras.values()].some((more) => more > 0) ||
    now.some((gap) => (gap.type === 'changed' || gap.type === 'missing') && !wasAround(gap))
  );
}

/** How many mounts show a live ConfigMap or Secret in the place of another volume. Two volumes may only look alike. */
function misplaced({ pairs }: Comparison): number {
  const sourcesOf = (ref: ObjectRef, content: JsonMap) =>
    volumesOf(ref, content).flatMap(({ name, configMap, secret }) =>
      mountsOf(ref, content, name).map(({ path }) => ({ path, source: configMap?.name ?? secret?.secretName })),
    );
  return [...pairs]
    .filter(([, live]) => isWorkload(live))
    .flatMap(([object, live]) => {
      const had = sourcesOf(live, live.live);
      return sourcesOf(object, object.content).filter(({ path, source }) => {
        const own = had.filter((one) => source && one.source === source);
        return own.length > 0 && !own.some((one) => one.path === path) && had.some((one) => one.path === path);
      });
    }).length;
}

/** One that has come to be harmful, or that a live setting replaces, may go. */
function dropsProtection(before: Comparison, after: Comparison): boolean {
  const staying = new Set([...after.protections, ...after.gaps].map(({ id }) => id));
  const isReplaced = ({ object, path }: Gap) => {
    const setting = {
      object,
      path: path.slice(0, path.findLastIndex((step) => /Probe$|^securityContext$/.test(String(step))) + 1),
    };
    return (
      weightOf(gapsAt(after, [setting])) < weightOf(gapsAt(before, [setting])) &&
      /Probe$/.test(String(setting.path.at(-1)))
    );
  };
  return before.protections.some((gap) => gap.live === undefined && !staying.has(gap.id) && !isReplaced(gap));
}

/** While the pods would get a new account, the roles that the chart gives it are no surplus. */
function leavesWithoutRights(before: Comparison, after: Comparison): boolean {
  const rights = ({ objects }: Comparison) =>
    objects.filter(({ kind }) => /^(?:ServiceAccount|(?:Cluster)?Role(?:Binding)?)$/.test(kind)).length;
  return (
    rights(after) < rights(before) &&
    after.gaps.some(({ path, type }) => type === 'changed' && path.at(-1) === 'serviceAccountName')
  );
}

/** The first live field or object that `after` renders better than `before`, whatever else it does. */
export function firstGain(before: Comparison, after: Comparison): Site | undefined {
  const [was, is] = [new Set(before.pairs.values()), new Set(after.pairs.values())];

  const object = [...is].find((live) => !was.has(live) && counts(live));
  if (object) return { object, path: [] };
  const types = new Map(after.gaps.map(({ id, type }) => [id, type]));
  const extras = ({ gaps }: Comparison, live: ObjectRef) =>
    gaps.filter(({ type, object }) => type === 'extra' && object === live).length;
  // The id of an extra item moves when the list grows, so those are counted.
  const isRepaired = ({ id, type, object: live }: Gap) =>
    type === 'extra'
      ? !types.has(id) && extras(after, live) < extras(before, live)
      : type === 'missing'
        ? types.get(id) !== type
        : !types.has(id);
  const dropped = before.objects.find(
    (one) =>
      !before.pairs.has(one) &&
      after.objects.length < before.objects.length &&
      !after.objects.some((other) => keyOf(other) === keyOf(one)),
  );
  const gone: ObjectRef[] = droppedBy(before, after);
  return (
    before.gaps.find((gap) => !gone.includes(gap.object) && isRepaired(gap)) ??
    (dropped && { object: dropped, path: [] })
  );
}
