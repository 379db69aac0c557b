/** Plans the writes of --recreate. None of them starts a pod of the new version. */

import { creatable } from '../../objects/compare/immutable.js';
import { keyOf, locatedOf, refOf, type StringMap, someNames } from '../../objects/kubernetes.js';
import { isPresent } from '../../objects/manifests/observed.js';
import { workloadSpec } from '../../objects/typed.js';
import { withLabels } from '../../objects/workloads/labels.js';
import { isSelectedBy } from '../../objects/workloads/pods.js';
import {
  isRollingWorkload,
  isService,
  podLabelsOf,
  podTemplateOf,
  selectorOf,
  selectsAny,
} from '../../objects/workloads/workloads.js';
import { actionsOf, type LabelPods, type Plan } from '../../plan/plan.js';
import { Refusal } from '../../util/errors.js';
import { asMap, isEmpty, overlay, toJson } from '../../util/json.js';
import { indent } from '../../util/text.js';
import { each } from '../../util/unread.js';
import type { Facts } from '../facts.js';
import { restoresWhole } from '../plan/exact.js';
import { type AdoptionStep, type LiveStep, replacementOf, stampedMetadata } from '../plan/step.js';
import { creationFailures } from './creatable.js';
import { planPodTransfer } from './pod-transfer.js';
import { sayUncreatable } from './recreate.js';
import { type Replacement, type ServiceSwitch, type Swap, successorOf, swapPlan } from './swap.js';

/** It comes before the stamps, so that a folder which cannot be written stops the run before any write. */
export function backUpReplaced({ release, backupPath }: Facts, steps: AdoptionStep[]): Plan {
  const objects = steps.filter(isPresent).flatMap((step) => {
    const { prediction } = step;
    if (!replacementOf(step) || !prediction?.effect) return [];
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
  const file = backupPath(`${release.namespace}.${release.name}-replaced.yaml`);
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

export function planSwap(facts: Facts, replaced: LiveStep[], services: LiveStep[]): Swap {
  const transfers = each(replaced.filter(isRollingWorkload), (step) => {
    const live = step.prediction?.effect?.write.live ?? {};
    return {
      step,
      live,
      pods: planPodTransfer(step, live, asMap(replacementOf(step)?.interim), facts.revisionsOf(step)),
    };
  });
  const switches = each(services, (service): ServiceSwitch[] => {
    const served = transfers.filter(
      ({ step }) =>
        step.namespace === service.namespace &&
        isSelectedBy(service.rendered.content(), podTemplateOf(step, step.rendered.content())),
    );
    if (served.length === 0) return [];
    const from = selectorOf(service.prediction?.effect?.before ?? facts.whole(service));
    const patches = served
      .filter(({ step, live }) => selectsAny(from, [podLabelsOf(step, live)]))
      .map(({ pods }) => pods.labels);
    const changed = patches
      .flatMap((patch) => Object.entries(patch))
      .filter(([key, value]) => key in from && from[key] !== value);
    const kept = withLabels(from, Object.fromEntries(changed));
    // On the way back, the successor may lack a label by which the Service selects today.
    const successors = served.map(({ step }) => podLabelsOf(step, replacementOf(step)?.interim));
    const to = selectsAny(kept, successors) ? kept : selectorOf(service.rendered.content());
    return changed.length > 0 && !isEmpty(to)
      ? [{ target: locatedOf(service), uid: service.live.metadata.uid, from, to }]
      : [];
  });
  const replacements = replaced.map((step): Replacement => {
    const metadata = stampedMetadata(step);
    const interim = replacementOf(step)?.interim;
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
export function requireCreatable(facts: Facts, swap: Swap, replaced: LiveStep[]): void {
  const creates = actionsOf(swapPlan(swap)).flatMap((action) => (action.type === 'create' ? [action] : []));
  const reasons = each(creates, ({ target, body }) => {
    const old = replaced.find((step) => keyOf(step) === keyOf(target))?.prediction?.effect?.before ?? {};
    return creationFailures(facts, target, body, old).map((failure) => sayUncreatable(target, failure));
  });
  if (reasons.flat().length === 0) return;
  throw new Refusal(
    `--recreate deletes nothing that it cannot create. Nothing was changed.\n\n${indent(reasons.flat())}`,
    'Have the quota raised or the policy changed, or first deploy a version that they allow.',
  );
}

export function labellingPods(facts: Facts, steps: AdoptionStep[]): LabelPods {
  const objects = steps.flatMap((step) => {
    const [labels, selector] = [formerPodLabels(facts, step), workloadSpec(step.prediction?.effect?.before).selector];
    return isEmpty(labels) ? [] : [{ ...locatedOf(step), selectors: [selector], hashes: [], labels }];
  });
  return { type: 'label-pods', summary: 'give their former labels to the pods of', objects, optional: true };
}

/** A Service that goes back may select by a label that the running pods have lost. They get these before Helm runs. */
export function formerPodLabels(facts: Facts, step: AdoptionStep): StringMap {
  const effect = step.prediction?.effect;
  if (!effect || replacementOf(step) || !isRollingWorkload(step) || !restoresWhole(facts, step)) return {};
  const [now, former] = [podLabelsOf(step, effect.before), podLabelsOf(step, effect.after)];
  const selectors = facts.source.objects.filter(isService).map((service) => selectorOf(service.content()));
  const lost = selectors
    .filter((selector) => selectsAny(selector, [former]))
    .flatMap((selector) => Object.entries(selector))
    .filter(([key]) => !(key in now));
  return Object.fromEntries(lost) as StringMap;
}
