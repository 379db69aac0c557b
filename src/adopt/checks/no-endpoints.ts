import { isDeepStrictEqual } from 'node:util';
import { shapeOf } from '../../objects/compare/path.js';
import { type LiveObject, nameOf, refOf } from '../../objects/kubernetes.js';
import { BRIDGE } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { relabelling, withLabels, withPodLabels } from '../../objects/workloads/labels.js';
import { belongsTo, isEndpointOf, isReady } from '../../objects/workloads/pods.js';
import { placeIn, readyPodsOf, rollsAllAtOnce } from '../../objects/workloads/rollout.js';
import { fitsNode, isInNodePool, placementOf } from '../../objects/workloads/scheduling.js';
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
import { asMap, type JsonMap, overlay, without } from '../../util/json.js';
import { all, each } from '../../util/unread.js';
import { type AdoptionStep, type DroppedStep, effectOn, isWritten, replacementOf } from '../plan/step.js';
import { formerPodLabels } from '../replace/plan.js';
import type { Check, Found } from './check.js';
import { causeOfGap, type GapCause, type ReadyPod } from './endpoint-gaps.js';
import { contentAfter, isAdoptedNow, outlook, typesOf } from './outlook.js';
import { listOrWarn, losesPodLabels, replacesPods } from './pod-changes.js';
import type { RunFacts } from './run-facts.js';

/** `service` is set where the finding stands on a workload, because the chart lacks the Service. */
type Gap = (GapCause | { by: 'node' }) & { service?: ObjectRef | undefined };
type Finds = [AdoptionStep | DroppedStep, Found<Gap>][];

export const noEndpoints: Check<'no-endpoints', Gap> = {
  code: 'no-endpoints',
  severity: 'refuse',
  rule: {
    release(run) {
      const suspects = [
        ...run.objects.filter(mayEmptyService),
        ...run.dropped.filter((object) => object.deleted && isRollingWorkload(object)),
      ];
      const namespaces = unique(suspects.map(({ namespace }) => namespace));
      const found = [
        ...each(namespaces, (namespace) => gapsIn(namespace, run)),
        ...each(run.objects.filter(isRollingWorkload), (workload) => withoutNode(workload, run)),
      ];
      return found.flat();
    },
  },
  message: (gap) =>
    gap.by === 'node'
      ? 'no node fits its new pods, by their node selector, affinity, tolerations or requests'
      : `${gap.service ? nameOf(gap.service) : 'it'} will have no endpoints ${sayCause(gap)}`,
  remedy: ({ by }) => [{ text: REMEDIES[by] ?? IN_TWO_STEPS }],
};

const IN_TWO_STEPS =
  'To keep its endpoints, deploy in two steps: first give the pods both the old and the new labels and ports, and then change the Service.';

const REMEDIES: Partial<Record<Gap['by'], string>> = {
  strategy:
    'To keep a pod ready, give the workload two replicas or more, and a rolling update that leaves one available.',
  scale: 'Give the chart the live replica count.',
  deletion: 'Start the new workload in one deploy, and drop the old one in the next. Or drop the Service with it.',
  'dead-port': "Make the Service's targetPort a port that the pods have.",
  node: 'Give the chart the live node selector, affinity, tolerations and requests, or add such a node first.',
};

function sayCause(gap: GapCause): string {
  switch (gap.by) {
    case 'selector':
      return 'until a pod with its labels is ready: its selector matches none of the running pods';
    case 'port':
    case 'number':
      return `for ${gap.port}, until a new pod is ready: no running pod has that port`;
    case 'dead-port':
      return `for ${gap.port}: none of its pods will have that port`;
    case 'replacement':
      return 'for a moment, while it is replaced';
    case 'strategy':
      return `for a time: ${nameOf(gap.workload)} ends its last ready pod before a new one is ready`;
    case 'scale':
      return `once ${nameOf(gap.workload)} is scaled down`;
    case 'deletion':
      return `from the deletion of ${nameOf(gap.workload)} until another pod is ready`;
    case 'template':
      return `once ${nameOf(gap.workload)} has rolled: the new pods lack its labels or its port`;
  }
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

function outageOf(workload: AdoptionStep): 'scale' | 'strategy' | undefined {
  const effect = effectOn(workload);
  if (!effect) return undefined;
  if (replicasOf(effect.after) === 0) return 'scale';
  return replacesPods(workload) && rollsAllAtOnce(workload, effect.after, readyPodsOf(effect.write.live))
    ? 'strategy'
    : undefined;
}

function gapsIn(namespace: string, run: RunFacts): Finds {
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
  const added = rendered
    .filter((object) => !ready.some(({ workload }) => workload === object) && replicasOf(contentAfter(object)) > 0)
    .map((object) => podTemplateOf(object, contentAfter(object)));

  return services.flatMap(({ before, after, own, ...service }): Finds => {
    const serving = ready.filter(({ now }) => isEndpointOf(before, now));
    // Only a dry run sees a replacement half done. A real run finishes that first, which gives the pods their labels.
    const isBridged = Object.keys(selectorOf(before)).some((key) => key.startsWith(BRIDGE));
    if (!before || !after || serving.length === 0 || isBridged) return [];
    const written = own && 'rendered' in own ? own : undefined;
    const cause: GapCause | undefined =
      causeOfGap(before, after, ready, added) ?? (written && replacementOf(written) && { by: 'replacement' });
    const culprit = (serving.find(({ end }) => end) ?? serving.find(({ workload }) => workload))?.workload;
    const anchor = written ?? culprit;
    if (!cause || !anchor) return [];
    const isAccepted = [anchor, culprit].some((object) => object && isAsked(cause, object, run));
    return [[anchor, { ...cause, service: written ? undefined : service, severity: isAccepted ? 'warn' : undefined }]];
  });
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

/** The user's own strategy, flag or replica count asks for the gap, or they have accepted it under another name. */
function isAsked({ by }: GapCause, object: AdoptionStep | DroppedStep, run: RunFacts): boolean {
  if (by === 'strategy' || by === 'replacement' || by === 'number') return true;
  // Nothing may bar the way back to the objects as they were found.
  if (run.goesBack && run.objects.some(({ rendered }) => rendered.asFound)) return true;
  if (by === 'scale')
    return !run.objects.some(
      (one) => isAdoptedNow(one, run) && outageOf(one) === 'scale' && !run.allows('downgrade', one),
    );
  return run.allows('selector-merge', object);
}

function withoutNode(workload: AdoptionStep, run: RunFacts): Finds {
  const effect = effectOn(workload);
  if (!effect || replicasOf(effect.after) === 0) return [];
  const [old = {}, next = {}] = [effect.before, effect.after].map((one) => asMap(podTemplateOf(workload, one).spec));
  if (isDeepStrictEqual(placementOf(old), placementOf(next))) return [];
  const nodes = listOrWarn(run, { apiVersion: 'v1', kind: 'Node' }, '', 'no-endpoints') ?? [];
  const fits = (pod: JsonMap) => nodes.some(({ live }) => fitsNode(pod, live));
  if (!fits(old) || fits(next)) return [];
  // A Deployment's old pods serve while an autoscaler brings a node.
  const mayWait = workload.kind === 'Deployment' && !outageOf(workload) && nodes.some(({ live }) => isInNodePool(live));
  return [[workload, { by: 'node', severity: mayWait ? 'warn' : undefined }]];
}
