import { isDeepStrictEqual } from 'node:util';
import { nameOf, refOf } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import type { PodSpec } from '../../objects/typed.js';
import { fitsNode, isInNodePool, placementOf } from '../../objects/workloads/scheduling.js';
import { isRollingWorkload, podSpecOf, replicasOf } from '../../objects/workloads/workloads.js';
import { all, each } from '../../util/unread.js';
import { type AdoptionStep, type DroppedStep, effectOn, supersededOf } from '../plan/step.js';
import { causeLeftBySwitch, isAvoidable } from '../switch/new-pods.js';
import { BY_DEPLOY } from './advice.js';
import type { Check, Found } from './check.js';
import type { GapCause } from './endpoint-gaps.js';
import { isAdoptedNow } from './outlook.js';
import { listOrWarn } from './pod-changes.js';
import type { RunFacts } from './run-facts.js';
import { outageOf, serviceGaps } from './service-gaps.js';

/** `service` is set where the finding stands on a workload, because the chart lacks the Service. With `deploys`, our own deploy would avoid it. */
type Gap = (GapCause | { by: 'node' }) & { service?: ObjectRef | undefined; deploys?: boolean };
type Finds = [AdoptionStep | DroppedStep, Found<Gap>][];

export const noEndpoints: Check<'no-endpoints', Gap> = {
  code: 'no-endpoints',
  severity: 'refuse',
  rule: {
    release(run) {
      const [gaps, unfit] = all(
        () => gapsLeft(run),
        () => each(run.objects.filter(isRollingWorkload), (workload) => withoutNode(workload, run)),
      );
      return [...gaps, ...unfit.flat()];
    },
  },
  message: (gap) =>
    gap.by === 'node'
      ? 'no node fits its new pods, by their node selector, affinity, tolerations or requests'
      : `${gap.service ? nameOf(gap.service) : 'it'} will have no endpoints ${sayCause(gap)}`,
  remedy: ({ by, deploys }) => [deploys ? BY_DEPLOY : { text: REMEDIES[by] ?? IN_TWO_STEPS }],
  through: ({ deploys }) => (deploys ? 'deploy' : undefined),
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

function gapsLeft(run: RunFacts): Finds {
  return serviceGaps(run).flatMap((gap): Finds => {
    const { service, written, culprit } = gap;
    const cause = causeLeftBySwitch(run, gap);
    const anchor = written ?? culprit;
    if (!cause || !anchor) return [];
    const isAccepted = [anchor, culprit].some((object) => object && isAsked(cause, object, run));
    return [
      [
        anchor,
        {
          ...cause,
          service: written ? undefined : refOf(service),
          severity: isAccepted ? 'warn' : undefined,
          deploys: isAvoidable(run, gap),
        },
      ],
    ];
  });
}

/** The user's own strategy, flag or replica count asks for the gap, or they have accepted it under another name. */
function isAsked({ by }: GapCause, object: AdoptionStep | DroppedStep, run: RunFacts): boolean {
  if (by === 'strategy' || by === 'replacement' || by === 'number') return true;
  if (supersededOf(object)?.isEarly) return true;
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
  const [old = {}, next = {}] = [effect.before, effect.after].map((one) => podSpecOf(workload, one));
  if (isDeepStrictEqual(placementOf(old), placementOf(next))) return [];
  const nodes = listOrWarn(run, { apiVersion: 'v1', kind: 'Node' }, '', 'no-endpoints') ?? [];
  const fits = (pod: PodSpec) => nodes.some(({ live }) => fitsNode(pod, live));
  if (!fits(old) || fits(next)) return [];
  // A Deployment's old pods serve while an autoscaler brings a node.
  const mayWait = workload.kind === 'Deployment' && !outageOf(workload) && nodes.some(({ live }) => isInNodePool(live));
  return [[workload, { by: 'node', severity: mayWait ? 'warn' : undefined }]];
}
