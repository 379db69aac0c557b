/** The cluster as it will be: what is live, with the run's writes and deletions. */

import { contentOf } from '../../objects/compare/normalise.js';
import { groupOf, keyOf, refOf } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { isBound } from '../../objects/workloads/volumes.js';
import type { JsonMap } from '../../util/json.js';
import { toJson } from '../../util/json.js';
import type { CheckedObject, DroppedObject, RunFacts } from './facts.js';
import { effectOn, listOrWarn } from './pod-changes.js';

export type Type = Pick<ObjectRef, 'apiVersion' | 'kind'>;

export interface Prospect extends ObjectRef {
  /** Undefined where the run creates it. */
  before: JsonMap | undefined;
  /** Undefined where the run deletes it. */
  after: JsonMap | undefined;
  /** Set where the run renders or drops it. */
  own: CheckedObject | DroppedObject | undefined;
}

export const typesOf = (apiVersion: string, kinds: string): Type[] =>
  kinds.split(' ').map((kind) => ({ apiVersion, kind }));

export const ROLLING_WORKLOADS = typesOf('apps/v1', 'Deployment StatefulSet DaemonSet');
export const WORKLOADS = [...ROLLING_WORKLOADS, ...typesOf('batch/v1', 'CronJob')];

export function isWritten({ state }: CheckedObject): boolean {
  return state !== 'skipped';
}

/** Helm writes it for the first time for this release. A rollback adopts nothing: it only lists an object again. */
export function isAdoptedNow({ firstWrite, preexisting }: CheckedObject, { goesBack }: RunFacts): boolean {
  return (firstWrite || preexisting) && !goesBack;
}

const contents = new WeakMap<CheckedObject, JsonMap>();

export function contentAfter(object: CheckedObject): JsonMap {
  const content = effectOn(object)?.after ?? contents.get(object) ?? contentOf(object, object.rendered.content());
  contents.set(object, content);
  return content;
}

/** Many checks ask the same of a run, and each for many objects. */
export function oncePerRun<A extends unknown[], T>(work: (run: RunFacts, ...args: A) => T) {
  const byRun = new WeakMap<RunFacts, Map<string, T>>();
  return (run: RunFacts, ...args: A): T => {
    const results = byRun.get(run) ?? new Map<string, T>();
    const result = results.get(toJson(args)) ?? work(run, ...args);
    byRun.set(run, results.set(toJson(args), result));
    return result;
  };
}

/**
 * Every object of these types in a namespace, or with '' in all. Where they may not be listed, only those of the run are
 * known, and the user is told if `code` names the finding that depends on the others.
 */
export async function outlook(run: RunFacts, types: Type[], namespace: string, code?: string): Promise<Prospect[]> {
  const lists = types.map(({ apiVersion, kind }) => prospectsOf(run, { apiVersion, kind }, namespace, code));
  return (await Promise.all(lists)).flat();
}

const prospectsOf = oncePerRun(async (run, type: Type, namespace: string, code?: string): Promise<Prospect[]> => {
  const isHere = (object: ObjectRef) =>
    object.kind === type.kind &&
    groupOf(object.apiVersion) === groupOf(type.apiVersion) &&
    (!namespace || !object.namespace || object.namespace === namespace);
  const listed = await (code
    ? listOrWarn(run, type, namespace, code)
    : run.list(type.apiVersion, type.kind, namespace, 'whole'));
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
    const before = all.get(keyOf(own))?.before ?? (await run.read(own));
    all.set(keyOf(own), { ...refOf(own), before, after: own.deleted ? undefined : before, own });
  }
  return [...all.values()];
});

/** Tells whether a claim of the namespace holds data. Where claims may not be listed, each is taken to. */
export async function boundClaims(run: RunFacts, namespace: string): Promise<(name: string) => boolean> {
  const claims = await run.list('v1', 'PersistentVolumeClaim', namespace, 'whole');
  return (name) => claims?.some((claim) => claim.name === name && isBound(claim.live)) ?? true;
}
