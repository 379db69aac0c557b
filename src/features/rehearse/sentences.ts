import { nameOf } from '../../objects/kubernetes.js';
import { describeRelease } from '../../objects/marks.js';
import { count, some } from '../../util/text.js';
import { servingLosses } from './plan/serving.js';
import type { Fate, Gap, StepEffect, StepName, Surprise } from './plan/steps.js';
import type { PlayedStep } from './play.js';

export const GAP_TEXTS: Record<Gap, string> = {
  'admission-webhooks': "admission webhooks: the source's are not called, and the chart's are left out",
  'conversion-webhooks': 'conversion webhooks: these CRDs are played without theirs',
  'aggregated-apis': 'aggregated APIs: they and their objects are left out',
  operators: "operators and GitOps controllers: the source's do not run, so only their marks are there",
  containers: "containers: no container ran. Simulated nodes make each pod ready, and end each Job's pod with success",
  pods: 'running pods: none starts, so no rollout goes past its first step and nothing is waited for',
  'pod-hooks': 'hooks that need a pod',
  volumes: 'PersistentVolumes: a copy would name the real storage',
  controllers: "Kubernetes' own controllers and garbage collector: no kube-controller-manager ran",
};

export const STEP_NOUNS: Record<StepName, string> = {
  adopt: 'the adoption',
  redeploy: 'the second deploy',
  'failed-upgrade': 'the failing upgrade',
  rollback: 'the rollback',
  'uninstall-former': 'the uninstall of the former release',
  uninstall: 'the uninstall',
};

export function sayStep({ name, release, revision }: PlayedStep): string {
  const texts: Record<StepName, string> = {
    adopt: 'adopt and deploy',
    redeploy: 'deploy again',
    'failed-upgrade': 'an atomic upgrade that fails',
    rollback: `roll back to revision ${revision}`,
    'uninstall-former': `uninstall ${describeRelease(release)}`,
    uninstall: 'uninstall',
  };
  return texts[name];
}

const FATE_TEXTS: Record<Fate, string> = {
  kept: 'uid kept',
  created: 'created',
  deleted: 'deleted',
  recreated: 'recreated with a new uid',
  transient: 'created and deleted again',
};

export function sayEffect({ fate, changedFields, podTemplateChanged, generated }: StepEffect): string {
  return [
    FATE_TEXTS[fate] + (generated ? ' by a controller' : ''),
    ...(podTemplateChanged ? ['pod template changed'] : []),
    ...(changedFields.length > 0 ? [`changed: ${some(changedFields)}`] : []),
  ].join('; ');
}

const PLANNED: Record<Surprise['planned'], [Fate, string]> = {
  create: ['created', 'be created'],
  update: ['kept', 'be updated'],
  delete: ['deleted', 'be deleted'],
  none: ['kept', 'stay as it is'],
};

export function saySurprise({ planned, fate, unplannedFields, unchangedFields }: Surprise): string {
  const [expected, intent] = PLANNED[planned];
  if (fate !== expected) return `was to ${intent}, but ${fate === 'kept' ? 'stayed' : `was ${FATE_TEXTS[fate]}`}`;
  return [
    ...(unplannedFields.length > 0 ? [`changed unforeseen: ${some(unplannedFields)}`] : []),
    ...(unchangedFields.length > 0 ? [`was to change, and did not: ${some(unchangedFields)}`] : []),
  ].join('; ');
}

/** Why a step did not pass. `refusal` is in the words of the deploy that made it. */
export function sayStepFailure(
  { effects, drift, helm, failure, serving }: PlayedStep,
  refusal: string | undefined,
): string[] {
  const lost = effects.filter((effect) => effect.lost);
  const helmSaid = helm?.stderr
    .slice(Math.max(0, helm.stderr.search(/^Error: /m)))
    .replace(/^Error: /, '')
    .trim();
  return [
    lost.length > 0 && `${count(lost.length, 'object')} lost: ${some(lost.map(nameOf))}`,
    ...(serving ? servingLosses(serving) : []),
    drift.length > 0 && `it should change nothing, but changed ${some(drift.map(nameOf))}`,
    refusal ?? (helm ? `Helm failed: ${helmSaid}` : failure?.message),
  ].filter((text) => typeof text === 'string');
}
