/** Plans what --recreate and --exact write between the stamps and Helm. None of it starts a pod of the new version. */

import { revisionsOf } from '../cluster/neighbours.js';
import { creatable } from '../compare/immutable.js';
import { belongsTo, isSelectedBy } from '../compare/pods.js';
import {
  isRollingWorkload,
  isService,
  podLabelsOf,
  podTemplateOf,
  selectorOf,
  selectsAny,
} from '../compare/workloads.js';
import { readObject } from '../kube/objects.js';
import { isPresent } from '../manifests/observed.js';
import { asMap, isEmpty, overlay, toJson } from '../model/json.js';
import { keyOf, locatedOf, refOf, someNames } from '../model/kubernetes.js';
import { planHandover, withLabels } from '../plan/handover.js';
import { journalledPlan } from '../plan/journal.js';
import type { Plan } from '../plan/plan.js';
import { withoutIdle } from '../plan/plan.js';
import { stageOf } from '../plan/step.js';
import type { Replacement, ServiceSwitch, Swap } from '../plan/swap.js';
import { successorOf } from '../plan/swap.js';
import { mapLimited } from '../system/async.js';
import { defaultBackupPath } from '../system/backup-path.js';
import type { AfterSwap } from './exact.js';
import { claimsForHelm, withClearingWrite } from './exact.js';
import type { Planning } from './planning.js';
import type { AdoptionStep, LiveStep } from './step.js';
import { stampedMetadata } from './step.js';

export async function clearWay(
  planning: Planning,
  given: AdoptionStep[],
): Promise<{ steps: AdoptionStep[]; plan: Plan }> {
  if (!given.some(({ replacement, merged }) => replacement || merged)) return { steps: given, plan: [] };
  const { cluster, release } = planning.target;
  const replaced = given.filter(isPresent).filter(({ replacement }) => replacement);
  const swap = await planSwap(planning, replaced, given.filter(isPresent).filter(isService));
  const swapped = afterSwap(planning, swap);
  const steps = await mapLimited(given, cluster.client.concurrency, (step) =>
    withClearingWrite(planning, step, swapped),
  );
  const claims = steps.flatMap((step) => {
    const forHelm = claimsForHelm(step);
    return forHelm || step.actions.exact?.length ? [{ ...locatedOf(step), forHelm }] : [];
  });
  const plan = withoutIdle([
    ...journalledPlan(release, swap),
    stageOf(steps, 'exact', 'remove the live fields that the chart does not set'),
    {
      type: 'set-claims',
      summary: "set the field claims, so that Helm's write leaves exactly the chart's fields",
      objects: claims,
    },
  ]);
  return { steps, plan };
}

/** It comes before the stamps, so that a folder which cannot be written stops the run before any write. */
export function backUpReplaced({ target: { cluster, release } }: Planning, steps: AdoptionStep[]): Plan {
  const objects = steps.filter(isPresent).flatMap(({ replacement, prediction, ...step }) => {
    if (!replacement || !prediction?.effect) return [];
    const { apiVersion, kind, name, namespace, live } = step;
    const metadata = {
      name,
      namespace: namespace || undefined,
      labels: live.metadata.labels,
      annotations: live.metadata.annotations,
    };
    const content = { apiVersion, kind, ...creatable(step, overlay(prediction.effect.before, { metadata })) };
    return [{ ...refOf(step), content: JSON.parse(toJson(content)) }];
  });
  if (objects.length === 0) return [];
  const file = defaultBackupPath(`${release.namespace}.${release.name}-replaced.yaml`, cluster.context.env);
  return [
    {
      type: 'backup',
      summary: 'save what is replaced in a file',
      objects,
      file,
      notice: `Saved ${someNames(objects)} in ${file}.\n`,
    },
  ];
}

async function planSwap({ target: { cluster } }: Planning, replaced: LiveStep[], services: LiveStep[]): Promise<Swap> {
  const handovers = await mapLimited(replaced.filter(isRollingWorkload), cluster.client.concurrency, async (step) => {
    const live = step.prediction?.effect?.write.live ?? step.live;
    return {
      step,
      live,
      pods: planHandover(step, live, asMap(step.replacement?.interim), await revisionsOf(cluster, step, 'whole')),
    };
  });
  const switches = await mapLimited(services, cluster.client.concurrency, async (service): Promise<ServiceSwitch[]> => {
    const served = handovers.filter(
      ({ step }) =>
        step.namespace === service.namespace &&
        isSelectedBy(service.rendered.content(), podTemplateOf(step, step.rendered.content())),
    );
    if (served.length === 0) return [];
    const from = selectorOf(service.prediction?.effect?.before ?? (await readObject(cluster.client, service, 'whole')));
    const patches = served
      .filter(({ step, live }) => selectsAny(from, [podLabelsOf(step, live)]))
      .map(({ pods }) => pods.labels);
    const changed = patches
      .flatMap((patch) => Object.entries(patch))
      .filter(([key, value]) => key in from && from[key] !== value);
    const to = withLabels(from, Object.fromEntries(changed));
    return changed.length > 0 && !isEmpty(to)
      ? [{ target: locatedOf(service), uid: service.live.metadata.uid, from, to }]
      : [];
  });
  const replacements = replaced.map((step): Replacement => {
    const metadata = stampedMetadata(step);
    const { interim } = step.replacement ?? {};
    const selector = switches.flat().find(({ target }) => keyOf(target) === keyOf(step))?.to;
    const content = interim && selector ? { ...interim, spec: { ...asMap(interim.spec), selector } } : interim;
    return {
      target: locatedOf(step),
      uid: metadata.uid,
      body: content && successorOf(locatedOf(step), content, metadata),
      claims: (metadata.managedFields ?? []).filter(({ subresource }) => subresource !== 'status'),
      pods: handovers.find((handover) => handover.step === step)?.pods,
    };
  });
  return { replacements, services: switches.flat() };
}

export function afterSwap(
  { list }: Planning,
  { replacements, services }: Swap = { replacements: [], services: [] },
): AfterSwap {
  return {
    selectorOf: (service) => services.find(({ target }) => keyOf(target) === keyOf(service))?.to,
    podLabelsIn: async (namespace) =>
      (await list('v1', 'Pod', namespace, 'metadata'))?.map(({ live }) => {
        const owner = replacements.find(({ target }) => target.namespace === namespace && belongsTo(live, target));
        return withLabels(live.metadata.labels, owner?.pods?.labels ?? {});
      }),
  };
}
