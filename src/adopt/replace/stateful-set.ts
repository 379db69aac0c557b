/** What a StatefulSet's controller leaves undone. It goes by the live pods and claims, so a rerun finishes it too. */

import { ApiError } from '../../kube/api-error.js';
import { quantity } from '../../objects/compare/equal.js';
import { willRestart } from '../../objects/compare/fields.js';
import { locatedOf, nameOf } from '../../objects/kubernetes.js';
import { rolloutProblem } from '../../objects/workloads/rollout.js';
import { claimNamesOf, claimTemplatesOf, isStatefulSet } from '../../objects/workloads/workloads.js';
import type { Action } from '../../plan/action.js';
import { mapLimited } from '../../system/async.js';
import { notice, warning, withFindings } from '../../util/findings.js';
import type { JsonMap } from '../../util/json.js';
import { dig } from '../../util/json.js';
import { some } from '../../util/text.js';
import type { LiveStep } from '../plan/step.js';
import type { Planning } from '../planning.js';
import { dryRun } from '../read/dry-run.js';

export async function withStatefulSetWork(planning: Planning, step: LiveStep): Promise<LiveStep> {
  const effect = step.prediction?.effect;
  if (!isStatefulSet(step) || !effect) return step;
  const { options, overrides } = planning;
  const finishes = options.route.goesBack || overrides.names('recreate', step);
  // Plain Helm's rollback leaves a broken pod, which no later change of the template replaces.
  const isStalled =
    Boolean(dig(effect.write.live, 'status', 'replicas')) && rolloutProblem(step, effect.write.live) !== undefined;
  const rollsPods =
    finishes && (!options.route.goesBack || isStalled || willRestart(step, effect.after, effect.changes));
  if (!finishes && !options.detail) return step;

  const small = await smallClaims(planning, step, effect.after);
  const attempts = await mapLimited(small, planning.target.cluster.client.concurrency, async ({ claim, storage }) => {
    const patch = { spec: { resources: { requests: { storage } } } };
    const action: Action = {
      type: 'patch',
      target: locatedOf(claim),
      precondition: { uid: claim.live.metadata.uid },
      patch,
    };
    // The server's admission knows whether the class lets a claim grow.
    const reply = finishes
      ? await dryRun(planning.target.cluster.client, claim, {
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
  const planned = { ...step, rollsPods, actions: { ...step.actions, grow: growing.map(({ action }) => action) } };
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

async function smallClaims({ list, warn }: Planning, set: LiveStep, content: JsonMap) {
  const templates = claimTemplatesOf(content);
  if (templates.length === 0) return [];
  const claims = await list('v1', 'PersistentVolumeClaim', set.namespace, 'whole');
  if (!claims)
    warn(
      warning('unchecked', `may not list the claims of namespace "${set.namespace}", so their sizes are not checked`),
    );
  return (claims ?? []).flatMap((claim) => {
    const storage = templates.find(({ name }) => claimNamesOf(set.name, content, name).includes(claim.name))?.storage;
    return quantity(dig(claim.live, 'spec', 'resources', 'requests', 'storage')) < quantity(storage)
      ? [{ claim, storage }]
      : [];
  });
}
