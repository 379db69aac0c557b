/** Gives each held Service the chart's values when its time has come. */

import type { Cluster } from '../../helm/cluster.js';
import { listObjects } from '../../kube/list.js';
import { readObject } from '../../kube/objects.js';
import { readMany } from '../../kube/read-many.js';
import { droppedFields } from '../../objects/compare/cleared.js';
import { mergePatch } from '../../objects/compare/merge-patch.js';
import { withValueAt } from '../../objects/compare/path.js';
import { type LiveObject, locatedOf, nameOf, PODS, someNames, uniqueByKey } from '../../objects/kubernetes.js';
import { type Edit, editStream } from '../../objects/manifests/edit.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import { EDIT_FIELD_MANAGER } from '../../objects/marks.js';
import { type ServicePort, serviceSpec } from '../../objects/typed.js';
import {
  belongsTo,
  isEndpointOf,
  isReady,
  isSelectedBy,
  missesPort,
  servicePortsOf,
  targetOf,
} from '../../objects/workloads/pods.js';
import { selectorOf } from '../../objects/workloads/workloads.js';
import { type Action, asRead } from '../../plan/action.js';
import { rewrite } from '../../plan/history.js';
import { type EndSwitches, type SwitchServices, writeStage } from '../../plan/plan.js';
import { setManagedFields } from '../../plan/runner/metadata.js';
import type { Writer } from '../../plan/runner/writer.js';
import type { AwaitedPods, AwaitedPorts, Switch } from '../../plan/switch.js';
import { withSpec } from '../../plan/switch.js';
import { mapLimited, pollUntil } from '../../system/async.js';
import { groupBy, unique } from '../../util/collections.js';
import { Failure } from '../../util/errors.js';
import { asList, asMap, isEmpty, type JsonMap, without } from '../../util/json.js';
import { predecessorOf } from '../checks/endpoint-gaps.js';

/** `helm` says whether Helm has succeeded, and is undefined while Helm runs. */
export async function switchServices(
  writer: Writer,
  { objects, timeoutMs }: SwitchServices,
  helm: () => boolean | undefined,
): Promise<void> {
  await mapLimited(objects, objects.length, async (one) => {
    const isDue = async () =>
      helm() !== false &&
      (await (one.awaits.type === 'pods'
        ? hasNewPods(writer, one, one.awaits)
        : hasFreePorts(writer, one, one.awaits, helm)));
    // Helm's own time limit holds while it runs, and ours from its end.
    await pollUntil(Number.POSITIVE_INFINITY, async () => helm() !== undefined || isDue());
    if (helm() === false) return;
    if (helm()) writer.cluster.context.progress(`Waiting to switch ${nameOf(one)}`);
    if (!(await pollUntil(timeoutMs, isDue)))
      throw new Failure(
        one.awaits.type === 'pods'
          ? `the new pods did not get ready in time, so ${nameOf(one)} still goes to the old ones. It does not follow by itself if they get ready later`
          : `${someNames(one.awaits.holders)} still has the node port of ${nameOf(one)}`,
        'See why with `kubectl describe`, or raise --timeout. Then run the same command again.',
      );
    await writeFinal(writer, one);
  });
}

async function hasNewPods(
  { cluster }: Writer,
  one: Switch,
  { service, replicas, workloads }: AwaitedPods,
): Promise<boolean> {
  const held = withSpec(service, one.held);
  const pods = (
    await podsSelectedBy(cluster, one.namespace, [service, { spec: { selector: one.held.selector } }])
  ).filter(isReady);
  const fresh = pods.filter(
    (pod) =>
      workloads.some((workload) => belongsTo(pod, workload)) &&
      isSelectedBy(service, pod) &&
      changedPorts(service, held).every((port) => !missesPort(pod, port, service)),
  );
  // A new pod that the old ports miss already gets traffic, and drops it.
  const isMisdirected = fresh.some(
    (pod) => isSelectedBy(held, pod) && changedPorts(held, service).some((port) => missesPort(pod, port, held)),
  );
  const serving = pods.filter((pod) => isEndpointOf(held, pod)).length;
  return fresh.length > 0 && (isMisdirected || fresh.length >= Math.min(replicas, serving));
}

function changedPorts(service: JsonMap, other: JsonMap): ServicePort[] {
  return servicePortsOf(service).filter(
    (port, index) => targetOf(port) !== targetOf(servicePortsOf(other)[index] ?? {}),
  );
}

async function podsSelectedBy({ client }: Cluster, namespace: string, services: JsonMap[]): Promise<LiveObject[]> {
  const selectors = services.map((service) =>
    Object.entries(selectorOf(service))
      .map((pair) => pair.join('='))
      .join(),
  );
  const lists = await Promise.all(
    unique(selectors.filter(Boolean)).map((labelSelector) =>
      listObjects(client, PODS, { namespace, labelSelector, depth: 'whole' }),
    ),
  );
  return groupBy(lists.flat(), ({ metadata }) => metadata.uid).map(([pod]) => pod);
}

