import { isNoRelease } from '../../helm/releases/history.js';
import { asHelmSends } from '../../objects/compare/normalise.js';
import { formatPath } from '../../objects/compare/path.js';
import { effectOf } from '../../objects/compare/prediction.js';
import { isKubectl, isReleased, managersWhere, orOwnEntry } from '../../objects/managed-fields.js';
import { isPresent, isSkipped, type Observed } from '../../objects/manifests/observed.js';
import { namedManagers } from '../../ownership/classify.js';
import { writesAs } from '../../ownership/managers/manager.js';
import { type ChartCrd, decided } from '../../ownership/reason.js';
import { patchMetadata } from '../../plan/action.js';
import { unique } from '../../util/collections.js';
import { warning, withFindings } from '../../util/findings.js';
import { all, each } from '../../util/unread.js';
import type { Facts } from '../facts.js';
import { can } from '../route.js';
import { type AdoptionStep, chartCrdOf, stepOf } from './step.js';

/** A step for each object in the chart's `crds/`. Helm touches those only at install, and only Helm 4 one that exists. */
export function chartCrdSteps(facts: Facts): AdoptionStep[] {
  const { source, options, observed, overrides, history } = facts;
  const { route, dryRun, detail, mode } = options;
  if (source.chartCrds) return source.chartCrds.map((step) => ({ ...step, actions: {} }));
  const adopts = observed.some((object) => isPresent(object) && !isSkipped(object) && !overrides.names('skip', object));
  // After the bare command has stored its revision, Helm upgrades.
  const upgrades = route === 'bare' && options.guard !== false && adopts && isNoRelease(history);
  const installs = Boolean(source.installs) && !upgrades;
  const isAsked = route !== 'rollback' && (installs || upgrades || can(route, 'see-release') || dryRun);
  if (!isAsked || source.crds(false).length === 0) return [];
  const [{ crds, isReadable }, applies] = all(source.liveCrds, () => installs && mode.actual() === 'server');
  // A routine upgrade lists them only where there is something to say.
  const isListed = (step: AdoptionStep) => installs || dryRun || detail || chartCrdOf(step)?.staleFields;
  if (!isReadable) {
    const unchecked = applies && warning('unchecked', 'could not be checked: these credentials may not read it');
    return crds.map((crd) => withFindings(crdStep(crd), unchecked)).filter(isListed);
  }
  if (!applies) return leftAsTheyAre(facts, crds, installs).filter(isListed);
  // `helm show crds` lists those of disabled subcharts too.
  const enabled = crds.some(isPresent) ? source.enabledCrds() : undefined;
  return each(
    crds.filter(({ name }) => enabled?.has(name) ?? true),
    (crd) => checkCrd(facts, crdStep(crd, { creates: !crd.live })),
  );
}

function crdStep(crd: Observed, fate: Omit<ChartCrd, 'code'> = {}): AdoptionStep {
  return stepOf(crd, decided('skipped', { code: 'chart-crd', ...fate }));
}

/** Helm does not write these. At an install it does create those that are missing. */
function leftAsTheyAre({ source, release, schemaOf }: Facts, crds: Observed[], installs: boolean): AdoptionStep[] {
  const steps = each(crds, (crd) => {
    if (!crd.whole) return crdStep(crd, installs ? { creates: true } : { staleFields: [] });
    const desired = asHelmSends(crd, crd.rendered.content(), release);
    const { changes } = effectOf({
      ref: crd,
      method: 'client',
      live: crd.whole,
      desired,
      previous: undefined,
      schema: schemaOf(crd),
    });
    const fields = unique(changes.filter(({ path }) => path[0] === 'spec').map(({ path }) => formatPath(path)));
    return crdStep(crd, fields.length > 0 ? { staleFields: fields } : {});
  });
  const isStale = (step: AdoptionStep) => chartCrdOf(step)?.staleFields;
  const enabled = steps.some(isStale) ? source.enabledCrds() : undefined;
  return steps.map((step) => (isStale(step) && enabled?.has(step.name) === false ? crdStep(step) : step));
}

function checkCrd({ helmUpdates, policy }: Facts, step: AdoptionStep): AdoptionStep {
  if (!isPresent(step)) return step;
  const named = namedManagers(policy);
  const released = managersWhere(
    step.live.metadata,
    (manager) => isKubectl(manager) || named.some((former) => writesAs(former, manager)),
  );
  const prediction = helmUpdates(step, { effect: true, released, stamps: false, onlyIfChanged: false });
  const { effect, findings } = prediction;

  const entries = step.live.metadata.managedFields ?? [];
  const kept = entries.filter((entry) => !isReleased(entry, released));
  const conflicts = Boolean(effect?.changes.length) && (kept.length < entries.length || entries.length === 0);
  const managedFields = orOwnEntry(kept, step.resource.apiVersion);
  const actions = { crds: conflicts ? [patchMetadata(step, { managedFields })] : [] };
  return { ...step, prediction, findings, actions };
}
