/** The live secret values that a run replaces or removes, wherever they stand. */

import { isDeepStrictEqual } from 'node:util';
import { DRIVERS } from '../../helm/releases/history.js';
import { referencesOf } from '../../objects/apps/references.js';
import {
  dataOf,
  ownValues,
  type SecretValue,
  type ValueChange,
  valuesFromSecrets,
} from '../../objects/apps/secret-values.js';
import { contentOf } from '../../objects/compare/normalise.js';
import {
  isSecret,
  keyOf,
  type LiveObject,
  type Located,
  locatedOf,
  uniqueByKey,
  type Whole,
} from '../../objects/kubernetes.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import type { ObjectRef } from '../../objects/refs.js';
import type { JsonMap } from '../../util/json.js';
import { all, each } from '../../util/unread.js';
import { type AdoptionStep, type DroppedStep, effectOn, isWritten } from '../plan/step.js';
import { isUsedByWorkload, ownHooks } from './hooks.js';
import { protectedOwner } from './loses-adopted.js';
import { contentAfter, isAdoptedNow } from './outlook.js';
import { copyIn } from './rotated-values.js';
import type { RunFacts } from './run-facts.js';
import { successions } from './successions.js';

export interface SecretChange extends ValueChange {
  /** A Secret's key, or a place in another object. */
  place: string;
  /** The next value is from a Secret that the chart only names. */
  isExternal?: boolean;
  /** The value that a render or a stored revision has in that place, or in the place that succeeds it. */
  valueIn(render: Rendered[]): string | undefined;
}

export interface ChangedSecrets {
  object: AdoptionStep | DroppedStep;
  /** The live object that has the values, which a renamed one succeeds. */
  holder: Whole;
  /** What the run makes of it. Undefined where it is deleted. */
  after: JsonMap | undefined;
  adopts: boolean;
  changes: SecretChange[];
}

export function secretChanges(run: RunFacts): ChangedSecrets[] {
  const subject = (
    object: AdoptionStep | DroppedStep,
    live: LiveObject | undefined,
    adopts = false,
    at: Located = object,
  ) => {
    const after = 'deleted' in object ? undefined : contentAfter(object);
    return live ? [{ object, holder: { ...locatedOf(at), live }, after, adopts }] : [];
  };
  const written = run.objects.flatMap((object) => {
    const effect = effectOn(object);
    return effect?.changes.length ? subject(object, effect.write.live, isNewToRelease(object, run)) : [];
  });
  const succeeded = successions(run).flatMap(({ old, successor, isTaken, isPruned }) =>
    subject(successor, old.live, isTaken || isPruned, old),
  );
  const deleted = each(
    [
      ...ownHooks(run).filter((hook) => isSecret(hook) && (run.goesBack || isUsedByWorkload(hook, run))),
      ...run.dropped.filter((one) => one.deleted && isSecret(one) && !protectedOwner(one, one.live.metadata, run)),
    ],
    (object) => subject(object, run.read(object)),
  );
  const all = each([...written, ...succeeded, ...deleted.flat()], (one) => {
    const { object, holder, after } = one;
    const changes =
      isSecret(object) || 'deleted' in object
        ? changedKeys(object, holder.live, after)
        : changedPlaces(holder, contentOf(holder, holder.live), object, run);
    return { ...one, changes };
  });
  return all.filter(({ changes }) => changes.length > 0);
}

export function changedKeys(secret: ObjectRef, before: JsonMap, after: JsonMap | undefined): SecretChange[] {
  const [old, next] = [ownValues(secret, before), dataOf(after)];
  const added = [...next.keys()].filter((key) => !old.has(key));
  return [...old]
    .filter(([key, live]) => live && next.get(key) !== live)
    .map(([place, live]) => {
      // A key that was renamed gets its value from the keys that are new.
      const isRenamed =
        added.length > 0 && !next.has(place) && /^\S{8,}$/.test(live) && ![...next.values()].includes(live);
      const valueIn = (render: Rendered[]) => {
        const values = ownValues(secret, copyIn(render, secret));
        return values.get(place) ?? (isRenamed ? added.map((key) => values.get(key)).join(' ') : undefined);
      };
      return { place, live, next: next.get(place), valueIn };
    });
}

