import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../util/collections.js';
import type { Effect } from '../compare/prediction.js';
import type { Container, PodSpec } from '../typed.js';
import { programOf } from './images.js';
import { CONTAINER_LISTS, commandLineOf, containersOf } from './workloads.js';

/** Containers merge by name, so one that the chart calls otherwise stays, as a sidecar does. */
export function renamedContainers({ write: { ref, desired }, before, after }: Effect): { from: string; to: string }[] {
  return (['containers', 'initContainers'] as const).flatMap((list) => {
    const [live = [], wanted = [], merged = []] = [before, desired, after].map((object) =>
      containersOf(ref, object, list),
    );
    const isIn = (containers: Container[]) => (container: Container) =>
      containers.some(({ name }) => name === container.name);
    const leftovers = merged.filter((container) => !isIn(wanted)(container) && isIn(live)(container));
    const added = wanted.filter((container) => !isIn(live)(container));
    // With one container in common, the same image alone proves little: sidecars often share a base image.
    const anchored = wanted.some(isIn(live)) || list === 'initContainers';
    const pairs = leftovers.flatMap((old) => {
      const successor = added.find(
        (next) => sharePort(old, next) || (programOf(old) === programOf(next) && (!anchored || runAlike(old, next))),
      );
      return successor ? [{ from: String(old.name), to: String(successor.name) }] : [];
    });
    // A chart that has none of the live containers replaces at least the main one, whatever its image is now.
    const [old, next] = [leftovers[0], added[0]];
    return pairs.length === 0 && !anchored && old && next ? [{ from: String(old.name), to: String(next.name) }] : pairs;
  });
}

function sharePort(a: Container, b: Container): boolean {
  const ports = (container: Container) =>
    (container.ports ?? []).map(({ containerPort, protocol = 'TCP' }) => `${containerPort}/${protocol}`);
  return ports(a).some((port) => ports(b).includes(port));
}

const SHELL = /(?:^|\/)(?:ba|a|da)?sh$/;

/** The same program, and for a shell or a base image the same script. */
function runAlike(a: Container, b: Container): boolean {
  const program = (words: string[]) =>
    words.filter((word) => !word.startsWith('-')).slice(0, SHELL.test(words[0] ?? '') ? 2 : 1);
  return isDeepStrictEqual(program(commandLineOf(a)), program(commandLineOf(b)));
}

/** A container's arguments, by their flag, whether they stand in `command` or in `args`. A word that is no flag stands for itself. */
export function argumentsOf(container: Container): Map<string, string> {
  const words = commandLineOf(container).slice(container.command?.length ? 1 : 0);
  const isBareFlag = (word = '') => /^-[^=]*$/.test(word);
  const spelt = words.flatMap((word, index) => {
    const next = words[index + 1];
    if (isBareFlag(word) && next !== undefined && !next.startsWith('-')) return [`${word}=${next}`];
    return !word.startsWith('-') && isBareFlag(words[index - 1]) ? [] : [word];
  });
  const flagOf = (word: string) => (word.startsWith('-') ? word.replace(/=.*/s, '').replace(/^--/, '-') : word);
  return new Map(groupBy(spelt, flagOf).map((same) => [flagOf(same[0]), same.join(' ')]));
}

/** Each container with the one that takes its place: that of its name, or else a new one that runs its program. */
export function containerPairs(old: PodSpec, next: PodSpec): [Container, Container][] {
  return CONTAINER_LISTS.flatMap((list) => {
    const [had = [], gets = []] = [old[list], next[list]];
    const added = gets.filter(({ name }) => !had.some((other) => other.name === name));
    return had.flatMap((container): [Container, Container][] => {
      const successor =
        gets.find(({ name }) => name === container.name) ??
        added.find((other) => programOf(other) === programOf(container));
      return successor ? [[container, successor]] : [];
    });
  });
}
