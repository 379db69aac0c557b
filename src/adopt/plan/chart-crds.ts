import { isNoRelease } from '../../helm/releases/history.js';
import { asHelmSends } from '../../objects/compare/normalise.js';
import { type Effect, effectOf } from '../../objects/compare/prediction.js';
import { staleFields } from '../../objects/crds.js';
import { isCrd, keyOf } from '../../objects/kubernetes.js';
import { isKubectl, isReleased, managersWhere, orOwnEntry } from '../../objects/managed-fields.js';
import { isPresent, isSkipped, type Observed } from '../../objects/manifests/observed.js';
import { namedManagers } from '../../ownership/classify.js';
import { writesAs } from '../../ownership/managers/manager.js';
import { type ChartCrd, decided } from '../../ownership/reason.js';
import { patchMetadata } from '../../plan/action.js';
import { warning, withFindings } from '../../util/findings.js';
import { all, each } from '../../util/unread.js';
import { withCrdApplied } from '../crds/upgrade.js';
import type { Facts } from '../facts.js';
import { can } from '../route.js';
import { type AdoptionStep, chartCrdOf, stepOf } from './step.js';

/** A step for each object in the chart's `crds/`. Helm itself touches those only at install, and only Helm 4 one that exists. */
export function chartCrdSteps(facts: Facts, becomesUpgrade = false): AdoptionStep[] {
  const { source, options, observed, overrides, history } = facts;
  const { route, dryRun, detail, mode } = options;
  if (source.chartCrds) return source.chartCrds.map((step) => ({ ...step, actions: {} }));
  const adopts = observed.some((object) => isPresent(object) && !isSkipped(object) && !overrides.names('skip', object));
  // After the bare command has stored its revision, Helm upgrades.
  const upgrades = route === 'bare' && options.guard !== false && adopts && isNoRelease(history);
  const installs = Boolean(source.installs) && !upgrades && !becomesUpgrade;
  const isAsked = route !== 'rollback' && (installs || upgrades || can(route, 'see-release') || dryRun);
  if (!isAsked || source.crds(false).length === 0) return [];
  const [{ crds, isReadable }, applies] = all(source.liveCrds, () => installs && mode.actual() === 'server');
  // A routine upgrade lists them only where there is something to say.
  const isListed = (step: AdoptionStep) =>
    installs || dryRun || detail || chartCrdOf(step)?.staleFields || chartCrdOf(step)?.isApplied;
  if (!isReadable) {
    const unchecked = applies && warning('unchecked', 'could not be checked: these credentials may not read it');
    return crds.map((crd) => withFindings(crdStep(crd), unchecked)).filter(isListed);
  }
  const compared = each(crds, (crd) => ({ crd, ...comparison(facts, crd) }));
  const matters = compared.some(({ crd, stale }) => (crd.live ? applies || stale.length > 0 : !installs));
  // `helm show crds` lists those of disabled subcharts too.
  const enabled = matters ? source.enabledCrds() : undefined;
  const stepsWhere = (helmInstalls: boolean) =>
    each(
      compared.filter(({ crd }) => enabled?.has(crd.name) ?? true),
      ({ crd, effect, stale }) => {
        const step = crdStep(crd, { creates: helmInstalls && !crd.live });
        // A CRD that is among the templates too is Helm's to write.
        const isOurs =
          !observed.some((object) => keyOf(object) === keyOf(crd)) &&
          (crd.live ? isCrd(crd) && stale.length > 0 : !helmInstalls);
        const ours = isOurs ? withCrdApplied(facts, step, stale, effect) : step;
        return applies && helmInstalls && !chartCrdOf(ours)?.isApplied ? checkCrd(facts, step) : ours;
      },
    );
  const steps = stepsWhere(installs);
  // Helm 4 would apply the chart's CRD before its resources are migrated, and fail. So then all of `crds/` is ours.
  return (steps.some((step) => chartCrdOf(step)?.retires) ? stepsWhere(false) : steps).filter(isListed);
}

function crdStep(crd: Observed, fate: Omit<ChartCrd, 'code'> = {}): AdoptionStep {
  return stepOf(crd, decided('skipped', { code: 'chart-crd', ...fate }));
}

function comparison({ release, schemaOf }: Facts, crd: Observed): { effect?: Effect; stale: string[] } {
  if (!crd.whole) return { stale: [] };
  const desired = asHelmSends(crd, crd.rendered.content(), release);
  const effect = effectOf({
    ref: crd,
    method: 'client',
    live: crd.whole,
    desired,
    previous: undefined,
    schema: schemaOf(crd),
  });
  return { effect, stale: staleFields(effect) };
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
