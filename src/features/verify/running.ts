import * as v from 'valibot';
import type { Cluster } from '../../cluster/cluster.js';
import { listIfAllowed } from '../../cluster/neighbours.js';
import { belongsTo, claimsOf, isReady, isSelectedBy, readyEndpoints, SERVICE_NAME } from '../../compare/pods.js';
import { isObserved, rolloutProblem } from '../../compare/rollout.js';
import { isRollingWorkload, isService, podTemplateOf, selectorOf } from '../../compare/workloads.js';
import { asText, dig, isEmpty } from '../../model/json.js';
import type { Existing, LiveObject } from '../../model/kubernetes.js';
import type { ObjectRef } from '../../model/refs.js';
import { memoized } from '../../system/async.js';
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
  constructor(private readonly cluster: Cluster) {}

  private readonly lists = memoized(async (key) => {
    const [apiVersion = '', kind = '', namespace = ''] = key.split(' ');
    const found = await listIfAllowed(this.cluster, apiVersion, kind, namespace, 'whole');
    if (!found)
      this.cluster.context.warn(
        `may not list the ${kind} objects of namespace "${namespace}", so they are not checked`,
      );
    return found?.map(({ live }) => live);
  });

  claimsIn(namespace: string): Promise<LiveObject[] | undefined> {
    return this.lists(`v1 PersistentVolumeClaim ${namespace}`);
  }

  async read(ref: ObjectRef, live: LiveObject): Promise<Running> {
    if (isService(ref)) {
      const slices = await this.lists(`discovery.k8s.io/v1 EndpointSlice ${ref.namespace}`);
      return {
        endpoints:
          slices &&
          readyEndpoints(
            slices.filter(({ metadata }) => metadata.labels?.[SERVICE_NAME] === ref.name),
            live,
          ),
      };
    }
    const all = isRollingWorkload(ref) ? await this.lists(`v1 Pod ${ref.namespace}`) : undefined;
    const pods = all?.filter((pod) => belongsTo(pod, ref) && !pod.metadata.deletionTimestamp);
    const used = pods?.flatMap(claimsOf) ?? [];
    const claims = used.length > 0 ? await this.claimsIn(ref.namespace) : pods && [];
    return {
      pods: pods?.map((pod) => ({ name: pod.metadata.name, uid: pod.metadata.uid, ready: isReady(pod) })),
      volumes: claims?.flatMap(({ metadata: { name, uid }, spec }) => {
        const volume = asText(dig(spec, 'volumeName'));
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

export function isSwitchedOff(ref: ObjectRef, live: LiveObject, workloads: Existing[]): boolean {
  const isIdle = (workload: LiveObject) =>
    (dig(workload, 'spec', 'replicas') ?? dig(workload, 'status', 'desiredNumberScheduled')) === 0 &&
    isObserved(workload);
  if (!isService(ref)) return isIdle(live);
  const behind = workloads.filter(
    (workload) => workload.namespace === ref.namespace && isSelectedBy(live, podTemplateOf(workload, workload.live)),
  );
  return behind.length > 0 && behind.every((workload) => isIdle(workload.live));
}

export function healthProblem(ref: ObjectRef, live: LiveObject, { endpoints }: Running): string | undefined {
  if (!isService(ref)) {
    const problem = rolloutProblem(ref, live);
    return problem && `is not healthy: ${problem}`;
  }
  const selectsItsPods = !isEmpty(selectorOf(live)) && dig(live, 'spec', 'type') !== 'ExternalName';
  return selectsItsPods && endpoints === 0 ? 'is not healthy: it has no ready endpoint' : undefined;
}
