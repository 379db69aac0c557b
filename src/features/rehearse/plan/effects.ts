import { differences } from '../../../objects/compare/compare.js';
import { touchesPodTemplate } from '../../../objects/compare/fields.js';
import { contentOf } from '../../../objects/compare/normalise.js';
import { formatPath } from '../../../objects/compare/path.js';
import type { Schema } from '../../../objects/compare/schema.js';
import { keyOf, refOf, type Whole } from '../../../objects/kubernetes.js';
import { HOOK, isOwnedBy, isSameRelease } from '../../../objects/marks.js';
import type { ObjectRef, Release } from '../../../objects/refs.js';
import { unique } from '../../../util/collections.js';
import type { Fate, StepEffect, StepToPlay, Surprise } from './steps.js';

/** The scratch cluster's objects at one moment, by key. */
export type ClusterSnapshot = Map<string, Whole>;

/** What the scratch cluster showed of one step. */
export interface Evidence {
  before: ClusterSnapshot;
  after: ClusterSnapshot;
  /** What the watch saw go. That includes what came and went within the step. */
  deleted: Whole[];
  /** By key. With the plan's own schema, a list's items have the same names here as there. */
  schemas?: Map<string, Schema | undefined>;
}

/** Whose each object is to delete. */
export interface DeletionRights {
  /**
   * For each copied object, the release that made it and never guarded it. Undefined for all others, such as what is
   * adopted: no step may delete those.
   */
  copied: Map<string, Release | undefined>;
  /** The release whose adoption is rehearsed. What the rehearsal creates is its own. */
  release: Release;
  /** The keys of all that is copied or that Helm may write. Controllers make the rest. */
  tracked: Set<string>;
  /** The keys of the chart's hooks, and of what `--recreate` names. */
  hooks: Set<string>;
  recreated: Set<string>;
}

/** The effects of a step, from the cluster's own account of it. */
export function effectsOf(step: StepToPlay, evidence: Evidence, rights: DeletionRights): StepEffect[] {
  const [before, after] = [living(evidence.before), living(evidence.after)];
  const fleeting = new Map(
    evidence.deleted.filter((seen) => !evidence.before.has(keyOf(seen))).map((seen) => [keyOf(seen), seen]),
  );
  return unique([...before.keys(), ...after.keys(), ...fleeting.keys()]).flatMap((key) => {
    const [was, now] = [before.get(key), after.get(key)];
    const seen = was ?? now ?? fleeting.get(key);
    if (!seen) return [];
    const fate: Fate = !now
      ? was
        ? 'deleted'
        : 'transient'
      : !was
        ? 'created'
        : sameObject(was, now)
          ? 'kept'
          : 'recreated';
    const generated = !rights.tracked.has(key);
    if (generated && fate === 'kept') return [];
    const changes =
      was && now ? differences(contentOf(was, was.live), contentOf(now, now.live), evidence.schemas?.get(key)) : [];
    return {
      ...refOf(seen),
      fate,
      changedFields: changes.map(({ path }) => formatPath(path)),
      podTemplateChanged: touchesPodTemplate(changes),
      lost: was !== undefined && fate !== 'kept' && !generated && !mayDelete(step, was, fate, rights),
      generated,
    };
  });
}

function sameObject(a: Whole, b: Whole): boolean {
  return a.live.metadata.uid === b.live.metadata.uid;
}

/** A finalizer or a missing controller may hold an object for good, but nothing can take its deletion back. */
function living(snapshot: ClusterSnapshot): ClusterSnapshot {
  const isEnding = (seen: Whole | undefined) => seen?.live.metadata.deletionTimestamp !== undefined;
  const home = ({ namespace }: Whole) =>
    snapshot.get(keyOf({ apiVersion: 'v1', kind: 'Namespace', namespace: '', name: namespace }));
  return new Map([...snapshot].filter(([, seen]) => !isEnding(seen) && !isEnding(home(seen))));
}

function mayDelete(step: StepToPlay, was: Whole, fate: Fate, rights: DeletionRights): boolean {
  const key = keyOf(was);
  const { metadata } = was.live;
  if (metadata.annotations?.[HOOK] !== undefined) return true;
  if (step.name === 'redeploy' || step.name === 'failed-upgrade') return false;
  if (fate === 'recreated') return step.name === 'adopt' && rights.recreated.has(key);
  const maker = rights.copied.has(key) ? rights.copied.get(key) : rights.release;
  return maker !== undefined && isSameRelease(maker, step.release) && isOwnedBy(metadata, step.release);
}

/** Hooks are replaced in every run, and what controllers make follows from the rest. */
export function changesIn(effects: StepEffect[], { hooks }: DeletionRights): StepEffect[] {
  return effects.filter(
    (effect) =>
      !effect.generated && !hooks.has(keyOf(effect)) && (effect.fate !== 'kept' || effect.changedFields.length),
  );
}

export interface PlannedChange extends ObjectRef {
  action: Surprise['planned'];
  fields: string[];
  schema?: Schema | undefined;
}

const FATES_OF: Record<Surprise['planned'], Fate> = {
  create: 'created',
  update: 'kept',
  none: 'kept',
  delete: 'deleted',
};

/** Where the adoption went otherwise than `diff` said that it would. */
export function surprisesIn(effects: StepEffect[], predictions: PlannedChange[], rights: DeletionRights): Surprise[] {
  const predicted = new Map(predictions.map((prediction) => [keyOf(prediction), prediction]));
  return effects.flatMap((effect) => {
    const key = keyOf(effect);
    if (effect.generated || rights.hooks.has(key) || rights.recreated.has(key)) return [];
    const { action = 'none', fields = [] } = predicted.get(key) ?? {};
    const unplannedFields = effect.changedFields.filter((field) => !fields.includes(field));
    const unchangedFields =
      effect.fate === 'kept' ? fields.filter((field) => !effect.changedFields.includes(field)) : [];
    if (FATES_OF[action] === effect.fate && unplannedFields.length + unchangedFields.length === 0) return [];
    return { ...refOf(effect), planned: action, fate: effect.fate, unplannedFields, unchangedFields };
  });
}
