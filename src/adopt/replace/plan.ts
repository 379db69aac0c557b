/** Plans the writes of --recreate. None of them starts a pod of the new version. */

import { revisionsOf } from '../../kube/neighbours.js';
import { readObject } from '../../kube/objects.js';
import { creatable } from '../../objects/compare/immutable.js';
import { keyOf, locatedOf, refOf, someNames } from '../../objects/kubernetes.js';
import { isPresent } from '../../objects/manifests/observed.js';
import { withLabels } from '../../objects/workloads/labels.js';
import { isSelectedBy } from '../../objects/workloads/pods.js';
import {
  isRollingWorkload,
  podLabelsOf,
  podTemplateOf,
  selectorOf,
  selectsAny,
} from '../../objects/workloads/workloads.js';
import type { LabelPods, Plan } from '../../plan/plan.js';
import { actionsOf } from '../../plan/plan.js';
import { mapLimited } from '../../system/async.js';
import { defaultBackupPath } from '../../system/backup-path.js';
import { Refusal } from '../../util/errors.js';
import { asMap, dig, isEmpty, overlay, toJson } from '../../util/json.js';
import { indent } from '../../util/text.js';
import type { AdoptionStep, LiveStep } from '../plan/step.js';
import { stampedMetadata } from '../plan/step.js';
import type { Planning } from '../planning.js';
import { creationFailures } from './creatable.js';
import { planPodTransfer } from './pod-transfer.js';
import { sayUncreatable } from './recreate.js';
import type { Replacement, ServiceSwitch, Swap } from './swap.js';
import { successorOf, swapPlan } from './swap.js';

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

export async function planSwap(
  { target: { cluster } }: Planning,
  replaced: LiveStep[],
  services: LiveStep[],
): Promise<Swap> {
  const transfers = await mapLimited(replaced.filter(isRollingWorkload), cluster.client.concurrency, async (step) => {
    const live = step.prediction?.effect?.write.live ?? {};
    return {
      step,
      live,
      pods: planPodTransfer(step, live, asMap(step.replacement?.interim), await revisionsOf(cluster, step, 'whole')),
    };
  });
  const switches = await mapLimited(services, cluster.client.concurrency, async (service): Promise<ServiceSwitch[]> => {
    const served = transfers.filter(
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
    const kept = withLabels(from, Object.fromEntries(changed));
    // On the way back, the successor may lack a label by which the Service selects today.
    const successors = served.map(({ step }) => podLabelsOf(step, step.replacement?.interim));
    const to = selectsAny(kept, successors) ? kept : selectorOf(service.rendered.content());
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
      original: successorOf(locatedOf(step), step.prediction?.effect?.before ?? {}, metadata),
      claims: (metadata.managedFields ?? []).filter(({ subresource }) => subresource !== 'status'),
      pods: transfers.find((transfer) => transfer.step === step)?.pods,
    };
  });
  return { replacements, services: switches.flat() };
}

/** No finding can allow this: nothing is deleted unless the server would take each object that the swap creates. */
export async function requireCreatable(planning: Planning, swap: Swap, replaced: LiveStep[]): Promise<void> {
  const creates = actionsOf(swapPlan(swap)).flatMap((action) => (action.type === 'create' ? [action] : []));
  const reasons = await mapLimited(creates, planning.target.cluster.client.concurrency, async ({ target, body }) => {
    const old = replaced.find((step) => keyOf(step) === keyOf(target))?.prediction?.effect?.before ?? {};
    return (await creationFailures(planning, target, body, old)).map((failure) => sayUncreatable(target, failure));
  });
  if (reasons.flat().length === 0) return;
  throw new Refusal(
    `--recreate deletes nothing that it cannot create. Nothing was changed.\n\n${indent(reasons.flat())}`,
    'Have the quota raised or the policy changed, or first deploy a version that they allow.',
  );
}

/** Before a rollback gives a Service its former selector, the running pods get the labels that this adds. */
export function labellingPods(steps: AdoptionStep[]): LabelPods {
  const objects = steps.flatMap(({ podLabels: labels, prediction, ...workload }) =>
    labels
      ? [
          {
            ...locatedOf(workload),
            selectors: [dig(prediction?.effect?.before, 'spec', 'selector')],
            hashes: [],
            labels,
          },
        ]
      : [],
  );
  return { type: 'label-pods', summary: 'give their former labels to the pods of', objects, optional: true };
}
