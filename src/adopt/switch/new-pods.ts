/** A Service that the chart aims at new pods stays on the old ones until those are ready. */

import { currentRevision } from '../../helm/releases/history.js';
import { withListsAhead } from '../../objects/compare/ambiguous.js';
import { differences } from '../../objects/compare/compare.js';
import { touchesPodTemplate } from '../../objects/compare/fields.js';
import type { Effect } from '../../objects/compare/prediction.js';
import { groupOf, isClaim, isConfiguration, locatedOf, RBAC_GROUP, refOf, SERVICES } from '../../objects/kubernetes.js';
import type { ServicePort } from '../../objects/typed.js';
import { metadataOf } from '../../objects/typed.js';
import { excludes } from '../../objects/workloads/copies.js';
import {
  isEndpointOf,
  isSelectedBy,
  missesPort,
  portsOf,
  servicePortsOf,
  targetOf,
} from '../../objects/workloads/pods.js';
import { rolloutProblem } from '../../objects/workloads/rollout.js';
import { hasLabels, replicasOf, selectorOf } from '../../objects/workloads/workloads.js';
import type { Lingering, Switch } from '../../plan/switch.js';
import { withSpec } from '../../plan/switch.js';
import { unique } from '../../util/collections.js';
import { asList, asMap, dig, isEmpty, type JsonMap, mapValues } from '../../util/json.js';
import { each, remembered } from '../../util/unread.js';
import { causeOfGap, type GapCause, predecessorOf } from '../checks/endpoint-gaps.js';
import { contentAfter } from '../checks/outlook.js';
import type { RunFacts } from '../checks/run-facts.js';
import { type Pod, type ServiceGap, serviceGaps, templateAfter } from '../checks/service-gaps.js';
import {
  type AdoptionStep,
  type DroppedStep,
  effectOn,
  needsListing,
  replacementOf,
  supersededOf,
} from '../plan/step.js';
import { can } from '../route.js';

/** Undefined where no such wait closes the gap. */
function planSwitch(run: RunFacts, gap: ServiceGap): Switch | undefined {
  const { before, after, cause, written, ready, added } = gap;
  if (!['selector', 'port', 'number', 'deletion'].includes(cause.by) || (written && !mayWait(run, written)))
    return undefined;
  const serving = ready.filter(({ now }) => isEndpointOf(before, now));
  const coming = [
    ...ready.flatMap(({ end, workload }) =>
      end?.next && workload && 'rendered' in workload ? [{ workload, pod: end.next }] : [],
    ),
    ...added.map((workload) => ({ workload, pod: templateAfter(workload) })),
  ].filter(({ pod }) => isSelectedBy(after, pod));
  const ports = servicePortsOf(after).filter((port) => predecessorOf(port, servicePortsOf(before)));
  const successors = coming.filter(({ pod }) => ports.every((port) => !missesPort(pod, port, after)));
  // What --prune deletes once the new version is healthy lingers by itself.
  const leaving = unique(
    serving.flatMap(({ workload }) => (workload && 'deleted' in workload ? [workload] : [])),
  ).filter((workload) => supersededOf(workload)?.isEarly !== false);
  const lingering = each(leaving, (workload) =>
    lingeringDocument(
      run,
      workload,
      successors.map(({ pod }) => pod),
    ),
  );
  if (successors.length === 0 || lingering.includes(undefined)) return undefined;

  const held = written
    ? heldSpec(
        gap,
        serving,
        successors.map(({ pod }) => pod),
      )
    : {};
  const staying = ready.map((pod) => ({ ...pod, end: pod.end?.by === 'scale' ? pod.end : undefined }));
  if (causeOfGap(before, withSpec(after, held), staying, [])) return undefined;
  const workloads = unique(successors.map(({ workload }) => workload));
  const replicas = workloads.reduce(
    (sum, one) => sum + (one.kind === 'DaemonSet' ? serving.length : replicasOf(contentAfter(one))),
    0,
  );
  return {
    ...refOf(gap.service),
    resource: SERVICES,
    document: written?.rendered.content(),
    held,
    final: mapValues(held, (_, key) => dig(after, 'spec', key)),
    awaits: { type: 'pods', service: after, replicas, workloads: workloads.map(refOf) },
    lingering: [...lingering, ...(leaving.length > 0 ? needsOfPods(run) : [])].flatMap((one) => one ?? []),
  };
}

/** Any other write of ours to the Service would undo the wait. */
function mayWait({ options }: RunFacts, service: AdoptionStep): boolean {
  const effect = effectOn(service);
  const isWrittenAhead = needsListing(service) && options.guard === false && options.route !== 'rollback';
  return effect !== undefined && !replacementOf(service) && !isWrittenAhead && !withListsAhead(effect);
}

