import { type Author, unattributed } from '../cluster/attribution.js';
import { asHelmSends } from '../compare/normalise.js';
import { isPresent, type Observed, type Present } from '../manifests/observed.js';
import { type Fact, finding } from '../model/finding.js';
import { locatedOf } from '../model/kubernetes.js';
import {
  EDIT_FIELD_MANAGER,
  HELM_FIELD_MANAGER,
  isOwnedBy,
  isSameRelease,
  RECORD,
  RESOURCE_POLICY,
  sparedByUpgrade,
} from '../model/marks.js';
import { missingGuard } from '../ownership/guard.js';
import { contestants } from '../ownership/protection.js';
import { patchMetadata } from '../plan/actions.js';
import { decided } from '../plan/plan.js';
import { currentRevision } from '../releases/history.js';
import { mendOf } from './mend.js';
import type { Planning } from './planning.js';
import { type AdoptionStep, classified, undecided, withStamp } from './step.js';

/** Whose the object is, and what we write to its metadata before Helm runs. `author` is asked only for a write. */
export async function decide(
  planning: Planning,
  object: Observed,
  author: () => Promise<Author>,
): Promise<AdoptionStep> {
  const { target, options, source, choices, policy } = planning;
  if (choices.names('skip', object)) return leftOut(planning, object);
  const step = await planning.formerReleases.check(classified(object, policy));
  if (step.state === 'skipped')
    return source.skipsHooks ? { ...step, notes: step.notes.filter(({ code }) => code !== 'hook-replaces') } : step;
  if (!isPresent(step)) return ownNamespace(planning, step);
  if (step.state === 'owned') return owned(planning, step, author);
  if (step.state !== 'adoptable') return step;

  const unstoppable = (step.owners?.claims ?? []).filter(({ manager }) => !manager.protect);
  const facts: Fact[] = unstoppable.map((claim) => ({ code: 'contested', claim, renewed: false }));
  const { guard = true, route } = options;
  if (route === 'stamp' && guard && !step.rendered.keep) facts.push({ code: 'unguarded', missing: ['manifest'] });
  const warned = { ...step, findings: [...step.findings, ...facts.map(finding)] };
  if (route === 'diff') return warned;
  const failure = step.owners && unattributed(await author(), 'taking an object from another owner');
  if (failure) throw failure;
  return withStamp(warned, { release: target.release, attribution: (await author()).attribution, guard });
}

async function owned(
  planning: Planning,
  step: AdoptionStep & Present,
  author: () => Promise<Author>,
): Promise<AdoptionStep> {
  const { target, history, knowsHistory, policy } = planning;
  const { route, guard = true } = planning.options;
  const { metadata } = step.live;
  const guardsPreexisting = guard && knowsHistory && route !== 'stamp';
  const mend = mendOf(step, { release: target.release, history, from: policy.from, guardsPreexisting });
  const patch = route === 'diff' ? undefined : mend?.patch((await author()).attribution);

  const adopted = metadata.annotations?.[RECORD] !== undefined;
  const copies = history?.deployed?.copiesOf(step) ?? [];
  // This run mends the live half. Only a deploy through us mends the manifest's.
  const gaps = missingGuard(step, metadata, copies, history);
  const missing =
    route === 'diff' ? gaps : gaps.filter((part) => part === 'manifest' && route === 'stamp' && knowsHistory);
  const facts: Fact[] = adopted
    ? contestants(step, metadata).filter(({ claim }) => !policy.from.includes(claim.manager.name))
    : [];
  if (missing.length > 0) facts.push({ code: 'unguarded', missing });
  const listedBy = adopted && knowsHistory ? await planning.formerReleases.stillListing(step, metadata) : [];
  for (const release of listedBy)
    if (!policy.moveFrom.some((moved) => isSameRelease(moved, release))) facts.push({ code: 'contested', release });
  return {
    ...step,
    ...(patch && {
      reason: { code: mend?.preexisting ? 'guarded-now' : 'mended' },
      actions: { stamp: [patchMetadata(step, patch)] },
    }),
    findings: facts.map(finding),
    // An earlier run stamped it, and Helm has not yet written it.
    firstWrite: adopted && knowsHistory && route !== 'stamp' && copies.length === 0,
    preexisting: mend?.preexisting ?? false,
    released: mend?.releases ?? step.released,
  };
}

/** Helm deletes what leaves its manifest, unless the live object says `keep`. */
function leftOut({ history, target, options }: Planning, object: Observed): AdoptionStep {
  const step: AdoptionStep = { ...undecided(object), ...decided('skipped', { code: 'left-out' }) };
  if (!isPresent(step) || sparedByUpgrade(step.live.metadata) || options.route === 'diff') return step;
  const held = currentRevision(history)?.copiesOf(step).length || isOwnedBy(step.live.metadata, target.release);
  if (!held) return step;
  // Under our usual name, this keep would later be taken for a guard.
  const keep = patchMetadata(step, { annotations: { [RESOURCE_POLICY]: 'keep' } });
  const actions = { stamp: [{ ...keep, fieldManager: EDIT_FIELD_MANAGER }] };
  return { ...step, notes: [{ code: 'kept-when-skipped' }], actions };
}

/** With --create-namespace, client-side Helm makes the Namespace and then fails to create the chart's own. */
async function ownNamespace({ target, options }: Planning, step: AdoptionStep): Promise<AdoptionStep> {
  const { release } = target;
  const isOwn = step.apiVersion === 'v1' && step.kind === 'Namespace' && step.name === release.namespace;
  if (!isOwn || !options.mode.createsNamespace || (await options.mode.actual()) === 'server') return step;
  const body = asHelmSends(step, step.rendered.content(), release);
  return {
    ...step,
    actions: { namespace: [{ type: 'create', target: locatedOf(step), body, fieldManager: HELM_FIELD_MANAGER }] },
  };
}
