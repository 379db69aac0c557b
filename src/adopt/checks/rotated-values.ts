/** The live secret values that no revision can bring back, and that a rollback therefore keeps. */

import { type History, hasSucceeded } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { isFromInputs, looksUp } from '../../helm/releases/stored-chart.js';
import { dataOf, ownValues } from '../../objects/apps/secret-values.js';
import { FieldOwners } from '../../objects/authored/field-owners.js';
import { isSecret, type LiveObject } from '../../objects/kubernetes.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import type { ObjectRef } from '../../objects/refs.js';
import { locatePasswords } from '../../objects/secrets/passwords.js';
import { dig, type JsonMap, overlay } from '../../util/json.js';
import { type AdoptionStep, effectOn } from '../plan/step.js';

/** By key or place, those of the live object that `wanted`, its document in another revision, would replace or remove. */
export function rotatedValues(
  ref: ObjectRef,
  live: LiveObject,
  wanted: JsonMap | undefined,
  history: History | undefined,
  { replaces = false } = {},
): Map<string, string> {
  const old = ownValues(ref, wanted);
  const differing = [...ownValues(ref, live)].filter(([place, value]) => value && old.get(place) !== value);
  const writers = differing.length > 0 ? lastWriters(history, ref) : [];
  const valueIn = (revision: Revision, place: string) =>
    ownValues(ref, copyIn([...revision.objects, ...revision.hooks], ref)).get(place);

  const isRotated = ([place, value]: [string, string]) => {
    // A merge leaves alone what none of Helm's manifests has.
    if (!replaces && !old.has(place) && !writers.some((revision) => valueIn(revision, place))) return false;
    const writer = writers.find((revision) => valueIn(revision, place) === value);
    const { byOthers, isReliable } = managersOf(ref, live, place);
    // An install that failed may have left no revision.
    if (!writer) return byOthers || writers.some(({ isOnlyAsFound }) => !isOnlyAsFound);
    if (byOthers && isReliable) return true;
    return (byOthers || looksUp(writer, ref, !old.has(place))) && !isFromInputs(writer, value, old.get(place));
  };
  return new Map(differing.filter(isRotated));
}

/** A render that only repeats a live value, as by `lookup`, leaves its writer the manager of the field. */
function managersOf(ref: ObjectRef, live: LiveObject, place: string): { byOthers: boolean; isReliable: boolean } {
  const ownersAt = (path: (string | number)[]) =>
    path.reduce<FieldOwners>(
      (owners, step, index) =>
        typeof step === 'string' ? owners.field(step) : owners.item(dig(live, ...path.slice(0, index + 1))),
      FieldOwners.of(live.metadata.managedFields),
    ).managers;
  // Helm 3 goes by the name of its executable.
  const isOurs = (manager: string) => /helm|^kubectl-adopt|^before-first-apply$/i.test(manager);
  if (!isSecret(ref)) {
    const path = locatePasswords(ref, live).find((found) => found.place === place)?.path ?? [];
    return { byOthers: !ownersAt(path).every(isOurs), isReliable: true };
  }
  // The server does not see that an apply of `stringData` changes `data`, so the other's claim may be a stale one.
  const [data = [], plain = []] = ['data', 'stringData'].map((field) => ownersAt([field, place]));
  return { byOthers: ![...data, ...plain].every(isOurs), isReliable: !plain.some(isOurs) };
}

/** The document with these values in their places. */
export function withValues(ref: ObjectRef, document: JsonMap, values: Map<string, string>, live: JsonMap): JsonMap {
  if (isSecret(ref)) {
    const [plain, encoded] = [true, false].map((isPlain) =>
      [...values].filter(([key]) => (dig(document, 'stringData', key) !== undefined) === isPlain),
    );
    // A value that is no text keeps its own encoding.
    const encode = (key: string, value: string) =>
      dataOf(live).get(key) === value ? dig(live, 'data', key) : Buffer.from(value).toString('base64');
    const data = encoded?.map(([key, value]) => [key, encode(key, value)]) ?? [];
    return overlay(document, {
      ...(data.length > 0 && { data: Object.fromEntries(data) }),
      ...(plain?.length && { stringData: Object.fromEntries(plain) }),
    });
  }
  const copy = structuredClone(document);
  // From the end, so that the earlier passwords of a text stay where they were found.
  for (const { place, value, path, start } of locatePasswords(ref, document).reverse()) {
    const [parent, key = ''] = [dig(copy, ...path.slice(0, -1)) as JsonMap, path.at(-1)];
    const text = String(parent[key]);
    parent[key] = text.slice(0, start) + (values.get(place) ?? value) + text.slice(start + value.length);
  }
  return copy;
}

/** Helm's own rollback after a failure would replace a value of this object that must stay. */
export function isRotatedSinceDeploy(object: AdoptionStep, history: History | undefined): boolean {
  const live = effectOn(object)?.write.live;
  const stored = live && history?.revisions.find(hasSucceeded)?.copiesOf(object).at(-1);
  return Boolean(live && stored && rotatedValues(object, live, stored.content(), history).size > 0);
}

export function copyIn(render: Rendered[], { kind, name, namespace }: ObjectRef): JsonMap | undefined {
  const isIt = (one: Rendered) => one.kind === kind && one.name === name && (one.namespace ?? namespace) === namespace;
  return render.findLast(isIt)?.content();
}

/** The revisions whose write may be what is live: the last that succeeded with the object, and any that came after. */
export function lastWriters(history: History | undefined, ref: ObjectRef): Revision[] {
  const listing = (history?.revisions ?? []).filter(({ isDamaged }) => !isDamaged);
  const last = listing.findIndex((one) => hasSucceeded(one) && (one.copiesOf(ref).length > 0 || one.hasHook(ref)));
  return last === -1 ? [] : listing.slice(0, last + 1);
}
