/** What a run does to the pods of a workload, for the checks that look at live pods. */

import { differences } from '../../objects/compare/compare.js';
import { willRestart } from '../../objects/compare/fields.js';
import type { ObjectRef } from '../../objects/refs.js';
import { workloadSpec } from '../../objects/typed.js';
import { claimTemplatesOf } from '../../objects/workloads/set-claims.js';
import { hasLabels, isRollingWorkload, isStatefulSet, podLabelsOf } from '../../objects/workloads/workloads.js';
import { type CheckCode, warning } from '../../util/findings.js';
import { type AdoptionStep, effectOn, replacementOf } from '../plan/step.js';
import type { RunFacts } from './run-facts.js';

export function losesPodLabels(object: AdoptionStep): boolean {
  const effect = effectOn(object);
  return Boolean(
    effect &&
      isRollingWorkload(object) &&
      !hasLabels(podLabelsOf(object, effect.after), podLabelsOf(object, effect.before)),
  );
}

/** The changes of a StatefulSet that no controller brings to the running pods. */
export function changesNeedingNewPods(object: AdoptionStep): { claims: string[]; serviceName: boolean } | undefined {
  const effect = replacementOf(object) && isStatefulSet(object) ? effectOn(object) : undefined;
  if (!effect) return undefined;
  const [old = [], wanted = []] = [effect.before, effect.after].map((set) =>
    claimTemplatesOf(set).map(({ name }) => name),
  );
  const claims = wanted.filter((name) => !old.includes(name));
  const serviceName =
    (workloadSpec(effect.before).serviceName ?? '') !== (workloadSpec(effect.after).serviceName ?? '');
  return claims.length > 0 || serviceName ? { claims, serviceName } : undefined;
}

export function replacesPods(object: AdoptionStep): boolean {
  const effect = effectOn(object);
  if (!effect || !isRollingWorkload(object)) return false;
  const replacement = replacementOf(object);
  const changes = replacement?.interim
    ? differences(replacement.interim, effect.after, effect.write.schema)
    : effect.changes;
  return willRestart(object, effect.after, changes) || changesNeedingNewPods(object) !== undefined;
}

/** Undefined, after a warning, when these credentials may not list them. */
export function listOrWarn(
  run: RunFacts,
  { apiVersion, kind }: Pick<ObjectRef, 'apiVersion' | 'kind'>,
  namespace: string,
  code: CheckCode,
) {
  const found = run.list(apiVersion, kind, namespace, 'whole');
  const where = namespace ? `namespace "${namespace}"` : 'the cluster';
  if (!found)
    run.unchecked.push(
      warning('unchecked', `may not list the ${kind} objects of ${where}, so ${code} is not checked there`, {
        kind,
        namespace,
        code,
      }),
    );
  return found;
}
