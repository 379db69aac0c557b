import { flag } from '../../helm/pflag.js';
import { touchesPodTemplate } from '../../objects/compare/fields.js';
import { nameOf } from '../../objects/kubernetes.js';
import { workloadSpec, workloadStatus } from '../../objects/typed.js';
import { readyPodsOf } from '../../objects/workloads/rollout.js';
import { isRollingWorkload, partitionOf, replicasOf, updatesOnDelete } from '../../objects/workloads/workloads.js';
import type { JsonMap } from '../../util/json.js';
import { some } from '../../util/text.js';
import { type AdoptionStep, effectOn } from '../plan/step.js';
import { brokenPods } from '../replace/stateful-set.js';
import { can } from '../route.js';
import { adviceOnFlag, BY_DEPLOY } from './advice.js';
import type { Check, Found } from './check.js';
import { changesNeedingNewPods } from './pod-changes.js';
import type { RunFacts } from './run-facts.js';

type Stall =
  | { obstacle: 'OnDelete' | 'partition' | 'unready'; change: string }
  | { obstacle: 'live-only'; field: string }
  | { obstacle: 'broken'; pods: string[] };

export const stalledRollout: Check<'stalled-rollout', Stall> = {
  code: 'stalled-rollout',
  severity: 'refuse',
  rule: {
    rendered: (object, run) => [...afterReplacement(object), ...heldByLiveField(object), ...heldByPod(object, run)],
  },
  through: ({ obstacle }, object) =>
    obstacle === 'broken' ? 'deploy' : obstacle === 'live-only' ? [flag('exact', nameOf(object))] : undefined,
  message(stall) {
    if (stall.obstacle === 'live-only')
      return `its pods will not all get the chart's version, because the live ${stall.field} stays`;
    if (stall.obstacle === 'broken')
      return `its controller replaces no pod while ${some(stall.pods)} is not ready, and this route cannot replace that one`;
    const why = {
      OnDelete: 'its update strategy is OnDelete',
      partition: 'its partition holds some back',
      unready: 'one of them is not ready',
    };
    return `its controller cannot give the running pods ${stall.change}, and we do not replace them, because ${why[stall.obstacle]}`;
  },
  remedy: ({ obstacle }, refused) => [
    obstacle === 'broken'
      ? BY_DEPLOY
      : obstacle === 'live-only'
        ? adviceOnFlag('exact', refused)
        : {
            text:
              obstacle === 'unready'
                ? 'Run this again when all its pods are ready.'
                : 'For this one deploy, give it the update strategy RollingUpdate, with no partition.',
          },
  ],
};

function afterReplacement(object: AdoptionStep): Found<Stall>[] {
  const [needed, effect] = [changesNeedingNewPods(object), effectOn(object)];
  if (!needed || !effect || !workloadStatus(effect.write.live).replicas) return [];
  const { after, write } = effect;
  const addsClaims = needed.claims.length > 0;
  const change = addsClaims ? `the claim ${some(needed.claims)}` : 'the new serviceName';
  if (updatesOnDelete(after)) return [{ obstacle: 'OnDelete', change }];
  // The controller creates no pod while one below it lacks a claim, so every pod must go, and none may be down already.
  if (addsClaims && partitionOf(after) > 0) return [{ obstacle: 'partition', change }];
  return addsClaims && readyPodsOf(write.live) < replicasOf(write.live) ? [{ obstacle: 'unready', change }] : [];
}

function heldByPod(object: AdoptionStep, run: RunFacts): Found<Stall>[] {
  const pods = can(run.options.route, 'follow-helm') ? [] : brokenPods(run, object).map(({ name }) => name);
  return pods.length > 0 ? [{ obstacle: 'broken', pods }] : [];
}

/** Helm would go on without us here, so this only warns. */
function heldByLiveField(object: AdoptionStep): Found<Stall>[] {
  const effect = effectOn(object);
  if (!effect || !isRollingWorkload(object) || !object.firstWrite || !touchesPodTemplate(effect.changes)) return [];
  const holds = (content: JsonMap) => ({
    'spec.paused': workloadSpec(content).paused === true,
    'update strategy OnDelete': updatesOnDelete(content),
    partition: partitionOf(content) > 0,
  });
  const chart: JsonMap = holds(effect.write.desired);
  return Object.entries(holds(effect.after)).flatMap(([field, held]) =>
    held && !chart[field] ? [{ obstacle: 'live-only', field, severity: 'warn' }] : [],
  );
}
