/** What the app will do otherwise, in the words that a person would use. */

import { refOf } from '../../../objects/kubernetes.js';
import type { Permission, WithContent } from '../../../objects/permissions.js';
import { accountOf, grantedTo, lackingPermissions, verbsByTarget } from '../../../objects/permissions.js';
import type { ObjectRef } from '../../../objects/refs.js';
import { isCredentialName } from '../../../objects/secrets/password-text.js';
import { HIDDEN } from '../../../objects/secrets/secrecy.js';
import type { Container, PodSpec } from '../../../objects/typed.js';
import { argumentsOf, containerPairs } from '../../../objects/workloads/containers.js';
import { servicePortsOf, targetOf } from '../../../objects/workloads/pods.js';
import { claimNamesOf, claimTemplatesOf } from '../../../objects/workloads/set-claims.js';
import { volumesOf } from '../../../objects/workloads/volumes.js';
import { allContainers, CONTAINER_LISTS, podSpecOf, podTemplateOf } from '../../../objects/workloads/workloads.js';
import { asList, asMap, dig } from '../../../util/json.js';
import type { Behaviour } from '../schema.js';
import { ASPECTS } from '../schema.js';
import { PROBES } from './protections.js';
import { dotted, leavesOf } from './settings.js';

type Aspect = Behaviour['aspect'];

/** The parts of something, each with how it is shown. A part that only changes is both lost and gained. */
type Parts = Map<string, string>;

function compared(ref: ObjectRef, aspect: Aspect, had: Parts, gets: Parts, container?: string): Behaviour[] {
  const only = (own: Parts, others: Parts) => [...own].filter(([key]) => !others.has(key)).map(([, text]) => text);
  const [lost, gained] = [only(had, gets), only(gets, had)];
  return lost.length + gained.length > 0 ? [{ ...refOf(ref), aspect, container, lost, gained }] : [];
}

const plain = (texts: string[]): Parts => new Map(texts.map((text) => [text, text]));

/** A container has the security settings of its pod too. */
function protectionsOf(workload: WithContent, { name }: Container): Parts {
  const pod = asMap(podTemplateOf(workload, workload.content).spec);
  const container = asMap(
    CONTAINER_LISTS.flatMap((list) => asList(pod[list])).find((one) => dig(one, 'name') === name),
  );
  const settings = leavesOf({ ...asMap(pod.securityContext), ...asMap(container.securityContext) });
  return plain([
    ...PROBES.filter((probe) => container[probe]),
    ...settings.map(({ path, value }) => `${dotted(path)}=${value}`),
  ]);
}

function partsOf(container: Container, workload: WithContent): Partial<Record<Aspect, Parts>> {
  const { env = [], envFrom = [], ports = [], volumeMounts = [] } = container;
  const sourceOf = (name = '') => {
    const { configMap, secret, persistentVolumeClaim, hostPath } =
      volumesOf(workload, workload.content).find((one) => one.name === name) ?? {};
    const [ofTemplate] = claimTemplatesOf(workload.content).some((one) => one.name === name)
      ? claimNamesOf(workload.name, workload.content, name, 1)
      : [];
    const source =
      configMap?.name ?? secret?.secretName ?? persistentVolumeClaim?.claimName ?? hostPath?.path ?? ofTemplate;
    return source ? ` from ${source}` : '';
  };
  return {
    arguments: new Map(
      [...argumentsOf(container)].map(([flag, word]) => [
        word.replace(/^--/, '-'),
        // A password that is cut in two would not be recognised, and so not be hidden.
        isCredentialName(flag) || word.length > 200
          ? word.replace(/^(-[\w.-]*=)?.+/s, `$1${isCredentialName(flag) ? HIDDEN : `(${word.length} characters)`}`)
          : word,
      ]),
    ),
    variables: plain([
      ...env.map(({ name = '' }) => name),
      ...envFrom.map(({ configMapRef, secretRef }) => `all of ${configMapRef?.name ?? secretRef?.name}`),
    ]),
    protections: protectionsOf(workload, container),
    ports: plain(
      ports.map(
        ({ name, containerPort, protocol = 'TCP' }) => `${containerPort}/${protocol}${name ? ` (${name})` : ''}`,
      ),
    ),
    volumes: plain(
      volumeMounts.map(
        ({ name, mountPath, subPath }) => `${mountPath}${sourceOf(name)}${subPath ? ` (${subPath})` : ''}`,
      ),
    ),
  };
}

/** `before` and `after` are the bindings and roles of the cluster. */
export function workloadBehaviour(
  old: WithContent,
  next: WithContent,
  before: WithContent[],
  after: WithContent[],
): Behaviour[] {
  const [had, gets] = [podSpecOf(old, old.content), podSpecOf(next, next.content)];
  const pairs = containerPairs(had, gets);
  const unpaired = (pod: PodSpec) =>
    plain(
      allContainers(pod)
        .map(({ name = '' }) => name)
        .filter((name) => !pairs.flat().some((one) => one.name === name)),
    );
  const [held, granted] = [grantedTo(accountOf(old), before), grantedTo(accountOf(next), after)];
  const said = (permissions: Permission[]) =>
    plain([...verbsByTarget(permissions)].map(([target, verbs]) => `${verbs.join(' ')} ${target}`));
  return [
    ...compared(next, 'containers', unpaired(had), unpaired(gets)),
    ...pairs.flatMap(([from, to]) => {
      const [was, will] = [partsOf(from, old), partsOf(to, next)];
      return ASPECTS.flatMap((aspect) =>
        compared(next, aspect, was[aspect] ?? new Map(), will[aspect] ?? new Map(), to.name),
      );
    }),
    ...compared(next, 'permissions', said(lackingPermissions(held, granted)), said(lackingPermissions(granted, held))),
  ];
}

export function serviceBehaviour(old: WithContent, next: WithContent): Behaviour[] {
  const portsIn = ({ content }: WithContent) =>
    plain(servicePortsOf(content).map((port) => `${port.port}/${port.protocol ?? 'TCP'} to ${targetOf(port)}`));
  return compared(next, 'ports', portsIn(old), portsIn(next));
}
