import type { Group } from '../../../objects/apps/groups.js';
import { linksAmong } from '../../../objects/apps/links.js';
import { isCrd, keyOf, nameOf, qualifiedName } from '../../../objects/kubernetes.js';
import type { LabelTest } from '../../../objects/label-selector.js';
import { isNamedBy, type TypeName } from '../../../objects/type-name.js';
import type { LiveApps, Member } from '../../../ownership/survey/live-apps.js';
import type { Ownership } from '../../../ownership/survey/ownership.js';
import { groupBy, unique } from '../../../util/collections.js';
import { UsageError } from '../../../util/errors.js';
import { nearest } from '../../../util/nearest.js';
import { some } from '../../../util/text.js';

export interface LeftOut {
  ownership: Ownership;
  why:
    | 'owned'
    | 'terminating'
    | 'skipped'
    | 'cluster-scoped'
    | 'removed'
    | { unused: string }
    | { unlabelled: string }
    | { serves: string }
    | { takenBy: string }
    | { switchedOff: string };
}

/** What goes into one chart, and what belongs with it and does not. */
export interface Selection {
  chosen: Member[];
  leftOut: LeftOut[];
}

export interface Selector {
  /** Undefined for the whole cluster. */
  namespace: string | undefined;
  apps: Pick<LiveApps, 'groups' | 'unused'>;
  skip: TypeName[];
}

const names = (name: TypeName, { object: { resource, ...ref } }: Ownership) =>
  resource !== undefined && isNamedBy(name, { ...ref, resource });
const objectsOf = ({ members }: Group<Member>) => members.map(({ object }) => object);

/** Only what nobody owns is taken. `takes` may name another reason to leave an object out. */
function select(
  { apps, skip }: Selector,
  objects: Member[],
  takes: (object: Member) => LeftOut['why'] | true,
): Selection {
  const selection: Selection = { chosen: [], leftOut: [] };
  for (const object of objects) {
    const { ownership } = object;
    const unused = apps.unused.get(object);
    const why =
      (skip.some((one) => isNamedBy(one, object)) && 'skipped') ||
      (ownership.state !== 'unmanaged' && 'owned') ||
      (object.live.metadata.deletionTimestamp && 'terminating') ||
      (unused && { unused }) ||
      takes(object);
    if (why === true) selection.chosen.push(object);
    else selection.leftOut.push({ ownership, why });
  }
  return selection;
}

/** From one namespace we cannot tell who else uses what the whole cluster shares, so that stays out. */
export function selectGroup(selector: Selector, group: Group<Member>): Selection {
  const isOurs = selector.namespace === undefined || group.namespace === selector.namespace || group.type === 'crds';
  return select(
    selector,
    objectsOf(group),
    ({ namespace }) => isOurs || namespace === selector.namespace || 'cluster-scoped',
  );
}

/** One app whole, with the CRDs of its custom resources. Undefined where the namespace has no such app. */
export function selectApp(selector: Selector, name: string): Selection | undefined {
  const { groups, unused } = selector.apps;
  const group = groups.find((one) => one.name === name && one.namespace === selector.namespace);
  if (!group) return undefined;
  const objects = objectsOf(group);
  const kinds = new Set(objects.map(({ resource }) => qualifiedName(resource)));
  const crds = groups.flatMap(objectsOf).filter((object) => isCrd(object) && kinds.has(object.name));
  const leftovers = [...unused.keys()].filter(
    (one) => one.ownership.object.app === name || `${one.name}-`.startsWith(`${name}-`),
  );
  return select(selector, [...new Set([...objects, ...crds, ...leftovers])], () => true);
}

export function noSuchApp(name: string, groups: Group<Member>[], where: string, scan: string): UsageError {
  const apps = unique(groups.filter(({ namespace }) => namespace).map((group) => group.name));
  const guess = nearest(name, apps);
  const hint = guess ? `Did you mean ${guess}?` : apps.length > 0 ? `The apps are: ${some(apps, 10)}.` : 'Check -n.';
  return new UsageError(`there is no app "${name}" in ${where}`, `${hint} To see them: ${scan}`);
}