function heldSpec({ before, after, ready }: ServiceGap, serving: Pod[], successors: JsonMap[]): JsonMap {
  const [old, next] = [selectorOf(before), selectorOf(after)];
  const common = Object.fromEntries(Object.entries(old).filter(([key, value]) => next[key] === value));
  // What the two selectors share may reach the old pods and the new, and then no moment of the switch is without one.
  const isShared =
    !isEmpty(common) &&
    successors.every((pod) => !isSelectedBy(before, pod)) &&
    serving.every(({ end }) => end?.next) &&
    ready.every((pod) => serving.includes(pod) || !hasLabels(metadataOf(pod.now).labels ?? {}, common));
  const isSelected = serving.some(({ atHelm }) => isSelectedBy(after, atHelm));
  const ports = asList(dig(after, 'spec', 'ports')).map((port, index) => {
    const was = predecessorOf(servicePortsOf(after)[index] ?? {}, servicePortsOf(before));
    return was ? { ...asMap(port), targetPort: heldTarget(was, servicePortsOf(after)[index] ?? {}, serving) } : port;
  });
  return {
    ...(!isSelected && { selector: isShared ? common : old }),
    ...(differences(ports, dig(after, 'spec', 'ports') ?? []).length > 0 && { ports }),
  };
}

/** Where a port gets another name, its number reaches the old pods and the new. */
function heldTarget(was: ServicePort, next: ServicePort, serving: Pod[]): string | number | undefined {
  const target = targetOf(was);
  const numbers = unique(serving.map(({ now }) => portsOf(now).find(({ name }) => name === target)?.containerPort));
  return (target !== targetOf(next) && numbers.length === 1 && numbers[0]) || target;
}

/** An old pod that restarts needs its configuration and its rights. */
function needsOfPods(run: RunFacts): (Lingering | undefined)[] {
  const isNeeded = (object: DroppedStep) =>
    isConfiguration(object) ||
    isClaim(object) ||
    object.kind === 'ServiceAccount' ||
    groupOf(object.apiVersion) === RBAC_GROUP;
  return each(
    run.dropped.filter((object) => object.deleted && !supersededOf(object) && isNeeded(object)),
    (object) => {
      const again = renderedAgain(run, object);
      return again?.effect.changes.length === 0 ? again.lingering : undefined;
    },
  );
}

/** What Helm does to a dropped object whose stored document it is given once more. Undefined where it would fail. */
function renderedAgain(run: RunFacts, object: DroppedStep): { effect: Effect; lingering: Lingering } | undefined {
  const rendered = currentRevision(run.history)?.copiesOf(object).at(-1);
  if (!rendered) return undefined;
  const question = { effect: true, released: [], stamps: false, onlyIfChanged: false };
  const { effect, failures } = run.helmUpdates({ ...object, rendered, copies: [rendered], served: true }, question);
  const lingering = { ...locatedOf(object), uid: object.live.metadata.uid, document: rendered.content() };
  return effect && failures.length === 0 ? { effect, lingering } : undefined;
}

/** A workload that the chart drops stays in the render for this run. Helm must neither change it nor wait for it. */
function lingeringDocument(run: RunFacts, workload: DroppedStep, successors: JsonMap[]): Lingering | undefined {
  if (supersededOf(workload)) return undefined;
  const { effect, lingering } = renderedAgain(run, workload) ?? {};
  if (!effect || touchesPodTemplate(effect.changes) || rolloutProblem(workload, effect.write.live)) return undefined;
  return excludes({ ...workload, content: effect.before }, successors) ? undefined : lingering;
}

const planned = remembered((run: RunFacts) => {
  const gaps = serviceGaps(run);
  const switches = each(gaps, (gap) => planSwitch(run, gap));
  return new Map(gaps.map((gap, index) => [gap, switches[index]]));
});

/** Where the user's own strategy ends every pod first, there is nothing to wait for. */
const outageIn = ({ ready, before }: ServiceGap) => {
  const serving = ready.filter(({ now }) => isEndpointOf(before, now));
  return serving.every(({ end }) => end?.by === 'strategy') ? serving[0]?.end : undefined;
};

export function switchesToNewPods(run: RunFacts): Switch[] {
  if (!can(run.options.route, 'follow-helm')) return [];
  return [...planned(run)].flatMap(([gap, one]) => (one && !outageIn(gap) ? [one] : []));
}

/** This route leaves the gap, and our own deploy would not. */
export function isAvoidable(run: RunFacts, gap: ServiceGap): boolean {
  return !can(run.options.route, 'follow-helm') && planned(run).get(gap) !== undefined;
}

export function causeLeftBySwitch(run: RunFacts, gap: ServiceGap): GapCause | undefined {
  if (!planned(run).get(gap)) return gap.cause;
  const outage = outageIn(gap);
  if (outage) return { by: 'strategy', workload: outage.workload };
  return isAvoidable(run, gap) ? gap.cause : undefined;
}
