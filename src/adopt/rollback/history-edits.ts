/** The two revisions that Helm's rollback reads, as it needs them: the one that it goes to, and the one that it leaves. */

import { type FoundObject, renderedIn, withFound } from '../../helm/releases/as-found.js';
import { editedRevision } from '../../helm/releases/codec.js';
import type { History } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { differences } from '../../objects/compare/compare.js';
import { project } from '../../objects/compare/found.js';
import { contentOf } from '../../objects/compare/normalise.js';
import { mergeRules } from '../../objects/compare/prediction.js';
import { mayBeUnsendable, sendable } from '../../objects/compare/sendable.js';
import { keyOf, locatedOf, refOf, someNames, uniqueByKey } from '../../objects/kubernetes.js';
import { type Edit, editStream } from '../../objects/manifests/edit.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import { isPresent } from '../../objects/manifests/observed.js';
import type { ObjectRef, Release } from '../../objects/refs.js';
import { GUARD } from '../../ownership/guard.js';
import type { Action } from '../../plan/action.js';
import { rewrite, store } from '../../plan/history.js';
import { endingHolds } from '../../plan/hold.js';
import {
  type AmendHistory,
  type Plan,
  type RestoreGuards,
  type SetManagedFields,
  withoutIdle,
  writeStage,
} from '../../plan/plan.js';
import type { JsonMap } from '../../util/json.js';
import { asListed, sparingOthers } from '../as-found/listing.js';
import type { Facts } from '../facts.js';
import { withSettledFields } from '../plan/delivery.js';
import { guardedObjects } from '../plan/failure-plan.js';
import { isWritten, type LiveStep, needsListing, type Planned, replacementOf } from '../plan/step.js';
import { withSwitches } from '../switch/render.js';
import type { KeptValues } from './kept-values.js';
import type { Restored } from './restore.js';

export interface Place {
  /** Where Helm finds the revision that it goes to, and the record that it has there now. */
  number: number;
  stored: Revision | undefined;
  /** The number of the revision that it leaves. */
  left: number;
}

/**
 * Helm goes only from its latest revision to an earlier one, and takes 0 for the one before. A revision that has no such
 * place in the history is added to it, followed by a copy of the latest.
 */
export function placeOf(revision: Revision, history: History | undefined): Place {
  const { number } = revision;
  const left = history?.latest.number ?? 0;
  const stored = history?.revisions.find((one) => one.number === number);
  const isReachable = number < left && (number > 0 || left === 1);
  if (stored === revision && revision.found.length === 0) return { number, stored, left };
  const isOurs = !stored || stored.found.some(({ asFound }) => asFound === 'adopted') || stored === revision;
  return isReachable && isOurs ? { number, stored, left } : { number: left + 1, stored: undefined, left: left + 2 };
}

interface Ends {
  revision: Revision;
  place: Place;
  latest: Revision;
  /** Each by the revision's own document. */
  restored: Map<Rendered, Restored>;
  kept: Map<Rendered, KeptValues>;
}

