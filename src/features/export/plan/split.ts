/** Decides which release each object of a `--split` goes into, across the environments. */

import type { Group } from '../../../objects/apps/groups.js';
import { GROUP_TYPES } from '../../../objects/apps/groups.js';
import type { Release } from '../../../objects/refs.js';
import { groupBy, unique } from '../../../util/collections.js';
import type { SplitRelease } from './helmfile.js';
import { releaseNameFor } from './names.js';
import { present } from './values.js';
import type { Environment, Variant } from './variants.js';
import { alignVariants, withoutAffixes } from './variants.js';

type Head = Omit<Group<never>, 'members'>;

/** The objects that one group of one environment gives. `release` is where `--update` has found that group. */
export interface Part<T> extends Head {
  environment: number;
  objects: T[];
  release?: SplitRelease | undefined;
}

interface Layout {
  environments: Environment[] | undefined;
  /** Undefined for the whole cluster. */
  namespace: string | undefined;
  /** Helm would delete all that one of these holds and a new chart of its name lacks. */
  taken: Release[];
  /** The chart folders that exist. */
  folders: string[];
}

export function planReleases<T extends Variant>(
  parts: Part<T>[],
  layout: Layout,
): { release: SplitRelease; objects: T[] }[] {
  const { environments, namespace: only } = layout;
  const same = environments ? acrossEnvironments(parts, environments) : parts;
  const homeOf = (part: Part<T>) => (environments ? Boolean(part.namespace) : part.namespace);
  const groups = groupBy(
    same.filter(({ objects }) => objects.length > 0),
    (part) => part.release?.folder ?? `${part.type} ${homeOf(part)} ${part.name}`,
  );
  const rank = ([{ type, name }]: [Part<T>, ...Part<T>[]]) => `${GROUP_TYPES.indexOf(type)} ${name}`;
  const taken = [...layout.taken];
  return (environments ? groups.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1)) : groups).map((all) => {
    const [first] = all;
    const objects = all.flatMap((part) => part.objects);
    if (first.release) return { release: first.release, objects };
    const having = environments?.filter((_, index) => all.some(({ environment }) => environment === index));
    // Helm cannot install a Namespace through a release that is stored in it, and `default` is in no chart.
    const namespace = having?.[0]?.namespace ?? (first.namespace || only || 'default');
    const parent = only ? 'charts' : first.namespace ? `namespaces/${namespace}` : 'cluster';
    const names = [
      ...taken.filter((release) => environments || release.namespace === namespace).map(({ name }) => name),
      ...layout.folders
        .filter((folder) => folder.startsWith(`${parent}/`))
        .map((folder) => folder.slice(parent.length + 1)),
    ];
    const name = releaseNameFor(first.name, new Set(names));
    taken.push({ name, namespace });
    const release = { type: first.type, name, namespace, folder: `${parent}/${name}`, isClusterWide: !first.namespace };
    return { release: { ...release, environments: having?.map((one) => one.name) }, objects };
  });
}

/** Gives an app one name in all environments, and shares in all of them what one of them shares. */
function acrossEnvironments<T extends Variant>(parts: Part<T>[], environments: Environment[]): Part<T>[] {
  const { aligned, affixes } = alignVariants(
    parts.flatMap(({ objects }) => objects),
    environments,
  );
  const bareName = ({ name, environment }: Part<T>) => {
    const bare = withoutAffixes(name, affixes[environment] ?? { prefix: '', suffix: '' }) ?? name;
    return `-${bare}-`.replace(`-${environments[environment]?.name}-`, '-').slice(1, -1) || bare;
  };
  const isClear = (same: Part<T>[]) =>
    same.length > 1 && unique(same.map(({ environment }) => environment)).length === same.length;
  const apps = groupBy(
    parts.filter(({ type }) => type === 'app'),
    bareName,
  ).filter(isClear);
  const renamed = new Set(apps.filter((same) => unique(same.map(({ name }) => name)).length > 1).flat());

  const partOf = new Map<T | undefined, Part<T>>(
    parts.flatMap((part) => part.objects.map((object) => [object, part] as const)),
  );
  const sharedBy = new Map(
    aligned.flatMap(({ variants }) => {
      const shared = variants.map((one) => partOf.get(one)).find((part) => part?.type === 'shared');
      return shared ? present(variants).map((one) => [one, shared] as const) : [];
    }),
  );
  return parts.flatMap((part) => [
    {
      ...part,
      name: renamed.has(part) ? bareName(part) : part.name,
      objects: part.objects.filter((one) => !sharedBy.has(one)),
    },
    ...part.objects.flatMap((object) => {
      const shared = sharedBy.get(object);
      const hasChart = shared?.release?.environments?.includes(environments[part.environment]?.name ?? '') ?? true;
      return shared ? { ...(hasChart ? shared : part), environment: part.environment, objects: [object] } : [];
    }),
  ]);
}
