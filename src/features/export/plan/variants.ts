/** Finds the objects of several environments that stand for one another, even where their names differ. */

import { withoutHash } from '../../../objects/apps/unused.js';
import { groupOf, refOf } from '../../../objects/kubernetes.js';
import type { ObjectRef } from '../../../objects/refs.js';
import { groupBy, unique } from '../../../util/collections.js';
import type { JsonMap } from '../../../util/json.js';

export interface Environment {
  name: string;
  namespace: string;
}

export interface Variant extends ObjectRef {
  manifest: JsonMap;
  /** Its index among the environments; by default the first. */
  environment?: number;
}

/** One template of the chart. Its name is what the names of its variants have in common. */
export interface Aligned<T extends Variant = Variant> extends ObjectRef {
  variants: (T | undefined)[];
}

/** As kustomize's `namePrefix` and `nameSuffix` add them. */
export type Affixes = { prefix: string; suffix: string }[];

export function alignVariants<T extends Variant>(
  objects: T[],
  environments: Environment[],
): { aligned: Aligned<T>[]; affixes: Affixes } {
  const none = environments.map(() => ({ prefix: '', suffix: '' }));
  if (environments.length === 1)
    return { aligned: objects.map((object) => ({ ...refOf(object), variants: [object] })), affixes: none };

  const common = environments.map((_, index) => {
    const names = objects
      .filter((one) => one.environment === index && one.namespace && one.name !== 'default')
      .map(withoutHash);
    const shared = (pattern: RegExp) => {
      const [only = '', ...others] = unique(names.map((name) => pattern.exec(name)?.[0] ?? ''));
      return others.length === 0 ? only : '';
    };
    return { prefix: shared(/^[^-]+-/), suffix: shared(/-[^-]+$/) };
  });
  const guesses = [
    common.map(({ prefix }) => ({ prefix, suffix: '' })),
    common.map(({ suffix }) => ({ prefix: '', suffix })),
    common,
  ].map((affixes) => ({ affixes, aligned: align(objects, environments, affixes) }));
  // Each object's own name may hold its environment's, so an affix that aligns as many is still the shorter account.
  const differs = ({ affixes }: { affixes: Affixes }) =>
    unique(affixes.map(({ prefix, suffix }) => `${prefix} ${suffix}`)).length > 1;
  const plain = { affixes: none, aligned: align(objects, environments, none) };
  const isRenamed = ({ variants }: Aligned) =>
    unique(variants.flatMap((one) => (one ? withoutHash(one) : []))).length > 1;
  const better = guesses.filter((guess) => differs(guess) && guess.aligned.some(isRenamed));
  return [...better, plain].sort((a, b) => a.aligned.length - b.aligned.length)[0] ?? plain;
}

export function withoutAffixes(name: string, { prefix, suffix }: Affixes[number]): string | undefined {
  const fits = name.startsWith(prefix) && name.endsWith(suffix) && name.length > prefix.length + suffix.length;
  return fits ? name.slice(prefix.length, name.length - suffix.length) : undefined;
}

/** Names are compared ever more loosely, and each round takes only the objects that have no partner yet. */
function align<T extends Variant>(objects: T[], environments: Environment[], affixes: Affixes): Aligned<T>[] {
  const environmentOf = ({ environment = 0 }: T) => ({
    name: '',
    namespace: '',
    prefix: '',
    suffix: '',
    ...environments[environment],
    ...affixes[environment],
  });
  const bare = (object: T) => withoutAffixes(withoutHash(object), environmentOf(object)) ?? withoutHash(object);
  const anonymous = (object: T) => {
    const { name, namespace } = environmentOf(object);
    return `-${bare(object)}-`.replace(`-${namespace}-`, '-').replace(`-${name}-`, '-').slice(1, -1) || bare(object);
  };
  const aligned: Aligned<T>[] = [];
  let open = objects;
  const rounds = [bare, anonymous, ({ name }: T) => name];
  for (const nameIn of rounds) {
    const idOf = (object: T) => {
      const where = object.namespace === environmentOf(object).namespace ? '.' : object.namespace;
      return `${groupOf(object.apiVersion)} ${object.kind} ${where} ${nameIn(object)}`;
    };
    open = groupBy(open, idOf).flatMap((same) => {
      const isClear = unique(same.map(({ environment }) => environment)).length === same.length;
      if (nameIn !== rounds.at(-1) && !(isClear && same.length > 1)) return same;
      const variants = environments.map((_, index) => same.find(({ environment }) => environment === index));
      aligned.push({
        ...refOf(same[0]),
        name: same.length > 1 || !isClear ? nameIn(same[0]) : bare(same[0]),
        variants,
      });
      return [];
    });
  }
  return aligned.sort((a, b) => (`${a.kind} ${a.name}` < `${b.kind} ${b.name}` ? -1 : 1));
}
