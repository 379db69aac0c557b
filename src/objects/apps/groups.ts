/** Groups live objects into apps, by what refers to what. */

import { append, groupBy, unique } from '../../util/collections.js';
import { some } from '../../util/text.js';
import { groupOf, isCrd, nameOf } from '../kubernetes.js';
import { crdSpec, roleBinding } from '../typed.js';
import { type Link, linksAmong, runsPods } from './links.js';
import { appLabelsOf, type Groupable, inRelease, type Placement, placeWorkloads } from './workload-apps.js';

export const GROUP_TYPES = ['crds', 'shared', 'app', 'unused'] as const;

export interface Group<T> {
  type: (typeof GROUP_TYPES)[number];
  name: string;
  /** Empty for a group of the whole cluster. */
  namespace: string;
  members: { object: T; reason: string }[];
}

/** This stands for the users that we do not see: people, every pod, or the apps of other namespaces. */
const EVERYONE = '*';
const NAMESPACE_WIDE = ['LimitRange', 'ResourceQuota', 'NetworkPolicy'];
/** Any other cluster-scoped kind acts by itself, or is there for all. */
const OF_ONE_APP = /^(?:ClusterRole(?:Binding)?|PersistentVolume|APIService|\w+WebhookConfiguration)$/;

/**
 * The groups, in the order in which they can be installed. With a `namespace`, an object beyond it is in a group only if it
 * serves an app in it.
 */
export function groupIntoApps<T extends Groupable>(
  objects: T[],
  unused: Map<T, string>,
  namespace: string | undefined,
): Group<T>[] {
  const isInScope = (object: T) => namespace === undefined || object.namespace === namespace;
  const linkable = objects.filter((object) => !unused.has(object) && !isCrd(object));
  const links = linksAmong(linkable);
  const workloads = placeWorkloads(linkable.filter(runsPods), links);
  const users = new Users(links);
  for (const [workload, placement] of workloads) users.fix(workload, placement);
  const apps = new Set([...workloads.values()].map(({ app }) => app));
  const inReleases = linkable.flatMap((object) => (object.release ? [{ object, ...inRelease(object.release) }] : []));
  for (const { object, ...placement } of inReleases) if (apps.has(placement.app)) users.fix(object, placement);
  users.spread();

  const byLabel = new Map<string, string[]>();
  for (const [workload, { app }] of workloads)
    for (const label of appLabelsOf(workload))
      for (const where of [workload.namespace, '']) append(byLabel, `${where} ${label}`, app);
  // Each pass is for what the one before has left.
  const unplaced = () => linkable.filter((object) => users.of(object).length === 0 && isInScope(object));
  for (const object of unplaced()) {
    const having = (label: string) => byLabel.get(`${object.namespace} ${label}`) ?? [];
    const label = appLabelsOf(object).findLast((one) => having(one).length > 0);
    for (const app of label ? having(label) : []) users.add(object, { app, reason: `has the label ${label}` });
  }
  users.spread();
  for (const object of linkable) {
    const reason = isInScope(object)
      ? users.of(object).length === 0 && actsAlone(object)
      : servesOthers(object, namespace);
    if (reason) users.add(object, { app: EVERYONE, reason });
  }
  users.spread();
  for (const object of unplaced()) if (object.release) users.add(object, inRelease(object.release));

  const kinds = new Set(objects.filter(isInScope).map(({ apiVersion, kind }) => `${groupOf(apiVersion)} ${kind}`));
  const places = objects.flatMap((object) => {
    const found = users.of(object);
    const serves = isCrd(object)
      ? kinds.has(`${crdSpec(object.live).group} ${crdSpec(object.live).names?.kind}`)
      : found.some(({ app }) => app !== EVERYONE);
    return isInScope(object) || serves ? [{ object, ...placeOf(object, found, unused.get(object)) }] : [];
  });
  const groups = groupBy(places, ({ type, namespace: where, name }) => `${type} ${where} ${name}`).map(
    (same): Group<T> => {
      const [{ type, name, namespace: where }] = same;
      // An app may have the name that we give to such a group.
      const free = type !== 'app' && apps.has(`${where}/${name}`) ? `${name}-objects` : name;
      return { type, name: free, namespace: where, members: same.map(({ object, reason }) => ({ object, reason })) };
    },
  );
  const rank = ({ type, namespace: where, name }: Group<T>) => `${where} ${GROUP_TYPES.indexOf(type)} ${name}`;
  return groups.sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
}

