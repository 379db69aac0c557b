import { unique } from '../../util/collections.js';
import { asList, asMap, type JsonMap, without } from '../../util/json.js';
import { holdsData } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import { isJob, isRollingWorkload, isService } from '../workloads/workloads.js';
import { formatPath } from './path.js';
import type { Prediction } from './prediction.js';

const WORKLOAD_FIELDS = ['selector', 'serviceName', 'volumeClaimTemplates', 'podManagementPolicy'];

/** The ways in which the server and the usual CRD rules say that a field cannot change. */
export const SAYS_IMMUTABLE =
  /immutable|(?:cannot|can't|may not|must not) (?:change|be (?:changed|updated|modified|set))|updates? .*forbidden|Forbidden: updates/i;

const JOB_UID_LABELS = ['controller-uid', 'batch.kubernetes.io/controller-uid'];

/** The fields that Helm's write would change, and that only a new object can have. */
export function immutableFields({ effect, failures }: Prediction): string[] {
  if (!effect || holdsData(effect.write.ref)) return [];
  if (!isRollingWorkload(effect.write.ref))
    return unique(
      failures.flatMap((failure) =>
        failure.cause === 'rejected' && SAYS_IMMUTABLE.test(failure.detail)
          ? failure.fields.length > 0
            ? failure.fields
            : 'its fields'
          : [],
      ),
    );
  const changed = effect.changes.filter(({ path }) => path[0] === 'spec' && WORKLOAD_FIELDS.includes(String(path[1])));
  return unique(changed.map(({ path }) => formatPath(path.slice(0, 2))));
}

/** The workload's `content`, with the immutable fields of `wanted`. */
export function withImmutables(content: JsonMap, wanted: JsonMap): JsonMap {
  const fields = WORKLOAD_FIELDS.map((field) => [field, asMap(wanted.spec)[field]]);
  return { ...content, spec: { ...asMap(content.spec), ...Object.fromEntries(fields) } };
}

/** A live object's content, without what the server derives for a new object and would refuse from us. */
export function creatable(ref: ObjectRef, content: JsonMap): JsonMap {
  const spec = asMap(content.spec);
  if (isService(ref)) return { ...content, spec: withoutStaleAddresses(spec) };
  if (!isJob(ref) || spec.manualSelector === true) return content;
  const unlabelled = (object: JsonMap) => {
    const metadata = asMap(object.metadata);
    return { ...object, metadata: { ...metadata, labels: without(asMap(metadata.labels), JOB_UID_LABELS) } };
  };
  return {
    ...unlabelled(content),
    spec: { ...without(spec, ['selector']), template: unlabelled(asMap(spec.template)) },
  };
}

export function hasNodePorts(spec: JsonMap): boolean {
  return spec.type === 'NodePort' || spec.type === 'LoadBalancer';
}

/** When a Service's type changes in an update, the server drops these fields by itself. */
function withoutStaleAddresses(spec: JsonMap): JsonMap {
  const stale = [
    ...(asList(spec.clusterIPs)[0] === spec.clusterIP ? [] : ['clusterIPs']),
    ...(spec.type === 'LoadBalancer'
      ? []
      : ['healthCheckNodePort', 'allocateLoadBalancerNodePorts', 'loadBalancerClass']),
    ...(hasNodePorts(spec) || spec.externalIPs ? [] : ['externalTrafficPolicy']),
  ];
  const ports = asList(spec.ports).map((port) => without(asMap(port), hasNodePorts(spec) ? [] : ['nodePort']));
  return { ...without(spec, stale), ...(spec.ports !== undefined && { ports }) };
}
