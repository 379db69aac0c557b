import { leftBehind } from '../checks/left-behind.js';
import { emptiedServices, movesEndpoints, type Neighbour } from '../checks/selector-merge.js';
import { isTwin, mayHaveTwin } from '../checks/twin.js';
import { listIfAllowed } from '../cluster/neighbours.js';
import { isService, isWorkload } from '../compare/workloads.js';
import { groupBy } from '../model/collections.js';
import { type Fact, finding } from '../model/finding.js';
import { keyOf, refOf } from '../model/kubernetes.js';
import { mapLimited } from '../system/async.js';
import { checksAll, type Planning } from './planning.js';
import type { AdoptionStep, DroppedStep } from './step.js';

/** A fact, and the object in whose report it stands. */
export type Found = [AdoptionStep, Fact];

/** The findings that take more than one object to see. */
export async function checkRelease(
  planning: Planning,
  all: AdoptionStep[],
  dropped: DroppedStep[],
): Promise<AdoptionStep[]> {
  const steps = all.filter(({ state }) => state !== 'skipped');
  const deleted = new Set(dropped.filter((step) => step.deleted).map(keyOf));
  const checksNew = checksAll(planning.options) || steps.some(({ firstWrite }) => firstWrite);
  const found = await Promise.all([
    emptied(planning, steps, deleted),
    checksNew ? twins(planning, steps, new Set([...steps.map(keyOf), ...deleted])) : [],
    leftBehind(planning, all),
    checksNew ? contradictoryFlags(planning, steps) : [],
  ]);
  const facts = new Map<AdoptionStep, Fact[]>();
  for (const [step, fact] of found.flat()) facts.set(step, [...(facts.get(step) ?? []), fact]);
  return all.map((step) =>
    facts.has(step) ? { ...step, findings: [...step.findings, ...(facts.get(step) ?? []).map(finding)] } : step,
  );
}

async function emptied(
  { target: { cluster } }: Planning,
  steps: AdoptionStep[],
  deleted: Set<string>,
): Promise<Found[]> {
  const affected = groupBy(steps, ({ namespace }) => namespace).filter((members) => members.some(movesEndpoints));
  const found = await mapLimited(affected, cluster.client.concurrency, async (members) => {
    const { namespace } = members[0];
    const list = (apiVersion: string, kind: string) =>
      listIfAllowed(cluster, apiVersion, kind, namespace, kind === 'Pod' ? 'metadata' : 'whole');
    const [pods, services, ...workloads] = await Promise.all([
      list('v1', 'Pod'),
      list('v1', 'Service'),
      ...['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => list('apps/v1', kind)),
    ]);
    if (!pods) cluster.context.notify({ code: 'pods-unreadable', namespace });
    // What the render names is known even where lists are forbidden.
    const known = members.flatMap(({ prediction, ...step }): Neighbour[] =>
      prediction?.effect ? [{ ...refOf(step), live: prediction.effect.write.live }] : [],
    );
    return emptiedServices(members, deleted, {
      pods: pods ?? [],
      services: services ?? known.filter(isService),
      workloads: [...known.filter(isWorkload), ...workloads.flatMap((some) => some ?? [])],
    });
  });
  return found.flat();
}

/** `accounted` are the keys of the objects that the release goes on with, or deletes. */
async function twins(
  { target: { cluster }, policy }: Planning,
  steps: AdoptionStep[],
  accounted: Set<string>,
): Promise<Found[]> {
  const created = steps.filter((step) => step.state === 'absent' && step.served && mayHaveTwin(step));
  const kinds = groupBy(created, ({ kind, namespace }) => `${kind} ${namespace}`);
  const found = await mapLimited(kinds, cluster.client.concurrency, async (members) => {
    const [{ apiVersion, kind, namespace }] = members;
    const live = (await listIfAllowed(cluster, apiVersion, kind, namespace, 'whole')) ?? [];
    const strangers = live.filter((object) => !accounted.has(keyOf(object)));
    return members.flatMap((step): Found[] => {
      const content = step.rendered.content();
      const alike = strangers.filter((object) => isTwin(step, content, object, policy));
      return alike.length > 0 ? [[step, { code: 'twin', twins: alike.map(refOf) }]] : [];
    });
  });
  return found.flat();
}

async function contradictoryFlags({ options }: Planning, steps: AdoptionStep[]): Promise<Found[]> {
  const step = steps.find(({ state }) => state === 'adoptable') ?? steps[0];
  const fails = step && options.preflight !== false && (await options.mode.isContradictory());
  return fails ? [[step, { code: 'helm-fails', failures: [{ cause: 'replace-flags' }] }]] : [];
}
