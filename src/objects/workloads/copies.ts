/** Whether two workloads are the same thing under two names. */

import type { JsonMap } from '../../util/json.js';
import type { Linkable } from '../apps/links.js';
import { APP_LABELS } from '../apps/members.js';
import { referencesOf } from '../apps/references.js';
import { keyOf } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import type { Container } from '../typed.js';
import { podSpec } from '../typed.js';
import { argumentsOf, containerPairs } from './containers.js';
import { imageNameOf, programOf } from './images.js';
import { claimsOf, portsOf } from './pods.js';
import type { DataOf } from './sources.js';
import { filesOf, variablesOf } from './sources.js';
import { storageOf } from './volumes.js';
import { containersOf, podLabelsOf, podSpecOf, podTemplateOf, replicasOf } from './workloads.js';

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

/** What tells one copy of a program from another: its arguments and variables, and for a common program its files. */
function settingsOf(workload: Workload, container: Container, dataOf: DataOf): Map<string, string> {
  // A Secret's values have a check of their own, and the pod's own name or address is no setting.
  const variables = variablesOf(container, dataOf).flatMap(({ name, value, from }) =>
    value === undefined && !from
      ? []
      : [[name, from?.kind === 'Secret' ? SECRET : (value ?? `${from?.name}/${from?.key}`)] as const],
  );
  const files = COMMON_PROGRAM.test(programOf(container))
    ? filesOf(container, podSpecOf(workload, workload.content), dataOf)
    : [];
  // A program that finds its peers is given a selector of its own pods, whose labels the chart may change.
  const labels = Object.entries(podLabelsOf(workload, workload.content)).map((pair) => pair.join('='));
  const isOwnSelector = (value: string) =>
    value
      .replace(/^-[^=]*=/, '')
      .split(',')
      .every((pair) => labels.includes(pair));
  const all = [...argumentsOf(container), ...variables, ...files.map(({ name, value = '' }) => [name, value] as const)];
  return new Map(all.map(([key, value]) => [key, isOwnSelector(value) ? 'its own pods' : value.replace(/^--/, '-')]));
}

const SECRET = 'from a Secret';

/** Whether the next workload has every container of the old one, with all its settings. It may have more. */
export function doesAllOf(old: Workload, next: Workload, dataOf: DataOf): boolean {
  const [had, gets] = [podSpecOf(old, old.content), podSpecOf(next, next.content)];
  const pairs = containerPairs(had, gets);
  // On the same claim, the data may be mounted elsewhere. `abandons-volume` judges that.
  const mayMove = sharesClaim(old, podTemplateOf(next, next.content));
  const isKept = ([from, to]: [Container, Container]) => {
    const settings = settingsOf(next, to, dataOf);
    return [...settingsOf(old, from, dataOf)].every(([key, value]) => {
      const now = settings.get(key);
      const isSecret = now !== undefined && [value, now].includes(SECRET);
      return (
        isSecret ||
        [value, value.replaceAll(old.name, next.name)].includes(String(now)) ||
        (mayMove && /^(?:-[^=]*=)?\//.test(value))
      );
    });
  };
  return (had.containers ?? []).every((one) => pairs.some(([from]) => from.name === one.name)) && pairs.every(isKept);
}

/** It takes the template of the other pods. */
export function sharesClaim(old: Workload, pod: JsonMap): boolean {
  return claimsOf(pod).some((claim) => storageOf(old, old.content, replicasOf(old.content)).has(claim));
}

/** The new pods could not start beside the old ones, or would write to the same data. */
export function excludes(old: Workload, pods: JsonMap[]): boolean {
  const hostPortsOf = (pod: JsonMap) =>
    portsOf(pod).flatMap(
      ({ hostPort, containerPort }) => hostPort || (podSpec(pod).hostNetwork && containerPort) || [],
    );
  const taken = hostPortsOf(podTemplateOf(old, old.content));
  return pods.some((pod) => sharesClaim(old, pod) || hostPortsOf(pod).some((port) => taken.includes(port)));
}
