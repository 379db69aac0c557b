/** The operations that leave one version serving after Helm has failed, and say which. */

import type { Cluster } from '../cluster/cluster.js';
import { listIfAllowed, podsOf, revisionsOf } from '../cluster/neighbours.js';
import { differences } from '../compare/compare.js';
import { mergePatch } from '../compare/merge-patch.js';
import { contentOf, LIFECYCLE_LISTS } from '../compare/normalise.js';
import { imagesOf, isEndpointOf, isReady } from '../compare/pods.js';
import { readyPodsOf, rolloutProblem } from '../compare/rollout.js';
import {
  isJob,
  isRollingWorkload,
  isService,
  isStatefulSet,
  isWorkload,
  podLabelsOf,
  podTemplateOf,
  selectorOf,
  selectsAny,
} from '../compare/workloads.js';
import { unlessForbidden } from '../kube/api-error.js';
import { readObject } from '../kube/objects.js';
import { readMany } from '../kube/read-many.js';
import { groupBy } from '../model/collections.js';
import { asFailure } from '../model/errors.js';
import type { JsonMap } from '../model/json.js';
import { asMap, dig, isEmpty, overlay, without } from '../model/json.js';
import type { LiveObject, Located } from '../model/kubernetes.js';
import { keyOf, locatedOf } from '../model/kubernetes.js';
import { EDIT_FIELD_MANAGER, HELD } from '../model/marks.js';
import type { ObjectRef } from '../model/refs.js';
import { nextGeneration, planHandover, withPodLabels } from '../plan/handover.js';
import { isHeld } from '../plan/hold.js';
import { journalledPlan } from '../plan/journal.js';
import type { FormerObject, Plan, PutBack, ReadVersions } from '../plan/plan.js';
import type { Replacement, ServiceSwitch, Swap } from '../plan/swap.js';
import { successorOf, swapPlan } from '../plan/swap.js';
import { mapLimited, memoized, pollUntil } from '../system/async.js';
import { setClaims } from './claims.js';
import { replaceStuckPods } from './pods.js';
import type { Writer } from './writer.js';

type Former = FormerObject & { live: LiveObject | undefined };

export async function putBack(writer: Writer, operation: PutBack, run: (plan: Plan) => Promise<void>): Promise<void> {
  const { cluster, execution } = writer;
  const { release, timeoutMs } = operation;
  cluster.context.progress('Putting back what the failure changed');
  const read = await readMany(cluster.client, operation.objects, 'whole');
  const all = operation.objects.map((object) => ({ ...object, live: read.get(object) }));
  if (hasRolledOut(all, operation.unlessRolledOut)) return;

  const missing = all.filter(({ by, live }) => by === 'create' && !live);
  const replaced = all.filter(({ by }) => by === 'replace');
  const patched = all.filter(
    (object) => object.by === 'patch' && object.live && !isEmpty(restoringPatch(object, object.live)),
  );
  const [services, workloads] = [patched.filter(isService), patched.filter(isWorkload)];

  // The old pods need their configuration first.
  await run(swapPlan({ replacements: missing.map((object) => replacementOf(object)), services: [] }));
  await restore(
    writer,
    patched.filter((object) => !isService(object) && !isWorkload(object)),
  );
  await run(journalledPlan(release, await swapBack(cluster, replaced, all.filter(isService))));
  let waiting = await restoreServices(writer, services);
  await restore(writer, workloads);

  const served = [...workloads, ...replaced].filter(
    (object) => isRollingWorkload(object) && readyPodsOf(object.live) > 0,
  );
  const stuck = [...workloads, ...replaced].filter(
    (object) => isStatefulSet(object) && dig(object.live, 'status', 'replicas'),
  );
  await Promise.all([
    // `read-versions` tells what has not come back in time.
    ...stuck.map((set) =>
      replaceStuckPods(writer, locatedOf(set), timeoutMs).catch((error: unknown) => asFailure(error)),
    ),
    pollUntil(timeoutMs, async () => {
      waiting = await restoreServices(writer, waiting);
      const now = await readMany(cluster.client, served, 'whole');
      return waiting.length === 0 && [...now].every(([object, live]) => !rolloutProblem(object, live));
    }),
  ]);
  for (const object of [...missing, ...replaced, ...patched]) {
    const note = waiting.includes(object)
      ? "keeps the chart's selector and ports, because no old pod is ready"
      : `is put back as it was, because Helm failed${isJob(object) && object.by === 'replace' && dig(object.content, 'spec', 'suspend') ? '. It is suspended, so that it does not run again' : ''}`;
    execution.affected.push({ by: 'put-back', object, fields: [], note });
  }
}

function hasRolledOut(all: Former[], workloads: Located[]): boolean {
  const keys = workloads.map(keyOf);
  const isNew = (object: Former) =>
    object.live &&
    !isHeld(object.live.metadata) &&
    !hasTemplate(object, object.live, podTemplateOf(object, object.content)) &&
    !rolloutProblem(object, object.live);
  return keys.length > 0 && all.filter((object) => keys.includes(keyOf(object))).every(isNew);
}

