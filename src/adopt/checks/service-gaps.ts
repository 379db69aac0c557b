/** The Services that Helm's writes would leave without an endpoint. */

import { shapeOf } from '../../objects/compare/path.js';
import { type LiveObject, refOf } from '../../objects/kubernetes.js';
import { BRIDGE } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { relabelling, withLabels, withPodLabels } from '../../objects/workloads/labels.js';
import { belongsTo, isEndpointOf, isReady } from '../../objects/workloads/pods.js';
import { placeIn, readyPodsOf, rollsAllAtOnce } from '../../objects/workloads/rollout.js';
import {
  isRollingWorkload,
  isService,
  isStatefulSet,
  podLabelsOf,
  podTemplateOf,
  replicasOf,
  selectorOf,
} from '../../objects/workloads/workloads.js';
import { unique } from '../../util/collections.js';
import { type JsonMap, overlay, without } from '../../util/json.js';
import { all, each, remembered } from '../../util/unread.js';
import { type AdoptionStep, type DroppedStep, effectOn, isWritten, replacementOf } from '../plan/step.js';
import { formerPodLabels } from '../replace/plan.js';
import { causeOfGap, type GapCause, type ReadyPod } from './endpoint-gaps.js';
import { contentAfter, outlook, typesOf } from './outlook.js';
import { listOrWarn, losesPodLabels, replacesPods } from './pod-changes.js';
import type { RunFacts } from './run-facts.js';

export type Pod = ReadyPod & { workload: AdoptionStep | DroppedStep | undefined };

export interface ServiceGap {
  service: ObjectRef;
  before: JsonMap;
  after: JsonMap;
  cause: GapCause;
  /** Undefined where the chart lacks the Service. */
  written: AdoptionStep | undefined;
  /** The workload whose pods serve it now. */
  culprit: AdoptionStep | DroppedStep | undefined;
  /** The ready pods of its namespace, and the workloads that the run starts beside those. */
  ready: Pod[];
  added: AdoptionStep[];
}

export const serviceGaps = remembered((run: RunFacts): ServiceGap[] => {
  const suspects = [
    ...run.objects.filter(mayEmptyService),
    ...run.dropped.filter((object) => object.deleted && isRollingWorkload(object)),
  ];
  return each(unique(suspects.map(({ namespace }) => namespace)), (namespace) => gapsIn(namespace, run)).flat();
});

export const templateAfter = (workload: AdoptionStep) => podTemplateOf(workload, contentAfter(workload));

function gapsIn(namespace: string, run: RunFacts): ServiceGap[] {
  const [pods = [], services] = all(
    () => listOrWarn(run, { apiVersion: 'v1', kind: 'Pod' }, namespace, 'no-endpoints'),
    () => outlook(run, typesOf('v1', 'Service'), namespace, 'no-endpoints'),
  );
  const isHere = (object: ObjectRef) => object.namespace === namespace && isRollingWorkload(object);
  const rendered = run.objects.filter(isHere).filter(isWritten);
  const workloads = [...rendered, ...run.dropped.filter((object) => isHere(object) && object.deleted)];
  const ready = pods
    .filter(({ live }) => isReady(live))
    .map(({ live }) => {
      const workload = workloads.find((object) => belongsTo(live, object));
      return { ...readyPod(live, workload, run), workload };
    });
  const added = rendered.filter(
    (object) => !ready.some(({ workload }) => workload === object) && replicasOf(contentAfter(object)) > 0,
  );

  return services.flatMap(({ before, after, own, ...service }): ServiceGap[] => {
    const serving = ready.filter(({ now }) => isEndpointOf(before, now));
    // Only a dry run sees a replacement half done. A real run finishes that first, which gives the pods their labels.
    const isBridged = Object.keys(selectorOf(before)).some((key) => key.startsWith(BRIDGE));
    if (!before || !after || serving.length === 0 || isBridged) return [];
    const written = own && 'rendered' in own ? own : undefined;
    const cause: GapCause | undefined =
      causeOfGap(before, after, ready, added.map(templateAfter)) ??
      (written && replacementOf(written) && { by: 'replacement' });
    const culprit = (serving.find(({ end }) => end) ?? serving.find(({ workload }) => workload))?.workload;
    return cause ? [{ service, before, after, cause, written, culprit, ready, added }] : [];
  });
}

/** A run for which this is false of every object sends no request for this check. */
function mayEmptyService(object: AdoptionStep): boolean {
  const effect = effectOn(object);
  if (!effect) return false;
  const changes = (fields: RegExp) => effect.changes.some(({ path }) => fields.test(shapeOf(path)));
  if (isService(object)) return Boolean(replacementOf(object)) || changes(/^spec\.(?:selector|ports)\b/);
  if (!isRollingWorkload(object) || readyPodsOf(effect.write.live) === 0) return false;
  const losesPods = isStatefulSet(object) && replicasOf(effect.after) < replicasOf(effect.before);
  return losesPods || outageOf(object) !== undefined || losesPodLabels(object) || changes(/ontainers(?:$|\.ports\b)/);
}

export function outageOf(workload: AdoptionStep): 'scale' | 'strategy' | undefined {
  const effect = effectOn(workload);
  if (!effect) return undefined;
  if (replicasOf(effect.after) === 0) return 'scale';
  return replacesPods(workload) && rollsAllAtOnce(workload, effect.after, readyPodsOf(effect.write.live))
    ? 'strategy'
    : undefined;
}

function readyPod(now: LiveObject, workload: AdoptionStep | DroppedStep | undefined, run: RunFacts): ReadyPod {
  if (!workload) return { now, atHelm: now };
  if ('deleted' in workload) return { now, atHelm: now, end: { workload: refOf(workload), by: 'deletion' } };
  const [effect, interim] = [effectOn(workload), replacementOf(workload)?.interim];
  const isScaledAway = effect && isStatefulSet(workload) && placeIn(effect.after, now) >= replicasOf(effect.after);
  const by = isScaledAway ? 'scale' : outageOf(workload);
  const labels = effect && interim ? relabelling(workload, effect.before, interim) : formerPodLabels(run, workload);
  // Its successor also gets the labels that a controller or the app itself has given it, such as its name or its role.
  const given = without(now.metadata.labels, Object.keys(podLabelsOf(workload, effect?.before)));
  const template = overlay({ metadata: { labels: given } }, podTemplateOf(workload, effect?.after));
  const next = by === 'scale' ? undefined : template;
  return {
    now,
    atHelm: withPodLabels(now, withLabels(now.metadata.labels, labels)),
    end: by || replacesPods(workload) ? { workload: refOf(workload), next, by } : undefined,
  };
}
