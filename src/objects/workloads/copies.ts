/** Whether two workloads are the same thing under two names. */

import type { JsonMap } from '../../util/json.js';
import type { Linkable } from '../apps/links.js';
import { APP_LABELS } from '../apps/members.js';
import { referencesOf } from '../apps/references.js';
import { keyOf } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import { podSpec } from '../typed.js';
import { argumentsOf } from './containers.js';
import { imageNameOf, programOf } from './images.js';
import { claimsOf, portsOf } from './pods.js';
import { claimNamesOf, claimTemplatesOf } from './set-claims.js';
import { containersOf, podLabelsOf, podTemplateOf } from './workloads.js';

/** Many unrelated apps run these. */
const COMMON_PROGRAM =
  /(?:^|\/)(?:nginx.*|httpd|caddy|haproxy|envoy|busybox|alpine|ubuntu|debian|python|node|ruby|php|golang|openjdk|curl|kubectl|redis|valkey|memcached|postgres.*|mysql|mariadb|mongo.*)$/;

/** A lookalike is the same thing unless it has another task. A common program needs a name or an object in common too. */
export function isCopy(ref: ObjectRef, rendered: JsonMap, other: Linkable): boolean {
  const sides = [
    { ref, content: rendered },
    { ref: other, content: other.live },
  ].map(({ ref: of, content }) => {
    const [main = {}] = containersOf(of, content);
    const labels = podLabelsOf(of, content);
    const { command = [], args = [] } = main;
    const words = [...command.slice(1), ...args];
    return {
      program: programOf(main),
      task: words[0] === '-c' ? words[1] : words.find((word, index) => index === 0 && !word.startsWith('-')),
      command: command[0]?.split('/').at(-1),
      component: labels['app.kubernetes.io/component'] ?? labels.component,
      names: [of.name, ...APP_LABELS.slice(1).flatMap((key) => labels[key] || [])],
      uses: referencesOf(of, content).map(keyOf),
    };
  });
  const [one, two] = sides;
  if (!one || !two || one.program !== two.program || one.task !== two.task) return false;
  if ((['command', 'component'] as const).some((key) => one[key] && two[key] && one[key] !== two[key])) return false;
  const isInside = (a: string, b: string) => `-${a}-`.includes(`-${b}-`);
  return (
    !COMMON_PROGRAM.test(one.program) ||
    one.names.some((a) => two.names.some((b) => isInside(a, b) || isInside(b, a))) ||
    one.uses.some((key) => two.uses.includes(key))
  );
}

/** These say what an object is, and not which one. */
const PLAIN_WORDS =
  'app application controller daemon daemonset deploy deployment manager operator server statefulset'.split(' ');

type Workload = ObjectRef & { content: JsonMap };

/** Its name says nothing that the other's name, labels and program do not, where "canary" or "worker" would. */
export function isNamedLike(old: Workload, next: Workload): boolean {
  const labels = podLabelsOf(next, next.content);
  const [main = {}] = containersOf(next, next.content);
  const wordsOf = (text = '') => text.split(/[^a-z\d]+/);
  const known = [next.name, main.name, imageNameOf(main.image), ...APP_LABELS.map((key) => labels[key])].flatMap(
    wordsOf,
  );
  const own = wordsOf(old.name).filter((word) => !PLAIN_WORDS.includes(word));
  return own.length > 0 && own.every((word) => known.includes(word));
}

/** The flags and variables of the old main container that the next one sets otherwise, and those that it lacks. */
export function settingsApart(old: Workload, next: Workload): { differing: string[]; lacking: string[] } {
  const [had, gets] = [old, next].map((workload) => {
    const [main = {}] = containersOf(workload, workload.content);
    const variables = (main.env ?? []).map(({ name = '', value = '' }) => [name, value] as const);
    // A program that finds its peers is given a selector of its own pods, whose labels the chart may change.
    const labels = Object.entries(podLabelsOf(workload, workload.content)).map((pair) => pair.join('='));
    const isOwnSelector = (value: string) =>
      value
        .replace(/^-[^=]*=/, '')
        .split(',')
        .every((pair) => labels.includes(pair));
    return new Map(
      [...argumentsOf(main), ...variables].map(([key, value]) => [key, isOwnSelector(value) ? 'its own pods' : value]),
    );
  });
  const apart = [...(had ?? [])].filter(([key, value]) => {
    const spellings = [value, value.replaceAll(old.name, next.name)].map((one) => one.replace(/^--/, '-'));
    return !gets?.has(key) || !spellings.includes(gets.get(key)?.replace(/^--/, '-') ?? '');
  });
  const keys = apart.map(([key]) => key);
  return { differing: keys.filter((key) => gets?.has(key)), lacking: keys.filter((key) => !gets?.has(key)) };
}

/** The new pods could not start beside the old ones, or would write to the same data. */
export function excludes(old: Workload, pods: JsonMap[]): boolean {
  const exclusive = (pod: JsonMap) => [
    ...claimsOf(pod),
    ...portsOf(pod).flatMap(
      ({ hostPort, containerPort }) => hostPort || (podSpec(pod).hostNetwork && containerPort) || [],
    ),
  ];
  const taken = [
    ...exclusive(podTemplateOf(old, old.content)),
    ...claimTemplatesOf(old.content).flatMap(({ name }) => claimNamesOf(old.name, old.content, name)),
  ];
  return pods.flatMap(exclusive).some((one) => taken.includes(one));
}