/** Labels do not count, since a swap gives the old pods the new ones. */
function hasTemplate(ref: ObjectRef, live: JsonMap, template: JsonMap): boolean {
  return differences(withPodLabels(podTemplateOf(ref, live), {}), withPodLabels(template, {})).length === 0;
}

/** Finalizers and owners are the controllers' business, and stay as they are now. */
function formerContent({ content, scales, ...ref }: FormerObject, live: LiveObject | undefined): JsonMap {
  if (!live) return content;
  const replicas = !scales && dig(live, 'spec', 'replicas');
  const metadata = {
    ...without(asMap(contentOf(ref, live).metadata), ['labels', 'annotations']),
    ...without(asMap(content.metadata), LIFECYCLE_LISTS),
  };
  return { ...(typeof replicas === 'number' ? overlay(content, { spec: { replicas } }) : content), metadata };
}

function restoringPatch(object: FormerObject, live: LiveObject): JsonMap {
  const patch = mergePatch(contentOf(object, live), formerContent(object, live));
  const held = object.metadata.annotations?.[HELD] ?? null;
  return isHeld(live.metadata) === isHeld(object.metadata)
    ? patch
    : overlay(patch, { metadata: { annotations: { [HELD]: held } } });
}

async function restore(writer: Writer, objects: FormerObject[]): Promise<void> {
  await writer.converge(objects, async (object) => {
    const live = await readObject(writer.cluster.client, object, 'whole');
    const patch = live?.metadata.uid === object.metadata.uid ? restoringPatch(object, live) : {};
    if (isEmpty(patch)) return [];
    return [
      {
        type: 'patch',
        target: locatedOf(object),
        precondition: { uid: object.metadata.uid },
        patch,
        fieldManager: EDIT_FIELD_MANAGER,
      },
    ];
  });
  await setClaims(writer, { objects: objects.map(locatedOf) });
}

/** Restores each Service that loses nothing by it now, and gives back the others. */
async function restoreServices(writer: Writer, services: Former[]): Promise<Former[]> {
  const podsIn = memoized((namespace) => listIfAllowed(writer.cluster, 'v1', 'Pod', namespace, 'whole'));
  const waiting: Former[] = [];
  for (const service of services) {
    const ready = ((await podsIn(service.namespace)) ?? []).filter(({ live }) => isReady(live));
    const serves = (spec: unknown) => ready.some(({ live }) => isEndpointOf(spec, live));
    if (!serves(service.content) && serves(service.live)) waiting.push(service);
  }
  await restore(
    writer,
    services.filter((service) => !waiting.includes(service)),
  );
  return waiting;
}

function replacementOf(object: Former): Replacement {
  const { live } = object;
  const metadata = live?.metadata ?? object.metadata;
  const body = successorOf(object, formerContent(object, live), metadata);
  return { target: locatedOf(object), uid: live?.metadata.uid, body, claims: metadata.managedFields ?? [] };
}

async function swapBack(cluster: Cluster, objects: Former[], services: Former[]): Promise<Swap> {
  const replacements = await mapLimited(objects, cluster.client.concurrency, async (object): Promise<Replacement> => {
    const { live } = object;
    const replacement = replacementOf(object);
    if (!live || !isRollingWorkload(object)) return replacement;
    const revisions = await revisionsOf(cluster, { ...object, live }, 'whole');
    const pods = planHandover(object, live, object.content, revisions);
    // A DaemonSet takes the pods of its generation for up to date. Those that Helm has started are not.
    const body =
      object.kind === 'DaemonSet' && !hasTemplate(object, live, podTemplateOf(object, object.content))
        ? nextGeneration(asMap(replacement.body))
        : replacement.body;
    return { ...replacement, body, pods };
  });
  const switches = services.flatMap(({ live, content, ...service }): ServiceSwitch[] => {
    const [from, to] = [selectorOf(live), selectorOf(content)];
    const follows = replacements.some(
      ({ target, body, pods }) =>
        pods && target.namespace === service.namespace && selectsAny(to, [podLabelsOf(target, body)]),
    );
    return live && follows && differences(from, to).length > 0
      ? [{ target: locatedOf(service), uid: live.metadata.uid, from, to }]
      : [];
  });
  return { replacements, services: switches };
}

export async function readVersions({ cluster, execution }: Writer, { objects }: ReadVersions): Promise<void> {
  for (const [workload, live] of await readMany(cluster.client, objects, 'whole')) {
    const pods = (await podsOf(cluster, workload).catch(unlessForbidden))?.filter((pod) => isReady(pod.live));
    const isOld = isHeld(live.metadata) || hasTemplate(workload, live, workload.template);
    const problem = isHeld(live.metadata) ? undefined : rolloutProblem(workload, live);
    const version = `the ${isOld ? 'old' : 'new'} version (${imagesOf(podTemplateOf(workload, live)).join(', ')})`;
    const running = groupBy(pods ?? [], (pod) => imagesOf(pod.live).join(', ')).map(
      (same) => `${same.length} of ${imagesOf(same[0].live).join(', ')}`,
    );
    const note = problem
      ? `has the template of ${version}, which has not rolled out: ${problem}${pods ? `. Ready pods: ${running.join('; ') || 'none'}` : ''}`
      : `runs ${version}`;
    execution.affected.push({ by: 'read-versions', object: workload, fields: [], note });
  }
}