/** The objects of the namespace that pass the test. What else belongs to their apps is named, and left out. */
export function selectNamespace(selector: Selector, test: LabelTest | undefined): Selection {
  const matches = ({ live }: Member) => test?.(live.metadata.labels ?? {}) ?? true;
  const isWithin = ({ namespace }: Member) => namespace === selector.namespace;
  const appOf = new Map<Member, string>();
  const objects = selector.apps.groups.flatMap((group) => {
    const all = objectsOf(group);
    const isTouched = group.type === 'app' && all.some((object) => isWithin(object) && matches(object));
    for (const object of all) appOf.set(object, group.name);
    return all.filter((object) => isTouched || (matches(object) && isWithin(object)));
  });
  return select(selector, objects, (object) => {
    if (!object.namespace) return 'cluster-scoped';
    return (isWithin(object) && matches(object)) || { unlabelled: appOf.get(object) ?? '' };
  });
}

/** What is named is taken whoever owns it. `hints` are cluster-scoped objects that a selector only points out. */
export function withNamed(
  { skip }: Selector,
  { chosen, leftOut }: Selection,
  named: Member[],
  hints: Ownership[],
): Selection {
  const isSkipped = (ownership: Ownership) => skip.some((one) => names(one, ownership));
  const taken = named.filter(({ ownership }) => !isSkipped(ownership));
  const keys = new Set(taken.map(keyOf));
  const others = [
    ...named.map(({ ownership }) => ownership).filter(isSkipped),
    ...hints.filter(({ state }) => state !== 'generated'),
  ].map(
    (ownership): LeftOut => ({
      ownership,
      why: isSkipped(ownership) ? 'skipped' : ownership.state === 'unmanaged' ? 'cluster-scoped' : 'owned',
    }),
  );
  const rest = [...leftOut, ...others].filter(({ ownership }) => !keys.has(keyOf(ownership.object)));
  return {
    chosen: [...taken, ...chosen.filter((object) => !keys.has(keyOf(object)))],
    leftOut: groupBy(rest, ({ ownership }) => keyOf(ownership.object)).map(([first]) => first),
  };
}

/** What means nothing without a chosen object, such as a binding of its account, and is neither chosen nor named yet. */
export function strandedBy(selections: Selection[], objects: Member[]): LeftOut[] {
  const chosen = new Map(selections.flatMap((one) => one.chosen).map((object) => [keyOf(object), object]));
  const named = new Set(selections.flatMap(({ leftOut }) => leftOut).map(({ ownership }) => keyOf(ownership.object)));
  const others = objects.filter((object) => !chosen.has(keyOf(object)) && !named.has(keyOf(object)));
  const links = linksAmong([...objects.filter((object) => chosen.has(keyOf(object))), ...others]).filter(
    ({ from, to, role }) => role === 'serves' && !chosen.has(keyOf(from)) && chosen.has(keyOf(to)),
  );
  return groupBy(links, ({ from }) => keyOf(from)).map(([{ from, to }]) => ({
    ownership: from.ownership,
    why: { serves: nameOf(to) },
  }));
}

/** The selection without the chosen objects for which `why` has a reason. */
export function leaving<S extends Selection>(selection: S, why: (object: Member) => LeftOut['why'] | undefined): S {
  const reasons = selection.chosen.map(why);
  return {
    ...selection,
    chosen: selection.chosen.filter((_, index) => !reasons[index]),
    leftOut: [
      ...selection.leftOut,
      ...selection.chosen.flatMap(({ ownership }, index) => (reasons[index] ? { ownership, why: reasons[index] } : [])),
    ],
  };
}

/** A `--skip` that matches nothing is a typing error, and the object that it meant would be exported. */
export function checkSkips(skip: TypeName[], considered: Ownership[]): void {
  const unmatched = skip.find((one) => !considered.some((ownership) => names(one, ownership)));
  if (unmatched)
    throw new UsageError(`--skip ${unmatched.text} matches no selected object`, 'Check its kind and name.');
}
