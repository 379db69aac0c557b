/** Decides whether a run stores a revision "as found", and what that means for the Helm that follows. */

import { unfinishedAdoption } from '../../helm/releases/as-found.js';
import {
  currentRevision,
  type History,
  installed,
  isNoRelease,
  lastSuccessIn,
  type Records,
} from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { looksUp } from '../../helm/releases/stored-chart.js';
import { quantity } from '../../objects/compare/equal.js';
import { isClaim, isSecret } from '../../objects/kubernetes.js';
import { RECORD } from '../../objects/marks.js';
import { storageRequestOf } from '../../objects/workloads/volumes.js';
import type { Superseded } from '../../ownership/reason.js';
import { asText, dig, isMap, type JsonMap, overlay, tryParseJson } from '../../util/json.js';
import { isRotatedSinceDeploy } from '../checks/rotated-values.js';
import type { Facts, PlannerOptions } from '../facts.js';
import {
  type AdoptionStep,
  effectOn,
  type HelmStart,
  isAdopting,
  isCleared,
  mergedOf,
  replacementOf,
  stampOf,
  withStamp,
} from '../plan/step.js';
import { can } from '../route.js';
import { type FoundStep, foundSteps } from './objects.js';

export interface AsFound extends HelmStart {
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
export function revises({ route, started }: Pick<PlannerOptions, 'route' | 'started'>): boolean {
  return can(route, 'revise-history') && (!started || started.verb === 'install');
}

export function decideAsFound(facts: Facts, steps: AdoptionStep[], pruned: Superseded[] = []): AsFound {
  const { release, source, options, records } = facts;
  const { route, mode, started, guard = true } = options;
  const history = installed(records?.history);
  const noRelease = isNoRelease(history);
  const base = noRelease ? history?.latest : currentRevision(history);
  const isRevising = revises(options);
  const known = records ?? { history: undefined, journal: undefined };
  const run = { release, route, guard, revises: isRevising, records: known, current: base };
  // What the release has stored is no new version, and so calls for no way back.
  const deploys = route !== 'rollback' && ['chart', 'manifests'].includes(source.origin);
  const found = deploys ? foundSteps(steps, run) : [];

  const installs = can(route, 'run-helm') && Boolean(source.installs);
  const isNeeded =
    found.some(({ step, changes }) => changes || base?.copiesOf(step).some(({ asFound }) => asFound)) ||
    (route === 'bare' && noRelease && found.length > 0) ||
    // What is pruned goes into the revision before Helm's, so there must be one.
    (guard && pruned.length > 0 && (noRelease || found.length > 0)) ||
    // Helm installs over our earlier revision only if we prepare it.
    (installs && base !== undefined && noRelease) ||
    started?.verb === 'install';
  const stores = !isNeeded ? undefined : isRevising ? 'revision' : 'record';
  // A client-side install knows no old manifest, and so removes nothing.
  const removes = found.some(
    ({ step }) => isCleared(step) && mergedOf(step) && step.prediction?.effect?.write.method === 'client',
  );
  const verb =
    started?.verb ??
    (stores !== 'revision' || !can(route, 'run-helm') ? undefined : installs && !removes ? 'install' : 'upgrade');

  const adopts = steps.some(isAdopting);
  const isStored = stores !== undefined || (adopts && unfinishedAdoption(records?.history) !== undefined);
  const canGoBack = isStored || (!installs && lastSuccessIn(history) !== undefined);
  // Helm's own rollback knows only its history, and cannot cross a replacement. A failed atomic install has none at all.
  const needsOurs =
    isStored ||
    steps.some(replacementOf) ||
    pruned.some(({ isEarly }) => isEarly) ||
    (mode.atomic && steps.some((step) => mustKeepValue(step, history) || growsClaim(step)));
  return {
    records,
    base,
    stores,
    found: stores ? found : [],
    verb,
    hasChart: base !== undefined && !base.isOnlyAsFound,
    canGoBack,
    rollsBack:
      started?.rollsBack ?? (mode.atomic && can(route, 'run-helm') && route !== 'rollback' && canGoBack && needsOurs),
    becomesUpgrade:
      stores === 'revision' &&
      (route === 'bare' ? noRelease : Boolean(source.installs) && (verb ? verb === 'upgrade' : removes)),
  };
}

/** Helm's rollback would fail on it, since no claim can shrink. */
function growsClaim(step: AdoptionStep): boolean {
  const effect = isClaim(step) ? effectOn(step) : undefined;
  return quantity(storageRequestOf(effect?.after)) > quantity(storageRequestOf(effect?.before));
}

/** Helm's rollback would also undo a rotation, or what this render has read by `lookup`. */
function mustKeepValue(step: AdoptionStep, history: History | undefined): boolean {
  const changes = isSecret(step) && step.prediction?.effect?.changes.length;
  return (
    isRotatedSinceDeploy(step, history) || Boolean(changes && history?.deployed && looksUp(history.deployed, step))
  );
}

/** The steps, each with its document in the revision that Helm will start from. */
export function withListings(steps: AdoptionStep[], { stores, found }: AsFound): AdoptionStep[] {
  const listed = new Map<AdoptionStep, JsonMap>(
    stores === 'revision' ? found.map((one) => [one.step, one.found.listed]) : [],
  );
  return steps.map((step) => (listed.has(step) ? { ...step, listedAs: listed.get(step) } : step));
}

/** Notes in each new record that the adoption changed nothing, so that `rollback --as-found` need not miss a revision. */
export function withUnchangedNoted(step: AdoptionStep): AdoptionStep {
  const stamp = stampOf(step);
  const record = tryParseJson(asText(dig(stamp?.patch, 'metadata', 'annotations', RECORD)) ?? '');
  if (!stamp || !isMap(record) || !isAdopting(step) || !step.prediction?.effect) return step;
  const annotations = { [RECORD]: JSON.stringify({ ...record, unchanged: true }) };
  return withStamp(step, { ...stamp, patch: overlay(stamp.patch, { metadata: { annotations } }) });
}

export function newRecordsOf(asFound: AsFound | undefined): number {
  const { stores, base, records } = asFound ?? {};
  if (!stores) return 0;
  const isAdded = stores === 'revision' ? !base?.found.length : !base;
  return Number(isAdded) + Number(!records?.asFound);
}
