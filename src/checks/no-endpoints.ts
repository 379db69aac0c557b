import { relabelling, withLabels, withPodLabels } from '../compare/labels.js';
import { shapeOf } from '../compare/path.js';
import { belongsTo, isEndpointOf, isReady, isSelectedBy, portNamesOf, servesPort } from '../compare/pods.js';
import { readyPodsOf, rollsAllAtOnce } from '../compare/rollout.js';
import { isRollingWorkload, isService, podTemplateOf, replicasOf, selectorOf } from '../compare/workloads.js';
import { unique } from '../model/collections.js';
import type { JsonMap } from '../model/json.js';
import { asList, dig, isEmpty } from '../model/json.js';
import type { LiveObject } from '../model/kubernetes.js';
import { keyOf, nameOf, refOf } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/refs.js';
import type { Check } from './check.js';
import type { CheckedObject, DroppedObject, RunFacts } from './facts.js';
import { effectOn, listOrWarn, losesPodLabels, replacesPods } from './pod-changes.js';

type Cause =
  | { by: 'selector' | 'replacement' }
  | { by: 'port'; port: string }
  | { by: 'strategy' | 'scale' | 'deletion' | 'template'; workload: ObjectRef };

/** `service` is set where the finding stands on a workload, because the chart lacks the Service. */
type Gap = Cause & { service: ObjectRef | undefined };

export const noEndpoints: Check<'no-endpoints', Gap> = {
  code: 'no-endpoints',
  severity: 'warn',
  rule: {
    async release(run) {
      const suspects = [
        ...run.objects.filter(mayEmptyService),
        ...run.dropped.filter((object) => object.deleted && isRollingWorkload(object)),
      ];
      const namespaces = unique(suspects.map(({ namespace }) => namespace));
      return (await Promise.all(namespaces.map((namespace) => gapsIn(namespace, run)))).flat();
    },
  },
  message: (gap) => `${gap.service ? nameOf(gap.service) : 'it'} will have no endpoints ${sayCause(gap)}`,
  remedy: ({ by }) => [
    {
      text:
        by === 'strategy'
          ? 'To keep a pod ready, give the workload two replicas or more, and a rolling update that leaves one available.'
          : 'To keep its endpoints, deploy in two steps: first give the pods both the old and the new labels and port names, and then change the Service.',
    },
  ],
};

function sayCause(gap: Gap): string {
  switch (gap.by) {
    case 'selector':
      return 'until a pod with its labels is ready: its selector matches none of the running pods';
    case 'port':
      return `for the port ${gap.port} until a new pod is ready: no running pod has a port of that name`;
    case 'replacement':
      return 'for a moment, while it is replaced';
    case 'strategy':
      return `for a time: ${nameOf(gap.workload)} ends its last ready pod before a new one is ready`;
    case 'scale':
      return `once ${nameOf(gap.workload)} is scaled to zero`;
    case 'deletion':
      return `from the deletion of ${nameOf(gap.workload)} until another pod is ready`;
    case 'template':
      return `once ${nameOf(gap.workload)} has rolled: the new pods lack its labels or its port`;
  }
}

/** A run for which this is false of every object sends no request for this check. */
function mayEmptyService(object: CheckedObject): boolean {
  const effect = effectOn(object);
  if (!effect) return false;
  if (isService(object))
    return (
      Boolean(object.replacement) ||
      effect.changes.some(({ path }) => /^spec\.(?:selector|ports)\b/.test(shapeOf(path)))
    );
  if (!isRollingWorkload(object) || readyPodsOf(effect.write.live) === 0) return false;
  const [before = [], after = []] = [effect.before, effect.after].map((content) =>
    portNamesOf(podTemplateOf(object, content)),
  );
  return outageOf(object) !== undefined || losesPodLabels(object) || before.some((name) => !after.includes(name));
}

