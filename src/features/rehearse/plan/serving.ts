/** What a step did to the service itself: its endpoints, its pods and their volumes. */

import { controllerOf, keyOf, nameOf, refOf, type Whole } from '../../../objects/kubernetes.js';
import { endpointSlice, type ServicePort, statusOf } from '../../../objects/typed.js';
import { claimsOf, deadPorts, readyEndpoints, SERVICE_NAME, servicePortsOf } from '../../../objects/workloads/pods.js';
import { isService } from '../../../objects/workloads/workloads.js';
import type { JsonMap } from '../../../util/json.js';
import type { Serving } from '../schema.js';
import type { ClusterSnapshot, Evidence } from './effects.js';

export interface SliceChange {
  slice: Whole;
  deleted: boolean;
}

interface Tolerance {
  endpoints(service: Whole): boolean;
  volume(claim: Whole, pods: Whole[]): boolean;
}

export function servingIn({ before, after }: Evidence, changes: SliceChange[], tolerates: Tolerance): Serving {
  const ofKind = (snapshot: ClusterSnapshot, kind: string) =>
    [...snapshot.values()].filter((object) => object.kind === kind && !object.live.metadata.deletionTimestamp);
  const survives = (object: Whole) => {
    const metadata = after.get(keyOf(object))?.live.metadata;
    return metadata?.uid === object.live.metadata.uid && !metadata.deletionTimestamp;
  };

  const services = [...before.values()]
    .filter((object) => isService(object) && after.has(keyOf(object)))
    .map((service) => {
      const isOwn = ({ namespace, live }: Whole) =>
        namespace === service.namespace && live.metadata.labels?.[SERVICE_NAME] === service.name;
      const slices = new Map(
        ofKind(before, 'EndpointSlice')
          .filter(isOwn)
          .map(({ name, live }) => [name, live]),
      );
      const now = after.get(keyOf(service))?.live;
      const hasPort = (slice: JsonMap, port: ServicePort) =>
        endpointSlice(slice).ports?.some(({ name = '' }) => name === (port.name ?? ''));
      const readyOn = (port: ServicePort) =>
        readyEndpoints(
          [...slices.values()].filter((slice) => hasPort(slice, port)),
          service.live,
        );
      // Each port counts by itself, of those that had endpoints and are still there.
      const ports = servicePortsOf(service.live).filter(
        (port) => readyOn(port) > 0 && servicePortsOf(now).some(({ name }) => name === port.name),
      );
      const count = () => Math.min(readyEndpoints([...slices.values()], service.live), ...ports.map(readyOn));
      const counts = [count()];
      for (const { slice, deleted } of changes.filter((change) => isOwn(change.slice))) {
        if (deleted) slices.delete(slice.name);
        else slices.set(slice.name, slice.live);
        counts.push(count());
      }
      // A wrong number still gets endpoints, and only the pods show that it reaches nothing.
      const deadIn = (snapshot: ClusterSnapshot, live: JsonMap | undefined) =>
        deadPorts(
          live,
          ofKind(snapshot, 'Pod')
            .filter(({ namespace }) => namespace === service.namespace)
            .map((pod) => pod.live),
        );
      const wasDead = deadIn(before, service.live).map(({ port }) => port);
      const wasThere = (port: ServicePort) => servicePortsOf(service.live).some((old) => old.port === port.port);
      if (deadIn(after, now).some((port) => wasThere(port) && !wasDead.includes(port.port))) counts.push(0);
      const [first = 0, fewest] = [counts[0], Math.min(...counts)];
      return {
        ...refOf(service),
        before: first,
        fewest,
        after: counts.at(-1) ?? 0,
        lost: first > 0 && fewest === 0 && !tolerates.endpoints(service),
      };
    });

  const running = (snapshot: ClusterSnapshot) =>
    ofKind(snapshot, 'Pod').filter(({ live }) => statusOf(live).phase === 'Running');
  const [pods, podsNow] = [running(before), running(after)];
  const volumes = ofKind(before, 'PersistentVolumeClaim').flatMap((claim) => {
    const usersAmong = (all: Whole[]) =>
      all.filter(({ namespace, live }) => namespace === claim.namespace && claimsOf(live).includes(claim.name));
    const users = usersAmong(pods);
    // A workload that is scaled down or deleted has no pod that could lack the claim.
    const hasSuccessor = (pod: Whole) => podsNow.some((other) => placeOf(other) === placeOf(pod));
    const kept = survives(claim) && (usersAmong(podsNow).length > 0 || !users.some(hasSuccessor));
    return users.length > 0 ? [{ ...refOf(claim), kept, lost: !kept && !tolerates.volume(claim, users) }] : [];
  });
  const kept = pods.filter(survives).length;
  return { services, pods: { kept, replaced: pods.length - kept }, volumes };
}

/** The same for a pod and for the one that replaces it. */
function placeOf({ namespace, name, live: { metadata } }: Whole): string {
  const controller = controllerOf(metadata);
  return `${namespace}/${controller?.kind === 'ReplicaSet' ? controller.name.replace(/-[^-]+$/, '') : controller?.kind === 'DaemonSet' ? controller.name : name}`;
}

export function servingLosses({ services, volumes }: Serving): string[] {
  return [
    ...services.filter(({ lost }) => lost).map((service) => `${nameOf(service)} had no ready endpoint for a time`),
    ...volumes.filter(({ lost }) => lost).map((claim) => `the pods no longer have ${nameOf(claim)}`),
  ];
}
