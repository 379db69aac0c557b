/** Why a workload's pods do not get ready, as far as their status and their Events tell. */

import { unique } from '../../util/collections.js';
import type { LiveObject } from '../kubernetes.js';
import { asEvent, podStatus, statusOf } from '../typed.js';
import { isReady } from './pods.js';

const PULLING = /^(?:ErrImage|ImagePull|InvalidImageName|ImageInspectError|RegistryUnavailable)/;
/** A container waits for these reasons on its usual way. */
const STARTING = /^(?:ContainerCreating|PodInitializing|CrashLoopBackOff)$/;

/** One sentence for each cause. `pods` are the workload's, and `events` the warnings of its namespace, oldest first. */
export function troublesOf(workload: LiveObject, pods: LiveObject[], events: LiveObject[]): string[] {
  const warnings = events.map(asEvent);
  const warningOn = ({ metadata }: LiveObject) =>
    warnings.findLast(({ involvedObject }) => involvedObject?.uid === metadata.uid)?.message;
  const unready = pods.filter(
    (pod) => !isReady(pod) && !pod.metadata.deletionTimestamp && statusOf(pod).phase !== 'Succeeded',
  );
  const ofPods = unready.flatMap((pod) => troubleIn(pod) ?? warningOn(pod) ?? []);
  // A quota or a policy lets no pod come to be. A Deployment has that as a condition, the other kinds as an Event.
  const refusal = podStatus(workload).conditions?.find(
    ({ type, status }) => /^(?:ReplicaFailure|Failed)$/.test(type ?? '') && status === 'True',
  );
  const own = refusal?.message ?? (unready.length === 0 ? warningOn(workload) : undefined);
  return unique(ofPods.length > 0 || !own ? ofPods : [own]);
}

function troubleIn(pod: LiveObject): string | undefined {
  const { conditions = [], initContainerStatuses = [], containerStatuses = [], message } = podStatus(pod);
  const unscheduled = conditions.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  if (unscheduled) return `a pod fits no node: ${unscheduled.message}`;
  for (const { name, image, state, lastState } of [...initContainerStatuses, ...containerStatuses]) {
    const { reason = '', message: said = reason } = state?.waiting ?? {};
    if (PULLING.test(reason)) return `the image ${image} cannot be pulled: ${said}`;
    if (reason && !STARTING.test(reason)) return `the container ${name} cannot start: ${said}`;
    const ended = state?.terminated ?? (state?.waiting && lastState?.terminated);
    if (ended?.exitCode) return `the container ${name} exits with code ${ended.exitCode} (${ended.reason})`;
  }
  return message;
}
