import { locate, observe } from '../cluster/observe.js';
import { unlessForbidden } from '../kube/api-error.js';
import { writesAs } from '../managers/manager.js';
import { isPresent, type Observed } from '../manifests/observed.js';
import { namedManagers } from '../ownership/classify.js';
import { isKubectl, isReleased, managersWhere, ownEntry } from '../ownership/field-claims.js';
import { decided } from '../ownership/reason.js';
import { patchMetadata } from '../plan/action.js';
import { mapLimited } from '../system/async.js';
import type { Planning } from './planning.js';
import { type AdoptionStep, stepOf } from './step.js';

/** A step for each object in the chart's `crds/`. Helm touches those only at install, and only Helm 4 one that exists. */
export async function planChartCrds(planning: Planning): Promise<AdoptionStep[]> {
  const { target, source, options } = planning;
  if (source.chartCrds) return source.chartCrds.map((step) => ({ ...step, actions: {} }));
  // Reading them costs a run of Helm, which a routine upgrade is spared.
  const objects = source.installs || options.dryRun || options.detail ? ((await source.crds?.()) ?? []) : [];
  if (objects.length === 0) return [];
  const skipped = (object: Observed) => stepOf(object, decided('skipped', { code: 'chart-crd' }));
  if (!source.installs) return (await locate(target, { objects })).map(skipped);

  const applies = (await options.mode.actual()) === 'server';
  const observed = await observe(target, { objects }, applies ? 'whole' : 'metadata').catch(unlessForbidden);
  if (!observed) {
    const warnings = applies ? ['could not be checked: these credentials may not read it'] : [];
    return (await locate(target, { objects })).map((object) => ({ ...skipped(object), warnings }));
  }
  if (!applies || !observed.some(isPresent))
    return observed.map((object) => ({ ...skipped(object), creates: !object.live }));
  // `helm show crds` lists those of disabled subcharts too.
  const enabled = await source.confirmCrds?.();
  const installed = observed.filter(({ name }) => enabled?.has(name) ?? true);
  return mapLimited(installed, target.cluster.client.concurrency, (object) => checkCrd(planning, skipped(object)));
}

async function checkCrd({ predictor, policy }: Planning, step: AdoptionStep): Promise<AdoptionStep> {
  if (!isPresent(step)) return { ...step, creates: true };
  const named = namedManagers(policy);
  const released = managersWhere(
    step.live.metadata,
    (manager) => isKubectl(manager) || named.some((former) => writesAs(former, manager)),
  );
  const prediction = await predictor.update(step, { effect: true, released, stamps: false, onlyIfChanged: false });
  const { effect, warnings } = prediction;

  const entries = step.live.metadata.managedFields ?? [];
  const kept = entries.filter((entry) => !isReleased(entry, released));
  const conflicts = Boolean(effect?.changes.length) && (kept.length < entries.length || entries.length === 0);
  const managedFields = kept.length > 0 ? kept : [ownEntry(step.resource.apiVersion)];
  const actions = { crds: conflicts ? [patchMetadata(step, { managedFields })] : [] };
  return { ...step, prediction, warnings, actions };
}
