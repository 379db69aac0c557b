/** The probes and security settings that a chart brings. They stay on, unless they would break the app. */

import { isDeepStrictEqual } from 'node:util';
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
  /** The parts of a new probe that must have the live app's value in the place of the chart's. */
  astray: { path: string[]; live: unknown }[];
}

/** `rendered` and `held` are the same container, or the pod's spec, in the workloads `wanted` and `object`. */
export function protectionsIn(rendered: JsonMap, held: JsonMap, wanted: JsonMap, object: LiveCopy): Protections {
  const given = PROBES.filter((key) => isMap(rendered[key]));
  const astray = given.flatMap((key) => (isMap(held[key]) ? [] : astrayIn(key, rendered, held)));
  const probes = given.filter((key) => !astray.some(({ path, live }) => path[0] === key && live === undefined));
  // The server takes one handler for each probe.
  const handlers = probes.flatMap((key) =>
    isMap(held[key]) ? HANDLERS.filter((handler) => !dig(held, key, handler)).map((handler) => [key, handler]) : [],
  );
  return {
    astray: astray.filter(({ live }) => live !== undefined),
    kept: [...probes, 'securityContext'].map((key) => [key]),
    harmful: [...handlers, ...harmfulSettings(rendered, held, wanted, object).map((key) => ['securityContext', key])],
  };
}

/** A probe of a port on which nothing listens, or without the TLS that it has, would keep every pod from getting ready. */
function astrayIn(key: string, rendered: JsonMap, held: JsonMap): Protections['astray'] {
  const handler = HANDLERS.find((one) => isMap(dig(rendered, key, one)));
  if (!handler) return [{ path: [key], live: undefined }];
  if (handler === 'exec') return [];
  const numberIn = (container: JsonMap, port: unknown) =>
    typeof port === 'number'
      ? port
      : dig(
          asList(container.ports).find((one) => port && dig(one, 'name') === port),
          'containerPort',
        );
  const port = numberIn(rendered, dig(rendered, key, handler, 'port'));
  const probed = PROBES.flatMap((probe) => HANDLERS.map((one) => asMap(dig(held, probe, one)))).filter(
    (one) => one.port,
  );
  const told = toJson([held.command, held.args, held.env]).matchAll(
    /(?:port|listen|addr)[^\d{}]{0,20}(?:[\d.]+:)?(\d{2,5})\b/gi,
  );
  const listening = [
    ...probed.map((one) => numberIn(held, one.port)),
    ...asList(held.ports).map((one) => dig(one, 'containerPort')),
    ...[...told].map(([, number]) => Number(number)),
  ];
  // The chart may bring the port with the probe.
  const isKnown = port !== undefined && new RegExp(`\\b${port}\\b`).test(toJson([without(rendered, PROBES), held]));
  if (!isKnown && (port === undefined || listening.length > 0))
    return [{ path: [key, handler, 'port'], live: listening[0] }];
  const isSecure = probed.some((one) => one.scheme === 'HTTPS' && numberIn(held, one.port) === port);
  return isSecure && handler === 'httpGet' && dig(rendered, key, handler, 'scheme') !== 'HTTPS'
    ? [{ path: [key, handler, 'scheme'], live: 'HTTPS' }]
    : [];
}

function harmfulSettings(rendered: JsonMap, held: JsonMap, wanted: JsonMap, object: LiveCopy): string[] {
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
    // A container's own setting would override what was chosen for the pod.
    ...Object.entries(asMap(rendered.securityContext)).flatMap(([key, value]) => {
      const chosen = dig(pod, 'securityContext', key);
      return chosen === undefined || isDeepStrictEqual(chosen, value) ? [] : key;
    }),
    ...(isPrivileged ? ['allowPrivilegeEscalation'] : []),
  ];
}
