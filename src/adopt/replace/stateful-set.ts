/** What a StatefulSet's controller leaves undone. It goes by the live pods and claims, so a rerun finishes it too. */

import { ApiError } from '../../kube/api-error.js';
import { quantity } from '../../objects/compare/equal.js';
import { touchesPodTemplate, willRestart } from '../../objects/compare/fields.js';
import { type LiveObject, locatedOf, nameOf, type Whole } from '../../objects/kubernetes.js';
import { workloadSpec, workloadStatus } from '../../objects/typed.js';
import { belongsTo, isReady, REVISION_HASH } from '../../objects/workloads/pods.js';
import { placeIn, rolloutProblem } from '../../objects/workloads/rollout.js';
import { claimNamesOf, claimTemplatesOf } from '../../objects/workloads/set-claims.js';
import { storageRequestOf } from '../../objects/workloads/volumes.js';
import { isStatefulSet, partitionOf, replicasOf, updatesOnDelete } from '../../objects/workloads/workloads.js';
import type { Action } from '../../plan/action.js';
import { notice, warning, withFindings } from '../../util/findings.js';
import type { JsonMap } from '../../util/json.js';
import { some } from '../../util/text.js';
import { each } from '../../util/unread.js';
import type { Facts } from '../facts.js';
import { type AdoptionStep, effectOn, isWritten, type LiveStep } from '../plan/step.js';

function isFinishedByUs({ options, overrides }: Facts, step: AdoptionStep): boolean {
  return options.route === 'rollback' || overrides.names('recreate', step);
}

/** We replace those of its pods that its controller cannot. */
export function rollsPods(facts: Facts, step: AdoptionStep): boolean {
  const effect = isWritten(step) ? step.prediction?.effect : undefined;
  if (!isStatefulSet(step) || !effect) return false;
  if (!isFinishedByUs(facts, step)) return brokenPods(facts, step).length > 0;
  const { live } = effect.write;
  // Plain Helm's rollback leaves a broken pod, which no later change of the template replaces.
  const isStalled = Boolean(workloadStatus(live).replicas) && rolloutProblem(step, live) !== undefined;
  return facts.options.route !== 'rollback' || isStalled || willRestart(step, effect.after, effect.changes);
}

/** Its controller waits for these to get ready before it replaces any, so a broken version would stay for good. */
export function brokenPods({ list }: Facts, step: AdoptionStep): Whole[] {
  const effect = isStatefulSet(step) ? effectOn(step) : undefined;
  if (!effect || updatesOnDelete(effect.after) || workloadSpec(effect.after).podManagementPolicy === 'Parallel')
    return [];
  const { replicas = 0, readyReplicas = 0, updateRevision } = workloadStatus(effect.write.live);
  if (readyReplicas >= replicas) return [];
  const isOld = ({ metadata }: LiveObject) =>
    touchesPodTemplate(effect.changes) || metadata.labels?.[REVISION_HASH] !== updateRevision;
  const rolls = (pod: LiveObject) =>
    placeIn(effect.after, pod) >= partitionOf(effect.after) && placeIn(effect.after, pod) < replicasOf(effect.after);
  return (list('v1', 'Pod', step.namespace, 'whole') ?? []).filter(
    ({ live }) =>
      belongsTo(live, step) && !live.metadata.deletionTimestamp && !isReady(live) && isOld(live) && rolls(live),
  );
}

export function withClaimsGrown(facts: Facts, step: LiveStep): LiveStep {
  const effect = step.prediction?.effect;
  const finishes = isFinishedByUs(facts, step);
  if (!isStatefulSet(step) || !effect || !(finishes || facts.options.detail)) return step;
  const small = smallClaims(facts, step, effect.after);
  if (!small)
    return withFindings(
      step,
      warning('unchecked', `may not list the claims of namespace "${step.namespace}", so their sizes are not checked`),
    );
  const attempts = each(small, ({ claim, storage }) => {
    const patch = { spec: { resources: { requests: { storage } } } };
    const action: Action = {
      type: 'patch',
      target: locatedOf(claim),
      precondition: { uid: claim.live.metadata.uid },
      patch,
    };
    // The server's admission knows whether the class lets a claim grow.
    const reply = finishes
      ? facts.dryRun(claim, {
          type: 'merge',
          body: patch,
          query: {},
          depth: 'metadata',
        })
      : undefined;
    return {
      claim,
      action,
      refusal: reply instanceof ApiError ? reply.detail : undefined,
      grows: reply !== undefined && !(reply instanceof ApiError),
    };
  });
  const [growing, staying] = [attempts.filter(({ grows }) => grows), attempts.filter(({ grows }) => !grows)];
  const names = (among: typeof attempts) => some(among.map(({ claim }) => claim.name));
  const why = staying[0]?.refusal ?? `\`--recreate ${nameOf(step)}\` grows them, where their class allows`;
  const planned = { ...step, actions: { ...step.actions, grow: growing.map(({ action }) => action) } };
  return withFindings(
    withFindings(
      planned,
      ...(staying.length > 0
        ? [
            warning('not-applied', `these claims stay smaller than their template: ${names(staying)}; ${why}`, {
              claims: staying.map(({ claim }) => claim.name),
            }),
          ]
        : []),
    ),
    growing.length > 0 &&
      notice(
        'as-asked',
        `after Helm, these claims grow to the size of their template, which cannot be undone: ${names(growing)}`,
        { claims: growing.map(({ claim }) => claim.name) },
      ),
  );
}

function smallClaims({ list }: Facts, set: LiveStep, content: JsonMap) {
  const templates = claimTemplatesOf(content);
  if (templates.length === 0) return [];
  const claims = list('v1', 'PersistentVolumeClaim', set.namespace, 'whole');
  return claims?.flatMap((claim) => {
    const storage = templates.find(({ name }) => claimNamesOf(set.name, content, name).includes(claim.name))?.storage;
    return quantity(storageRequestOf(claim.live)) < quantity(storage) ? [{ claim, storage }] : [];
  });
}
