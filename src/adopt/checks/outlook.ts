/** The cluster as it will be: what is live, with the run's writes and deletions. */

import { contentOf } from '../../objects/compare/normalise.js';
import type { Effect } from '../../objects/compare/prediction.js';
import { groupOf, keyOf, refOf } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { workloadSpec } from '../../objects/typed.js';
import { isBound } from '../../objects/workloads/volumes.js';
import { isAutoscaler, isWorkload, replicasOf } from '../../objects/workloads/workloads.js';
import type { CheckCode } from '../../util/findings.js';
import type { JsonMap } from '../../util/json.js';
import { overlay } from '../../util/json.js';
import { each, remembered } from '../../util/unread.js';
import { type AdoptionStep, type DroppedStep, effectOn, isAdopting, isWritten, supersededOf } from '../plan/step.js';
import { listOrWarn } from './pod-changes.js';
import type { RunFacts } from './run-facts.js';

export type Type = Pick<ObjectRef, 'apiVersion' | 'kind'>;

export interface Prospect extends ObjectRef {
  /** Undefined where the run creates it. */
  before: JsonMap | undefined;
  /** Undefined where the run deletes it. */
  after: JsonMap | undefined;
  /** Set where the run renders or drops it. */
  own: AdoptionStep | DroppedStep | undefined;
}

export const typesOf = (apiVersion: string, kinds: string): Type[] =>
  kinds.split(' ').map((kind) => ({ apiVersion, kind }));

export const ROLLING_WORKLOADS = typesOf('apps/v1', 'Deployment StatefulSet DaemonSet');
export const WORKLOADS = [...ROLLING_WORKLOADS, ...typesOf('batch/v1', 'CronJob')];

/** Helm writes it for the first time for this release. A rollback adopts nothing: it only lists an object again. */
export function isAdoptedNow(object: AdoptionStep, { goesBack }: RunFacts): boolean {
  return isAdopting(object) && !goesBack;
}

const contents = new WeakMap<AdoptionStep, JsonMap>();

export function contentAfter(object: AdoptionStep): JsonMap {
  const content = effectOn(object)?.after ?? contents.get(object) ?? contentOf(object, object.rendered.content());
  contents.set(object, content);
  return content;
}

/**
 * Every object of these types in a namespace, or with '' in all. Where they may not be listed, only those of the run are
 * known, and the user is told if `code` names the finding that depends on the others.
 */
export function outlook(run: RunFacts, types: Type[], namespace: string, code?: CheckCode): Prospect[] {
  return each(types, ({ apiVersion, kind }) => prospectsOf(run, { apiVersion, kind }, namespace, code)).flat();
}

const prospectsOf = remembered((run: RunFacts, type: Type, namespace: string, code?: CheckCode): Prospect[] => {
  const isHere = (object: ObjectRef) =>
    object.kind === type.kind &&
    groupOf(object.apiVersion) === groupOf(type.apiVersion) &&
    (!namespace || !object.namespace || object.namespace === namespace);
  const listed = code
    ? listOrWarn(run, type, namespace, code)
    : run.list(type.apiVersion, type.kind, namespace, 'whole');
  const all = new Map<string, Prospect>();
  for (const { live, ...ref } of listed ?? [])
    if (!live.metadata.deletionTimestamp)
      all.set(keyOf(ref), { ...refOf(ref), before: live, after: live, own: undefined });
  for (const own of run.objects.filter(isHere).filter(isWritten)) {
    const effect = effectOn(own);
    const before = own.live && (effect?.write.live ?? all.get(keyOf(own))?.before ?? contentAfter(own));
    all.set(keyOf(own), { ...refOf(own), before, after: effect?.after ?? before ?? contentAfter(own), own });
  }
  for (const own of run.dropped.filter(isHere)) {
    const before = all.get(keyOf(own))?.before ?? run.read(own);
    all.set(keyOf(own), { ...refOf(own), before, after: own.deleted ? undefined : before, own });
  }
  return [...all.values()];
});

/** Tells whether a claim of the namespace holds data. Where claims may not be listed, each is taken to. */
export function boundClaims(run: RunFacts, namespace: string): (name: string) => boolean {
  const claims = run.list('v1', 'PersistentVolumeClaim', namespace, 'whole');
  return (name) => claims?.some((claim) => claim.name === name && isBound(claim.live)) ?? true;
}

/** Applies a rule to Helm's first write of an adopted object. */
export function onAdoption<D>(object: AdoptionStep, rule: (effect: Effect) => D[]): D[] {
  return object.prediction?.effect && isAdopting(object) ? rule(object.prediction.effect) : [];
}

/** What ran before the chart, and what the chart makes of it. */
export interface Versions {
  old: ObjectRef;
  live: JsonMap;
  before: JsonMap;
  after: JsonMap;
}

/** For an object that this run adopts, or whose twin it prunes. */
export function versionsOf(object: AdoptionStep, run: RunFacts): Versions | undefined {
  const effect = isAdoptedNow(object, run) && effectOn(object);
  if (effect) return { old: object, live: effect.write.live, before: effect.before, after: effect.after };
  const old = run.dropped.find((step) => {
    const successor = supersededOf(step)?.successor;
    return successor && keyOf(successor) === keyOf(object) && isWorkload(step) === isWorkload(object);
  });
  const live = old && run.read(old);
  if (!old || !live) return undefined;
  // A chart leaves the replicas out where an autoscaler sets them.
  const { replicas = replicasOf(live) } = run.objects.some(isAutoscaler)
    ? workloadSpec(contentAfter(object))
    : { replicas: replicasOf(contentAfter(object)) };
  return { old, live, before: live, after: overlay(contentAfter(object), { spec: { replicas } }) };
}
