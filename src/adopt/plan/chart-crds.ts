import { locate, observe } from '../../helm/observe.js';
import { isNoRelease } from '../../helm/releases/history.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { formatPath } from '../../objects/compare/path.js';
import { effectOf } from '../../objects/compare/prediction.js';
import { isKubectl, isReleased, managersWhere, orOwnEntry } from '../../objects/managed-fields.js';
import { isPresent, type Observed } from '../../objects/manifests/observed.js';
import { namedManagers } from '../../ownership/classify.js';
import { writesAs } from '../../ownership/managers/manager.js';
import { decided } from '../../ownership/reason.js';
import { patchMetadata } from '../../plan/action.js';
import { mapLimited } from '../../system/async.js';
import { unique } from '../../util/collections.js';
import { warning } from '../../util/findings.js';
import type { Planning } from '../planning.js';
import { type AdoptionStep, stepOf } from './step.js';

/** A step for each object in the chart's `crds/`. Helm touches those only at install, and only Helm 4 one that exists. */
export async function planChartCrds(given: Planning, adopts: boolean): Promise<AdoptionStep[]> {
  const { target, options } = given;
  // After the bare command has stored its revision, Helm upgrades.
  const upgrades = options.route.alwaysStores && options.guard !== false && adopts && isNoRelease(given.history);
  const planning = upgrades ? { ...given, source: { ...given.source, installs: false } } : given;
  const { source } = planning;
  if (source.chartCrds) return source.chartCrds.map((step) => ({ ...step, actions: {} }));
  const objects =
    options.route.goesBack || !(source.installs || upgrades || options.route.wholeRelease || options.dryRun)
      ? []
      : ((await source.crds?.()) ?? []);
  if (objects.length === 0) return [];
  const skipped = (object: Observed) => stepOf(object, decided('skipped', { code: 'chart-crd' }));
  const applies = Boolean(source.installs) && (await options.mode.actual()) === 'server';
  // A routine upgrade lists them only where there is something to say.
  const isListed = ({ staleFields }: AdoptionStep) =>
    source.installs || options.dryRun || options.detail || staleFields;
  const observed = await observe(target, { objects }, 'whole').catch(unlessForbidden);
  if (!observed) {
    const findings = applies ? [warning('unchecked', 'could not be checked: these credentials may not read it')] : [];
    return (await locate(target, { objects })).map((object) => ({ ...skipped(object), findings })).filter(isListed);
  }
  if (!applies) return (await withStaleFields(planning, observed.map(skipped))).filter(isListed);
  if (!observed.some(isPresent)) return observed.map((object) => ({ ...skipped(object), creates: !object.live }));
  // `helm show crds` lists those of disabled subcharts too.
  const enabled = await source.confirmCrds?.();
  const installed = observed.filter(({ name }) => enabled?.has(name) ?? true);
  return mapLimited(installed, target.cluster.client.concurrency, (object) => checkCrd(planning, skipped(object)));
}

/** For the CRDs that Helm leaves as they are. At an install it does create those that are missing. */
async function withStaleFields({ predictor, source }: Planning, steps: AdoptionStep[]): Promise<AdoptionStep[]> {
  const compared = await Promise.all(
    steps.map(async (step): Promise<AdoptionStep> => {
      if (!step.whole) return source.installs ? { ...step, creates: true } : { ...step, staleFields: [] };
      const { changes } = effectOf(await predictor.writeOf(step, step.whole, 'client'));
      const fields = unique(changes.filter(({ path }) => path[0] === 'spec').map(({ path }) => formatPath(path)));
      return fields.length > 0 ? { ...step, staleFields: fields } : step;
    }),
  );
  const enabled = compared.some(({ staleFields }) => staleFields) ? await source.confirmCrds?.() : undefined;
  return compared.map((step) => (enabled?.has(step.name) === false ? { ...step, staleFields: undefined } : step));
}

async function checkCrd({ predictor, policy }: Planning, step: AdoptionStep): Promise<AdoptionStep> {
  if (!isPresent(step)) return { ...step, creates: true };
  const named = namedManagers(policy);
  const released = managersWhere(
    step.live.metadata,
    (manager) => isKubectl(manager) || named.some((former) => writesAs(former, manager)),
  );
  const prediction = await predictor.update(step, { effect: true, released, stamps: false, onlyIfChanged: false });
  const { effect, findings } = prediction;

  const entries = step.live.metadata.managedFields ?? [];
  const kept = entries.filter((entry) => !isReleased(entry, released));
  const conflicts = Boolean(effect?.changes.length) && (kept.length < entries.length || entries.length === 0);
  const managedFields = orOwnEntry(kept, step.resource.apiVersion);
  const actions = { crds: conflicts ? [patchMetadata(step, { managedFields })] : [] };
  return { ...step, prediction, findings, actions };
}
