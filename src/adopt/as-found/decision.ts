/** Decides whether a run stores a revision "as found", and what that means for the Helm that follows. */

import { unfinishedAdoption } from '../../helm/releases/as-found.js';
import type { History, Records } from '../../helm/releases/history.js';
import { currentRevision, installed, isNoRelease, lastSuccessIn } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { looksUp } from '../../helm/releases/stored-chart.js';
import { differences } from '../../objects/compare/compare.js';
import { touchesPodTemplate } from '../../objects/compare/fields.js';
import { isSecret } from '../../objects/kubernetes.js';
import { RECORD } from '../../objects/marks.js';
import { isWorkload } from '../../objects/workloads/workloads.js';
import { asText, dig, isMap, overlay, tryParseJson } from '../../util/json.js';
import { isRotatedSinceDeploy } from '../checks/rotated-values.js';
import type { AdoptionStep } from '../plan/step.js';
import type { PlannerOptions, Planning } from '../planning.js';
import { sparingOthers } from './listing.js';
import type { FoundStep } from './objects.js';
import { foundSteps, isAdopting } from './objects.js';

/** How our own Helm must be started. */
export interface HelmStart {
  /** Set where it has to find our revision: it then installs over that, or upgrades from it. */
  verb: 'install' | 'upgrade' | undefined;
  /** The revision that it starts from has a chart, and so has values to reuse. */
  hasChart: boolean;
  /** It runs without its `--atomic`, and if it fails, we roll back. */
  rollsBack: boolean;
  /** A revision holds the state before this run. */
  canGoBack: boolean;
}

export interface WayBack extends HelmStart {
  /** Undefined when the release's history cannot be read. */
  records: Records | undefined;
  /** The revision that the objects are added to. Without one, ours has no chart. */
  base: Revision | undefined;
  /** Where they go: into a revision that Helm will read, or only beside what it has read already. */
  stores: 'revision' | 'record' | undefined;
  found: FoundStep[];
  /** Helm would have installed, and our revision makes it upgrade. */
  becomesUpgrade: boolean;
}

/** Once Helm has rendered, it has read its history and chosen its number, unless it installs with `--replace`. */
export function revises({ route, started }: PlannerOptions): boolean {
  return route.stores === 'revision' && (!started || started.verb === 'install');
}

export function decideWayBack(planning: Planning, steps: AdoptionStep[]): WayBack {
  const { target, source, options, records } = planning;
  const { route, mode, started, guard = true } = options;
  const history = installed(records?.history);
  const noRelease = isNoRelease(history);
  const base = noRelease ? history?.latest : currentRevision(history);
  const isRevising = revises(options);
  const known = records ?? { history: undefined, journal: undefined };
  const run = { release: target.release, route, guard, revises: isRevising, records: known, current: base };
  // What the release has stored is no new version, and so calls for no way back.
  const deploys = route.stores !== 'nothing' && ['chart', 'manifests'].includes(source.origin);
  const found = deploys ? foundSteps(steps, run) : [];

  const installs = route.runsHelm && Boolean(source.installs);
  const isNeeded =
    found.some(({ step, changes }) => changes || base?.copiesOf(step).some(({ asFound }) => asFound)) ||
    (Boolean(route.alwaysStores) && noRelease && found.length > 0) ||
    // Helm installs over our earlier revision only if we prepare it.
    (installs && base !== undefined && noRelease) ||
    started?.verb === 'install';
  const stores = !isNeeded ? undefined : isRevising ? 'revision' : 'record';
  // A client-side install knows no old manifest, and so removes nothing.
  const removes = found.some(({ step }) => step.merged && step.prediction?.effect?.write.method === 'client');
  const verb =
    started?.verb ??
    (stores !== 'revision' || !route.runsHelm ? undefined : installs && !removes ? 'install' : 'upgrade');

  const adopts = steps.some(isAdopting);
  const isStored = stores !== undefined || (adopts && unfinishedAdoption(records?.history) !== undefined);
  const canGoBack = isStored || (!installs && lastSuccessIn(history) !== undefined);
  // Helm's own rollback knows only its history, and cannot cross a replacement. A failed atomic install has none at all.
  const needsOurs =
    isStored ||
    steps.some(({ replacement }) => replacement) ||
    (mode.atomic && steps.some((step) => mustKeepValue(step, history)));
  return {
    records,
    base,
    stores,
    found: stores ? found : [],
    verb,
    hasChart: base !== undefined && !base.isOnlyAsFound,
    canGoBack,
    rollsBack: started?.rollsBack ?? (mode.atomic && route.runsHelm && !route.goesBack && canGoBack && needsOurs),
    becomesUpgrade: stores === 'revision' && (route.runsHelm ? installs && verb === 'upgrade' : noRelease),
  };
}

/** Helm's rollback would also undo a rotation, or what this render has read by `lookup`. */
function mustKeepValue(step: AdoptionStep, history: History | undefined): boolean {
  const changes = isSecret(step) && step.prediction?.effect?.changes.length;
  return (
    isRotatedSinceDeploy(step, history) || Boolean(changes && history?.deployed && looksUp(history.deployed, step))
  );
}

/** The steps, with how a client-side Helm comes to remove the fields that each loses. */
export function withRemovals({ options: { route } }: Planning, steps: AdoptionStep[], way: WayBack): AdoptionStep[] {
  const listed = new Map<AdoptionStep, FoundStep>(
    way.stores === 'revision' ? way.found.map((one) => [one.step, one]) : [],
  );
  return steps.map((step): AdoptionStep => {
    const effect = step.prediction?.effect;
    const old = listed.get(step)?.found.listed;
    if (old && effect) {
      const removesMore = !route.editsRender && sparingOthers(old, step.rendered.content(), effect);
      return { ...step, listedAs: old, inexact: removesMore ? 'others' : undefined };
    }
    if (route.goesBack) return step;
    if (!step.merged || effect?.write.method !== 'client' || !isWorkload(step) || !route.stamps) return step;
    return touchesPodTemplate(differences(step.merged, effect.after)) ? { ...step, inexact: 'pods' } : step;
  });
}

/** Notes in each new record that the adoption changed nothing, so that `rollback --as-found` need not miss a revision. */
export function withUnchangedNoted(step: AdoptionStep): AdoptionStep {
  const stamp = step.actions.stamp?.map((action) => {
    const record = tryParseJson(asText(dig(action, 'patch', 'metadata', 'annotations', RECORD)) ?? '');
    if (action.type !== 'patch' || !isMap(record) || !isAdopting(step) || !step.prediction?.effect) return action;
    const annotations = { [RECORD]: JSON.stringify({ ...record, unchanged: true }) };
    return { ...action, patch: overlay(action.patch, { metadata: { annotations } }) };
  });
  return stamp ? { ...step, actions: { ...step.actions, stamp } } : step;
}

export function newRecordsOf({ stores, base, records }: WayBack): number {
  if (!stores) return 0;
  const isAdded = stores === 'revision' ? !base?.found.length : !base;
  return Number(isAdded) + Number(!records?.asFound);
}
