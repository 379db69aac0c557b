/** The probes and security settings that a chart brings. They stay on, unless they would break the app. */

import { storageOf } from '../../../objects/workloads/volumes.js';
import { podSpecOf, podTemplateOf } from '../../../objects/workloads/workloads.js';
import type { JsonMap } from '../../../util/json.js';
import { asList, asMap, dig, isMap, toJson, without } from '../../../util/json.js';
import type { LiveCopy } from './objects.js';

export const PROBES = ['livenessProbe', 'readinessProbe', 'startupProbe'];
export const HANDLERS = ['exec', 'httpGet', 'tcpSocket', 'grpc'];

/** Paths inside a container or a pod's spec. */
export interface Protections {
  kept: string[][];
  /** The parts of those that the live app could not run with. */
  harmful: string[][];
}

/** `rendered` and `held` are the same container, or the pod's spec, in the workloads `wanted` and `object`. */
export function protectionsIn(rendered: JsonMap, held: JsonMap, wanted: JsonMap, object: LiveCopy): Protections {
  const probes = PROBES.filter(
    (key) => isMap(rendered[key]) && (isMap(held[key]) || reaches(asMap(rendered[key]), rendered, held)),
  );
  // The server takes one handler for each probe.
  const handlers = probes.flatMap((key) =>
    isMap(held[key]) ? HANDLERS.filter((handler) => !dig(held, key, handler)).map((handler) => [key, handler]) : [],
  );
  return {
    kept: [...probes, 'securityContext'].map((key) => [key]),
    harmful: [...handlers, ...harmfulSettings(held, wanted, object).map((key) => ['securityContext', key])],
  };
}

/** A probe of a port on which nothing listens would keep every pod from getting ready. */
function reaches(probe: JsonMap, rendered: JsonMap, held: JsonMap): boolean {
  const [port] = HANDLERS.flatMap((handler) => dig(probe, handler, 'port') ?? []);
  const declared = asList(rendered.ports).flatMap((one) => [dig(one, 'name'), dig(one, 'containerPort')]);
  if (port === undefined || declared.includes(port)) return true;
  const others = toJson([without(rendered, PROBES), held]);
  return typeof port === 'number' && (asList(held.ports).length === 0 || new RegExp(`\\b${port}\\b`).test(others));
}

function harmfulSettings(held: JsonMap, wanted: JsonMap, object: LiveCopy): string[] {
  const pod = asMap(podTemplateOf(object, object.live).spec);
  const concerned = held.containers ? [pod, ...asList(pod.initContainers), ...asList(pod.containers)] : [pod, held];
  const contexts = concerned.map((one) => asMap(dig(one, 'securityContext')));
  const isRoot = contexts.some(({ runAsUser }) => runAsUser === 0);
  // Without an fsGroup, another user cannot write the files that are there.
  const ownsFiles =
    [...storageOf(object, object.live).values()].some(({ isClaim }) => isClaim) &&
    podSpecOf(object, wanted).securityContext?.fsGroup === undefined &&
    contexts.every(({ runAsUser }) => runAsUser === undefined);
  const isPrivileged = contexts.some(
    (one) => one.privileged || toJson(dig(one, 'capabilities', 'add')).includes('SYS_ADMIN'),
  );
  return [
    ...(isRoot || ownsFiles ? ['runAsNonRoot', 'runAsUser', 'runAsGroup'] : []),
    ...(isPrivileged ? ['allowPrivilegeEscalation'] : []),
  ];
}