export function withHistoryEdits(facts: Facts, planned: Planned, ends: Ends): Plan {
  const { options } = facts;
  const { steps, dropped, plan = [], switches = [] } = planned;
  const { revision, place, latest } = ends;
  const stepsByKey = new Map(
    steps
      .filter(isPresent)
      .filter(isWritten)
      .map((step) => [keyOf(step), step]),
  );
  const wanted = new Map(
    [...ends.restored].map(([copy, { found }]) => [
      keyOf(found),
      { ...found, listed: ends.kept.get(copy)?.apply(found.listed) ?? found.listed },
    ]),
  );
  // A client-side Helm needs each live object in the revision that it leaves, with the fields that it is to remove. Helm 3
  // fails without the object, and Helm 4 removes its live-only fields.
  const relisted =
    options.mode.actual() === 'server'
      ? []
      : [...stepsByKey.values()]
          .filter((step) => needsListing(step) || latest.copiesOf(step).length === 0)
          .flatMap((step) =>
            asLeft(step, wanted.get(keyOf(step))?.listed ?? step.rendered.content(), latest, facts.release),
          );
  const changed = [...wanted.values()].flatMap((found): FoundObject[] => {
    const old = relisted.find((one) => keyOf(one) === keyOf(found))?.listed ?? latest.copiesOf(found).at(-1)?.content();
    const effect = stepsByKey.get(keyOf(found))?.prediction?.effect;
    const listed = { ...found.listed, ...(old && effect && sparingOthers(old, found.listed, effect)) };
    const stored = revision.copiesOf(found).at(-1)?.content();
    return differences(stored, listed).length > 0 ? [{ ...found, listed }] : [];
  });

  const isAdded = place.left !== latest.number;
  const keeping = revision.objects
    .filter((copy) => !ends.restored.has(copy) && (ends.kept.has(copy) || mayBeUnsendable(copy)))
    .map((copy): [Rendered, Edit] => {
      const content = ends.kept.get(copy)?.apply(copy.content()) ?? copy.content();
      return [copy, { content: sendable(copy, content, options.mode.actual()) }];
    });
  const withKept = editStream(revision.manifest, revision.objects, new Map(keeping));
  const complete = withFound(keeping.length > 0 ? editedRevision(revision, { manifest: withKept }) : revision, changed);
  const manifest = withSwitches(complete, facts.home.namespace, switches);
  const info = { status: place.stored?.status ?? 'superseded' };
  const there = editedRevision(place.stored ?? revision, { number: place.number, manifest, info });
  const left = { manifest: withFound(latest, relisted) };
  const stage = (summary: string, actions: Action[]) => writeStage('history', actions, { summary });
  // The copy of the latest comes first, so that at no time does Helm take the older objects for the current ones.
  const edits = withoutIdle([
    isAdded
      ? stage(`copy revision ${latest.number} to revision ${place.left}`, [
          store(editedRevision(latest, { ...left, number: place.left, info }), undefined),
        ])
      : stage(
          `list ${someNames(relisted)} in revision ${latest.number}, for as long as Helm runs`,
          relisted.length > 0 ? [rewrite(latest, left)] : [],
        ),
    stage(
      keeping.length + switches.length > 0
        ? `give revision ${place.number} the values that stay, for as long as Helm runs`
        : `store the objects as found, in revision ${place.number}`,
      manifest === place.stored?.manifest ? [] : [store(there, place.stored)],
    ),
    endingHolds([...stepsByKey.values()].filter((step) => !replacementOf(step))),
  ]);

  const guarded = guardedObjects(facts, [...steps, ...dropped]);
  const isGuarded = (ref: ObjectRef) => guarded.some((object) => keyOf(object) === keyOf(ref));
  const unguarded = steps.filter((step) => !step.rendered.keep && isGuarded(step));
  const copies = unguarded.flatMap((step) => revision.copiesOf(step)).filter(({ keep }) => !keep);
  const withGuard = editStream(
    revision.manifest,
    revision.objects,
    new Map(copies.map((copy) => [copy, { annotations: GUARD }])),
  );
  // What only this rollback had to write must not stay listed, or stay Helm's: its next upgrade would remove it.
  const manifests = [
    { number: place.left, from: left.manifest, to: latest.manifest },
    { number: place.number, from: manifest, to: revision.manifest },
    { number: place.left + 1, from: manifest, to: withGuard },
  ].filter(({ from, to }) => from !== to);
  const amend: AmendHistory = {
    type: 'amend-history',
    summary: 'write the guard into the new revision, and leave the others as they were',
    objects: uniqueByKey([...unguarded, ...relisted.filter(isGuarded)]).map(refOf),
    release: facts.release,
    manifests,
  };
  const afterwards: Plan = manifests.length > 0 ? [amend] : [];
  // After a failure a Service may still be held, and the new revision must say so.
  const stillHeld = manifests.map((one) =>
    one.number > place.left ? { ...one, to: withSwitches(one.to, facts.home.namespace, switches) } : one,
  );
  const afterFailure: Plan = manifests.length > 0 ? [{ ...amend, manifests: stillHeld }] : [];
  const release: SetManagedFields = {
    type: 'set-claims',
    summary: "release Helm's claims on the fields that no chart sets in",
    objects: steps
      .filter(
        (step) =>
          step.state !== 'skipped' &&
          changed.some((found) => found.asFound === 'adopted' && keyOf(found) === keyOf(step)),
      )
      .map(locatedOf),
    releasesHelm: true,
  };
  const restore: RestoreGuards = { type: 'restore-guards', summary: 'restore the guard', objects: guarded };
  return plan.flatMap(
    (operation): Plan =>
      operation.type === 'helm'
        ? [
            ...edits,
            { ...operation, onFailure: [...afterFailure, ...operation.onFailure] },
            ...afterwards,
            ...withoutIdle([restore, release]),
          ]
        : [operation],
  );
}

/** The live object, as far as the document that it goes to sets its fields, or the rollback removes them. */
function asLeft(step: LiveStep, next: JsonMap, latest: Revision, release: Release): FoundObject[] {
  const effect = step.prediction?.effect;
  if (!effect) return [];
  const { write, before, after } = effect;
  const displaced = latest.copiesOf(step).at(-1);
  const manifests = [next, displaced?.content() ?? {}].map((manifest) => contentOf(step, manifest));
  const content = project(before, { manifests, before, after, ...mergeRules(write) });
  const listed = asListed(withSettledFields(step, effect, content), {
    ref: step,
    release,
    other: next,
    marks: step.live.metadata,
  });
  const details = { version: 1, uid: step.live.metadata.uid, previous: renderedIn(displaced) } as const;
  return [{ ...refOf(step), asFound: 'deployed', keep: displaced?.keep ?? true, listed, details }];
}