function changedPlaces(holder: ObjectRef, before: JsonMap, object: AdoptionStep, run: RunFacts): SecretChange[] {
  const after = contentAfter(object);
  const wiring = (ref: ObjectRef, content: JsonMap) => [...valuesFromSecrets(ref, content, () => ANY_SECRET)];
  const isRewired = !isDeepStrictEqual(wiring(holder, before), wiring(object, after));
  const [then, now] = all(
    () => liveSecrets(holder, isRewired ? before : {}, run),
    () => liveSecrets(object, isRewired ? after : {}, run),
  );
  const valuesOf = (ref: ObjectRef, content: JsonMap, secretNamed: SecretsByName) =>
    new Map<string, SecretValue>([
      ...(isRewired ? valuesFromSecrets(ref, content, secretNamed) : []),
      ...[...ownValues(ref, content)].map(([place, value]) => [place, { value }] as const),
    ]);
  const secretRef = (name: string) => ({ apiVersion: 'v1', kind: 'Secret', namespace: object.namespace, name });
  const afterRun: SecretsByName = (name) => {
    const written = run.objects.find((one) => isWritten(one) && keyOf(one) === keyOf(secretRef(name)));
    return written && (effectOn(written) || !written.live) ? dataOf(contentAfter(written)) : now.get(name);
  };

  const next = valuesOf(object, after, afterRun);
  const staying = [...next.values()].map(({ value }) => value);
  return [...valuesOf(holder, before, (name) => then.get(name))].flatMap(([place, { value: live, source }]) => {
    const successor = next.get(place);
    // What stays in the same Secret is judged there, and a value that a pod only stops reading is not lost.
    if (!live || successor?.value === live || (source && (!successor || successor.source === source))) return [];
    if (successor ? successor.value === undefined : staying.some((value) => value?.includes(live))) return [];
    const valueIn = (render: Rendered[]) => {
      const own = copyIn(render, object);
      const [ref, copy] = own ? [object, own] : [holder, copyIn(render, holder)];
      const secretNamed = (name: string) => {
        const secret = copyIn(render, secretRef(name));
        return secret ? ownValues(secretRef(name), secret) : (now.get(name) ?? then.get(name));
      };
      return copy && valuesOf(ref, copy, secretNamed).get(place)?.value;
    };
    const named = successor?.source?.split('/')[0];
    const isExternal = named !== undefined && !run.objects.some((one) => keyOf(one) === keyOf(secretRef(named)));
    return [{ place, live, next: successor?.value, valueIn, isExternal }];
  });
}

type SecretsByName = (name: string) => Map<string, string> | undefined;

/** It stands for each Secret, to learn without a request whether a workload takes its values from other places. */
const ANY_SECRET = new Map([['*', '']]);

function liveSecrets(ref: ObjectRef, workload: JsonMap, run: RunFacts): Map<string, Map<string, string>> {
  const secrets = each(uniqueByKey(referencesOf(ref, workload).filter(isSecret)), (secret) => {
    const live = run.read({ ...secret, resource: DRIVERS.secret.resource });
    return live ? [[secret.name, dataOf(live)] as const] : [];
  });
  return new Map(secrets.flat());
}

/** The release has never had its values. One that it lists has only lost its marks, as by a rotation with `kubectl replace`. */
export function isNewToRelease(object: AdoptionStep, run: RunFacts): boolean {
  const isListed = Boolean(run.history?.deployed?.deployedCopiesOf(object).length) && object.reason.code === 'unowned';
  return (isAdoptedNow(object, run) && !isListed) || Boolean(run.options.keepsSecrets);
}
