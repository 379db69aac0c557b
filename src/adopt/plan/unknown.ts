/** A chart may draw random values. Two renders of the same input tell which, and those are unknown until the deploy. */

import { currentRevision, installed } from '../../helm/releases/history.js';
import { differences } from '../../objects/compare/compare.js';
import { contentOf } from '../../objects/compare/normalise.js';
import { formatPath, jsonPointer, type Path } from '../../objects/compare/path.js';
import { keyOf } from '../../objects/kubernetes.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import type { ObjectRef } from '../../objects/refs.js';
import { unique } from '../../util/collections.js';
import type { JsonMap } from '../../util/json.js';
import { dig } from '../../util/json.js';
import { remembered } from '../../util/unread.js';
import type { Facts } from '../facts.js';
import type { AdoptionStep } from './step.js';

export const UNKNOWN_VALUE = '(unknown until deploy)';

/** The fields of each rendered document that differ from one render to the next. */
const randomPaths = remembered(({ source, options, history }: Facts): Map<Rendered, Path[]> => {
  if (options.route !== 'deploy') return new Map();
  const renderOf = (how: 'again' | 'once more') => source.rerender(currentRevision(installed(history)), how)?.objects;
  const first = renderOf('again');
  const texts = (objects: Rendered[]) =>
    objects
      .map(({ document }) => document.text.trim())
      .sort()
      .join();
  // The user's post-renderer, or a hook that Helm has rewritten, makes the first differ too.
  const second = first && texts(first) !== texts(source.objects) ? renderOf('once more') : undefined;
  if (!first || !second) return new Map();
  return new Map(
    source.objects.map((object) => {
      const [one, other] = [first, second].map((render) => counterpart(object, source.objects, render));
      const differs = one && other && one.document.text !== other.document.text;
      return [object, differs ? differences(one.content(), other.content()).map(({ path }) => path) : []];
    }),
  );
});

/** As JSON pointers. */
export function unknownIn(facts: Facts, object: ObjectRef, copy: Rendered): string[] {
  const random = (randomPaths(facts).get(copy) ?? []).map(jsonPointer);
  return unique([...random, ...(facts.options.unknown?.get(keyOf(object)) ?? [])]).sort();
}

/** Where its name is random too, the object is known by its place among those whose names have changed. */
function counterpart(object: Rendered, own: Rendered[], render: Rendered[]): Rendered | undefined {
  const isAlike = (a: Rendered, b: Rendered) => a.kind === b.kind && a.hook === b.hook && a.namespace === b.namespace;
  const isSame = (a: Rendered, b: Rendered) => isAlike(a, b) && a.name === b.name;
  const unpaired = (list: Rendered[], others: Rendered[]) =>
    list.filter((one) => isAlike(one, object) && !others.some((other) => isSame(one, other)));
  return render.find((other) => isSame(object, other)) ?? unpaired(render, own)[unpaired(own, render).indexOf(object)];
}

export function withoutUnknown(content: JsonMap, pointers: string[]): JsonMap {
  const copy = pointers.length > 0 ? structuredClone(content) : content;
  for (const pointer of pointers) {
    const keys = pointer
      .split('/')
      .slice(1)
      .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
    const [holder, last = ''] = [dig(copy, ...keys.slice(0, -1)), keys.at(-1)];
    if (typeof holder === 'object' && holder && Object.hasOwn(holder, last))
      Object.assign(holder, { [last]: UNKNOWN_VALUE });
  }
  return copy;
}

export function withUnknownFields(facts: Facts, steps: AdoptionStep[]): AdoptionStep[] {
  return steps.map((step) => {
    const { prediction } = step;
    const paths = unknownIn(facts, step, step.rendered);
    if (!prediction?.effect || paths.length === 0) return step;
    const [shown, masked] = [[], paths].map((hidden) =>
      contentOf(step, withoutUnknown(step.rendered.content(), hidden)),
    );
    const unknown = differences(shown, masked, prediction.effect.write.schema).map(({ path }) => formatPath(path));
    return { ...step, prediction: { ...prediction, unknown } };
  });
}
