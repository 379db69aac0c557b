/** Why a port of a Service that has ready pods now would be left without. */

import type { ObjectRef } from '../../objects/refs.js';
import type { ServicePort } from '../../objects/typed.js';
import {
  declaresPort,
  isSelectedBy,
  missesPort,
  portsOf,
  sayPort,
  servesPort,
  servicePortsOf,
  targetOf,
} from '../../objects/workloads/pods.js';
import { selectorOf } from '../../objects/workloads/workloads.js';
import { isEmpty, type JsonMap } from '../../util/json.js';

export type GapCause =
  | { by: 'selector' | 'replacement' }
  | { by: 'port'; port: string }
  /** The Service and the pods move to another number together. */
  | { by: 'number'; port: string }
  | { by: 'dead-port'; port: string }
  | { by: 'strategy' | 'scale' | 'deletion' | 'template'; workload: ObjectRef };

export interface ReadyPod {
  now: JsonMap;
  /** With the labels that a replacement of its workload gives it. */
  atHelm: JsonMap;
  /** Set where the run ends it. */
  end?:
    | {
        workload: ObjectRef;
        /** The template of the pod that takes its place. */
        next?: JsonMap | undefined;
        /** It ends whether or not another is ready. */
        by?: 'strategy' | 'scale' | 'deletion' | undefined;
      }
    | undefined;
}

/** From the worst to the mildest. */
const ORDER = ['dead-port', 'selector', 'port', 'template', 'deletion', 'scale', 'strategy', 'number'];

/** `added` are the templates of the pods that the run starts beside those. */
export function causeOfGap(before: JsonMap, after: JsonMap, ready: ReadyPod[], added: JsonMap[]): GapCause | undefined {
  if (isEmpty(selectorOf(after))) return undefined;
  const selected = ready.filter(({ atHelm }) => isSelectedBy(after, atHelm));
  if (selected.length === 0) return { by: 'selector' };
  const serving = ready.filter(({ now }) => isSelectedBy(before, now)).map(({ now }) => now);
  const served = servicePortsOf(before).filter((port) => serving.some((pod) => servesPort(pod, port)));
  const pairs = servicePortsOf(after).map((port) => ({ port, old: predecessorOf(port, served) }));
  // A new port had no endpoints to lose, unless it takes the place of all the old ones.
  const judged = pairs.some(({ old }) => old) ? pairs.filter(({ old }) => old) : pairs;
  const finals = [
    ...ready.flatMap(({ atHelm, end }): JsonMap[] => (!end ? [atHelm] : end.next ? [end.next] : [])),
    ...added,
  ].filter((pod) => isSelectedBy(after, pod));

  const causes = (judged.length > 0 ? judged : [{ port: {}, old: undefined }]).flatMap(({ port, old }): GapCause[] => {
    const misses = (pod: JsonMap) =>
      typeof targetOf(port) === 'string'
        ? !servesPort(pod, port)
        : hasMoved(pod, port, old, serving) && missesPort(pod, port, after);
    if (finals.length > 0 && finals.every(misses)) return [{ by: 'dead-port', port: sayPort(port) }];
    const reached = selected.filter(({ atHelm }) => !misses(atHelm));
    if (reached.length === 0)
      return [{ by: typeof targetOf(port) === 'string' ? 'port' : 'number', port: sayPort(port) }];
    const fates = reached.flatMap(({ end }): GapCause[] => {
      const stays = !end || (!end.by && end.next && isSelectedBy(after, end.next) && !misses(end.next));
      return stays
        ? []
        : [
            {
              by: end.by === 'strategy' && finals.length === 0 ? 'template' : (end.by ?? 'template'),
              workload: end.workload,
            },
          ];
    });
    return fates.length === reached.length ? fates.slice(0, 1) : [];
  });
  return causes.sort((a, b) => ORDER.indexOf(a.by) - ORDER.indexOf(b.by))[0];
}

export function predecessorOf(port: ServicePort, among: ServicePort[]): ServicePort | undefined {
  const alike = among.filter((old) => (old.protocol ?? 'TCP') === (port.protocol ?? 'TCP'));
  return alike.find((old) => old.port === port.port) ?? alike.find((old) => old.name === port.name);
}

/** A number says something only where the pods declared the old one, and it or they have changed. */
function hasMoved(pod: JsonMap, port: JsonMap, old: JsonMap | undefined, serving: JsonMap[]): boolean {
  if (!old || !serving.some((running) => declaresPort(running, old))) return false;
  const known = serving.flatMap(portsOf).map(({ containerPort }) => containerPort);
  return targetOf(port) !== targetOf(old) || portsOf(pod).some(({ containerPort }) => !known.includes(containerPort));
}
