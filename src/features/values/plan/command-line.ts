/** A container's words mean the same in `command` as in `args`, and a chart may split them otherwise than the live object. */

import { CONTAINER_LISTS } from '../../../objects/workloads/workloads.js';
import type { JsonMap } from '../../../util/json.js';
import { asList, asMap, dig } from '../../../util/json.js';
import type { Site } from './objects.js';

export function isContainer({ path }: Site): boolean {
  return CONTAINER_LISTS.some((list) => path.at(-2) === list);
}

/** The container with only its program in `command`. */
export function withAllInArgs<T>(container: T): T | JsonMap {
  const { command, args } = asMap(container);
  const [program, ...words] = asList(command);
  return words.length > 0 ? { ...asMap(container), command: [program], args: [...words, ...asList(args)] } : container;
}

/** The live words that one of the two fields must have, where no value reaches the other. Undefined where they are its own. */
export function wordsFor(field: 'command' | 'args', rendered: JsonMap, live: JsonMap): unknown[] | undefined {
  const fixed = asList(field === 'command' ? rendered.args : rendered.command).map((word) =>
    String(word).replace(/=.*/s, ''),
  );
  const [program, ...words] = live.command ? asList(live.command) : [asList(rendered.command)[0]];
  const isFixed = (word: unknown) => fixed.includes(String(word).replace(/=.*/s, ''));
  const stray = (field === 'command' ? asList(live.args) : words).filter(
    (word, index, all) =>
      !isFixed(word) && !(isBareFlag(all[index - 1]) && isFixed(all[index - 1]) && !String(word).startsWith('-')),
  );
  if (stray.length === 0) return undefined;
  return field === 'command' ? [program, ...words, ...stray] : [...stray, ...asList(live.args)];
}

const isBareFlag = (word: unknown) => /^-[^=\s]+$/.test(String(word));

/** The rendered container, with each flag joined to its value or apart from it, as the live one has that flag. */
export function speltLike(rendered: JsonMap, live: unknown, isList: (word: unknown) => boolean = () => false): JsonMap {
  const had = [dig(live, 'command'), dig(live, 'args')].flatMap(asList).map(String);
  const isValue = (word: unknown) => word !== undefined && !String(word).startsWith('-') && !isList(word);
  const isApart = (flag: string) => had.some((word, index) => word === flag && isValue(had[index + 1]));
  const respelt = (words: unknown[]) => {
    const joins = (index: number) =>
      isBareFlag(words[index]) && isValue(words[index + 1]) && !had.includes(String(words[index]));
    return words.flatMap((word, index) => {
      const [, flag = '', value] = /^(-[^=\s]+)=(.*)$/s.exec(String(word)) ?? [];
      if (isApart(flag)) return [flag, value];
      return joins(index - 1) ? [] : [joins(index) ? `${word}=${words[index + 1]}` : word];
    });
  };
  const fields = ['command', 'args'].flatMap((key) =>
    Array.isArray(rendered[key]) ? [[key, respelt(rendered[key])]] : [],
  );
  return { ...rendered, ...Object.fromEntries(fields) };
}
