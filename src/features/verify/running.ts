import * as v from 'valibot';
import type { Cluster } from '../../helm/cluster.js';
import { Reader } from '../../kube/reader.js';
import type { LiveObject, Whole } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { claimSpec, serviceSpec, workloadSpec, workloadStatus } from '../../objects/typed.js';
import {
  belongsTo,
  claimsOf,
  deadPorts,
  isReady,
  isSelectedBy,
  readyEndpoints,
  SERVICE_NAME,
  sayPort,
} from '../../objects/workloads/pods.js';
import { isObserved, rolloutProblem } from '../../objects/workloads/rollout.js';
import { placementOf } from '../../objects/workloads/scheduling.js';
import {
  isRollingWorkload,
  isService,
  podSpecOf,
  podTemplateOf,
  selectorOf,
} from '../../objects/workloads/workloads.js';
import { warning } from '../../util/findings.js';
import { isEmpty, toJson } from '../../util/json.js';
import type { SinceCapture } from './schema.js';

/** What runs behind an object: the part of a capture that tells whether the service stayed up. */

export const RunningSchema = v.object({
  /** Of a workload. */
  pods: v.optional(v.array(v.object({ name: v.string(), uid: v.string(), ready: v.boolean() }))),
  /** Of a Service: how many are ready. */
  endpoints: v.optional(v.number()),
  /** The bound claims of a workload's pods. */
  volumes: v.optional(v.array(v.object({ claim: v.string(), uid: v.string(), volume: v.string() }))),
});
export type Running = v.InferOutput<typeof RunningSchema>;

/** Reads each kind once for a namespace. What these credentials may not list is left out, after a warning. */
export class RunningReader {
  private readonly reader: Reader;

  /** The rights that were missing, such as `list pods in namespace "shop"`. */
  readonly lacks = new Set<string>();

  constructor(private readonly cluster: Cluster) {
    this.reader = new Reader(cluster);
  }

  private async list(apiVersion: string, kind: string, namespace: string): Promise<LiveObject[] | undefined> {
    const found = await this.reader.list(apiVersion, kind, namespace, 'whole');
    if (!found) this.lacks.add(`list ${kind.toLowerCase()}s in namespace "${namespace}"`);
    if (!found)
      this.cluster.context.warn(
        warning('unchecked', `may not list the ${kind} objects of namespace "${namespace}", so they are not checked`, {
          kind,
          namespace,
        }),
      );
    return found?.map(({ live }) => live);
  }

  claimsIn(namespace: string): Promise<LiveObject[] | undefined> {
    return this.list('v1', 'PersistentVolumeClaim', namespace);
  }

  /** Why an object is not healthy. Undefined when it is. */
  async problemOf(ref: ObjectRef, live: LiveObject, { endpoints }: Running): Promise<string | undefined> {
    if (!isService(ref)) return hasNoNode(ref, live) ? 'no node fits its pods' : rolloutProblem(ref, live);
    if (isEmpty(selectorOf(live)) || serviceSpec(live).type === 'ExternalName') return undefined;
    if (endpoints === 0) return 'it has no ready endpoint';
    const dead = deadPorts(live, (await this.list('v1', 'Pod', ref.namespace)) ?? []);
    return dead.length > 0 ? `none of its pods has ${dead.map(sayPort).join(', or ')}` : undefined;
  }

  async read(ref: ObjectRef, live: LiveObject): Promise<Running> {
    if (isService(ref)) {
      const slices = await this.list('discovery.k8s.io/v1', 'EndpointSlice', ref.namespace);
      return {
        endpoints:
          slices &&
          readyEndpoints(
            slices.filter(({ metadata }) => metadata.labels?.[SERVICE_NAME] === ref.name),
            live,
          ),
      };
    }
    const all = isRollingWorkload(ref) ? await this.list('v1', 'Pod', ref.namespace) : undefined;
    const pods = all?.filter((pod) => belongsTo(pod, ref) && !pod.metadata.deletionTimestamp);
    const used = pods?.flatMap(claimsOf) ?? [];
    const claims = used.length > 0 ? await this.claimsIn(ref.namespace) : pods && [];
    return {
      pods: pods?.map((pod) => ({ name: pod.metadata.name, uid: pod.metadata.uid, ready: isReady(pod) })),
      volumes: claims?.flatMap((claim) => {
        const { name, uid } = claim.metadata;
        const volume = claimSpec(claim).volumeName;
        return volume && used.includes(name) ? [{ claim: name, uid, volume }] : [];
      }),
    };
  }
}

/** `claims` are all those of the namespace now. A claim that a scale-down has left unused is kept. */
export function runningSince(
  before: Running,
  now: Running,
  claims: LiveObject[] | undefined,
): Pick<SinceCapture, 'pods' | 'endpoints' | 'volumes'> {
  const ready = (pods: Running['pods'] = []) => pods.filter((pod) => pod.ready).length;
  const kept = before.pods?.filter(({ uid }) => now.pods?.some((pod) => pod.uid === uid)).length ?? 0;
  const isUsed = ({ uid }: { uid: string }) => now.volumes?.some((volume) => volume.uid === uid);
  const movedOn = Boolean(now.pods?.length) && !before.volumes?.some(isUsed);
  const lost = before.volumes?.filter(
    ({ uid }) => movedOn || !claims?.some(({ metadata }) => metadata.uid === uid && !metadata.deletionTimestamp),
  );
  return {
    pods: before.pods &&
      now.pods && {
        kept,
        replaced: before.pods.length - kept,
        readyBefore: ready(before.pods),
        readyNow: ready(now.pods),
      },
    endpoints:
      before.endpoints === undefined || now.endpoints === undefined
        ? undefined
        : { before: before.endpoints, now: now.endpoints },
    volumes: before.volumes &&
      lost &&
      claims &&
      now.pods && { kept: before.volumes.length - lost.length, lost: lost.map(({ claim }) => claim) },
  };
}

export function isSwitchedOff(ref: ObjectRef, live: LiveObject, workloads: Whole[]): boolean {
  const isIdle = (of: ObjectRef, workload: LiveObject) =>
    (workloadSpec(workload).replicas ?? workloadStatus(workload).desiredNumberScheduled) === 0 &&
    isObserved(workload) &&
    !hasNoNode(of, workload);
  if (!isService(ref)) return isIdle(ref, live);
  const behind = workloads.filter(
    (workload) => workload.namespace === ref.namespace && isSelectedBy(live, podTemplateOf(workload, workload.live)),
  );
  return behind.length > 0 && behind.every((workload) => isIdle(workload, workload.live));
}

/** A chart may bring a DaemonSet for each operating system or architecture, and means only some of them to run. */
function hasNoNode(ref: ObjectRef, workload: LiveObject): boolean {
  const isForOnePlatform = /"windows"|kubernetes\.io\/arch/.test(toJson(placementOf(podSpecOf(ref, workload))));
  return workloadStatus(workload).desiredNumberScheduled === 0 && isObserved(workload) && !isForOnePlatform;
}