function outageOf(workload: CheckedObject): 'scale' | 'strategy' | undefined {
  const effect = effectOn(workload);
  if (!effect) return undefined;
  if (replicasOf(effect.after) === 0) return 'scale';
  return replacesPods(workload) && rollsAllAtOnce(workload, effect.after, readyPodsOf(effect.write.live))
    ? 'strategy'
    : undefined;
}

async function gapsIn(namespace: string, run: RunFacts): Promise<[CheckedObject, Gap][]> {
  const [pods = [], services] = await Promise.all(
    ['Pod', 'Service'].map((kind) => listOrWarn(run, { apiVersion: 'v1', kind }, namespace, 'no-endpoints')),
  );
  const here = run.objects.filter((object) => object.namespace === namespace && object.state !== 'skipped');
  const deleted = run.dropped.filter((object) => object.namespace === namespace && object.deleted);
  const ready = pods
    .filter(({ live }) => isReady(live))
    .map(({ live }): ReadyPod => {
      const workload = here.find((object) => belongsTo(live, object));
      const effect = workload && effectOn(workload);
      const interim = workload?.replacement?.interim;
      const labels = withLabels(
        live.metadata.labels,
        effect && interim ? relabelling(workload, effect.before, interim) : (workload?.podLabels ?? {}),
      );
      return {
        now: live,
        atHelm: withPodLabels(live, labels),
        workload,
        deletedWith: deleted.find((object) => belongsTo(live, object)),
      };
    });

  return (services ?? []).flatMap((service): [CheckedObject, Gap][] => {
    const own = here.find((object) => keyOf(object) === keyOf(service));
    const serving = ready.filter(({ now }) => isEndpointOf(service.live, now));
    if (serving.length === 0 || deleted.some((object) => keyOf(object) === keyOf(service))) return [];
    const cause = own?.replacement
      ? ({ by: 'replacement' } as const)
      : causeOfGap(service.live, (own && effectOn(own)?.after) ?? service.live, ready);
    const anchor = own ?? serving.find(({ workload }) => workload)?.workload;
    return cause && anchor ? [[anchor, { ...cause, service: own ? undefined : refOf(service) }]] : [];
  });
}

interface ReadyPod {
  now: LiveObject;
  /** With the labels that a replacement of its workload gives it. */
  atHelm: JsonMap;
  workload: CheckedObject | undefined;
  deletedWith: DroppedObject | undefined;
}

function causeOfGap(before: JsonMap, after: JsonMap, ready: ReadyPod[]): Cause | undefined {
  if (isEmpty(selectorOf(after))) return undefined;
  const selected = ready.filter(({ atHelm }) => isSelectedBy(after, atHelm));
  if (selected.length === 0) return { by: 'selector' };

  const wasServed = (port: unknown) =>
    asList(dig(before, 'spec', 'ports')).some(
      (old) =>
        ['port', 'name'].some((key) => dig(old, key) && dig(old, key) === dig(port, key)) &&
        selected.some(({ now }) => servesPort(now, old)),
    );
  const all = asList(dig(after, 'spec', 'ports'));
  const ports = all.some(wasServed) ? all.filter(wasServed) : all;
  const unserved = ports.find((port) => !selected.some(({ atHelm }) => servesPort(atHelm, port)));
  if (unserved) return { by: 'port', port: `"${dig(unserved, 'targetPort')}"` };

  const fates = selected.map(({ workload, deletedWith }): Cause | undefined => {
    if (deletedWith) return { by: 'deletion', workload: refOf(deletedWith) };
    const effect = workload && effectOn(workload);
    if (!effect) return undefined;
    const template = podTemplateOf(workload, effect.after);
    const stays =
      !replacesPods(workload) || (isSelectedBy(after, template) && ports.every((port) => servesPort(template, port)));
    const by = outageOf(workload) ?? (stays ? undefined : 'template');
    return by && { by, workload: refOf(workload) };
  });
  return fates.every(Boolean) ? fates[0] : undefined;
}