async function hasFreePorts(
  writer: Writer,
  one: Switch,
  { holders }: AwaitedPorts,
  helm: () => boolean | undefined,
): Promise<boolean> {
  const { client } = writer.cluster;
  const staying = holders.filter(({ stays }) => stays);
  if (staying.length > 0 && !helm()) return false;
  await writer.converge(staying, async (target) => {
    const live = await readObject(client, target, 'whole');
    if (!live || serviceSpec(live).type !== 'NodePort') return [];
    return [
      {
        type: 'patch',
        target: locatedOf(target),
        precondition: asRead(live.metadata),
        patch: { spec: { type: 'ClusterIP' } },
        fieldManager: EDIT_FIELD_MANAGER,
      },
    ];
  });
  const [own, ...others] = await Promise.all(
    [one, ...holders.filter(({ stays }) => !stays)].map((object) => readObject(client, object, 'metadata')),
  );
  return own !== undefined && others.every((live) => !live);
}

function writeFinal(writer: Writer, one: Switch): Promise<void> {
  return writer.converge([one], async () => {
    const live = await readObject(writer.cluster.client, one, 'whole');
    const spec = live && pendingPatch(one, live);
    if (!live || !spec) return [];
    return [
      {
        type: 'patch',
        target: locatedOf(one),
        precondition: asRead(live.metadata),
        patch: { spec },
        fieldManager: EDIT_FIELD_MANAGER,
      },
    ];
  });
}

/** Undefined once the Service has its final values. */
function pendingPatch({ final }: Switch, live: JsonMap): JsonMap | undefined {
  const spec = asMap(live.spec);
  const ports = asList(spec.ports).map((port, index) => {
    const { targetPort, nodePort } =
      predecessorOf(servicePortsOf(live)[index] ?? {}, servicePortsOf({ spec: final })) ?? {};
    return { ...asMap(port), ...(targetPort && { targetPort }), ...(nodePort && { nodePort }) };
  });
  const patch = mergePatch(spec, { ...spec, ...final, ...('ports' in final && { ports }) });
  return isEmpty(patch) ? undefined : patch;
}

/**
 * After Helm: a Service that has switched gets the chart's document in Helm's new revision, and Helm gets its fields. With
 * `retires`, the lingering workloads go.
 */
export async function endSwitches(
  writer: Writer,
  { objects, release, retires, isServerSide }: EndSwitches,
): Promise<void> {
  const { client, storage, openApi } = writer.cluster;
  // The pods of an earlier try may have got ready so soon that Helm's write came after the switch.
  if (retires) await mapLimited(objects, client.concurrency, (one) => writeFinal(writer, one));
  const live = retires ? undefined : await readMany(client, objects, 'whole');
  const switched = objects.filter((one) => !live || (live.has(one) && !pendingPatch(one, live.get(one) ?? {})));
  const lingering = retires ? uniqueByKey(objects.flatMap((one) => one.lingering)) : [];
  const handedOver = await mapLimited(
    switched.filter(({ final }) => !isEmpty(final)),
    client.concurrency,
    async (one) => {
      const set = (document: JsonMap) => servicePortsOf(document).map((port) => ({ protocol: 'TCP', ...port }));
      const own = { ...one.final, ...('ports' in one.final && { ports: set(one.document ?? {}) }) };
      const keys = asList(own.ports).map((port) => without(asMap(port), ['targetPort', 'nodePort']));
      const forHelm = droppedFields({ spec: own }, { spec: { ports: keys } }, await openApi.schemaOf(one), undefined);
      return { ...locatedOf(one), forHelm: isServerSide ? forHelm : undefined };
    },
  );
  await setManagedFields(writer, { type: 'set-claims', summary: '', objects: handedOver });
  // The workloads go first. Helm spares nothing that it lists, so a run that ends here leaves none behind.
  const deletions = lingering.map(
    ({ uid, ...target }): Action => ({ type: 'delete', target: locatedOf(target), precondition: { uid } }),
  );
  await writer.write(writeStage('retire', deletions, { skipsChanged: true }));
  const latest = (await storage.read(release))?.latest;
  if (!latest) return;
  const edits = [
    ...switched.flatMap((one) =>
      latest.copiesOf(one).map((copy): [Rendered, Edit] => [copy, { content: withChartsSpec(one, copy.content()) }]),
    ),
    ...lingering.flatMap((one) => latest.copiesOf(one).map((copy): [Rendered, Edit] => [copy, 'omit'])),
  ];
  const manifest = editStream(latest.manifest, latest.objects, new Map(edits));
  if (manifest !== latest.manifest) await writer.write(writeStage('history', [rewrite(latest, { manifest })]));
}

function withChartsSpec({ held, document }: Switch, stored: JsonMap): JsonMap {
  return Object.keys(held).reduce((edited, key) => withValueAt(edited, ['spec', key], document), stored);
}