function placeOf(
  object: Groupable,
  users: Placement[],
  unused: string | undefined,
): Omit<Group<never>, 'members'> & { reason: string } {
  const { namespace } = object;
  if (isCrd(object)) {
    const name = `crds-${object.name.split('.').slice(1).join('-')}`;
    return { type: 'crds', namespace, name, reason: 'defines a kind, and so comes before the objects of that kind' };
  }
  const prefix = namespace ? '' : 'cluster-';
  const [first] = users;
  if (!first) return { type: 'unused', namespace, name: `${prefix}unused`, reason: unused ?? 'is used by no app' };
  const names = users.flatMap(({ app }) => (app === EVERYONE ? [] : app.replace(`${namespace}/`, '')));
  const [where = '', name = ''] = first.app.split('/');
  if (names.length === 1 && users.length === 1) return { type: 'app', namespace: where, name, reason: first.reason };
  const reasons = [
    names.length > 0 && `serves ${some(unique(names))}`,
    users.find(({ app }) => app === EVERYONE)?.reason,
  ];
  return { type: 'shared', namespace, name: `${prefix}shared`, reason: reasons.filter(Boolean).join(', and ') };
}

/** Why an object matters although no app refers to it. */
function actsAlone({ kind, name, namespace, live }: Groupable): string | false {
  if (!namespace && !/^(?:ClusterRole(?:Binding)?|PersistentVolume)$/.test(kind)) return 'applies to the whole cluster';
  if (kind === 'ServiceAccount' && name === 'default') return 'is the account of every pod that names none';
  if (roleBinding(live).subjects?.some((subject) => subject.kind !== 'ServiceAccount' || subject.name === 'default'))
    return 'grants rights to users, groups or the default account';
  return NAMESPACE_WIDE.includes(kind) && 'applies to the whole namespace';
}

function servesOthers({ kind, namespace: where, live }: Groupable, namespace: string | undefined): string | false {
  if (roleBinding(live).subjects?.some((subject) => (subject.namespace || where) !== namespace))
    return 'also grants rights outside this namespace';
  return !where && !OF_ONE_APP.test(kind) && 'may serve other namespaces too';
}

/** For each object, the apps that need it. They pass from a workload to what it uses and what serves it, and so on. */
class Users<T extends Groupable> {
  private readonly found = new Map<T, Map<string, Placement>>();
  private readonly fixed = new Set<T>();
  private readonly followers = new Map<T, { object: T; reason: string }[]>();
  private readonly fresh: [T, string][] = [];

  constructor(links: Link<T>[]) {
    for (const { from, to, role, by } of links) {
      if (role === 'uses') append(this.followers, from, { object: to, reason: `is used by ${nameOf(from)}` });
      else
        append(this.followers, to, {
          object: from,
          reason: `${by === 'selector' ? 'selects' : 'refers to'} ${nameOf(to)}`,
        });
    }
  }

  of(object: T): Placement[] {
    return [...(this.found.get(object)?.values() ?? [])];
  }

  /** The object is in this app, whoever else uses it. */
  fix(object: T, placement: Placement): void {
    this.add(object, placement);
    this.fixed.add(object);
  }

  add(object: T, placement: Placement): void {
    const found = this.found.get(object) ?? new Map<string, Placement>();
    if (this.fixed.has(object) || found.has(placement.app)) return;
    this.found.set(object, found.set(placement.app, placement));
    this.fresh.push([object, placement.app]);
  }

  spread(): void {
    for (const [needed, app] of this.fresh)
      for (const { object, reason } of this.followers.get(needed) ?? []) this.add(object, { app, reason });
    this.fresh.length = 0;
  }
}
