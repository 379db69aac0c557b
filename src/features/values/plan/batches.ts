/** Which values are worth a probe, and which of them can share one. */

import { isCrd, isSecret } from '../../../objects/kubernetes.js';
import { groupBy } from '../../../util/collections.js';
import { asMap, asText } from '../../../util/json.js';
import type { Comparison } from './distance.js';
import { isNaming, type ValueKey } from './keys.js';
import { isBlank, scalarsIn } from './settings.js';

export interface Batch {
  keys: ValueKey[];
  /** They stay in each repeat of the probe, since they may share a string with the others, as the parts of an image do. */
  companions: ValueKey[];
}

export function namingBatches(keys: ValueKey[], state: Comparison): Batch[] {
  const named = keys.filter((key) => isNaming(key) && isScalar(key));
  return [{ keys: named.filter((key) => !key.value && !key.isOff), companions: named.filter(showsInGap(state)) }];
}

export function batchesOf(keys: ValueKey[], state: Comparison): Batch[] {
  const wrong = keys.filter(isScalar).filter(showsInGap(state));
  const rendered = state.objects
    .filter((object) => !isCrd(object))
    .map(({ text }) => text)
    .join('\n');
  const on = keys.filter(({ isOff }) => !isOff);
  const isPassedOn = ({ value }: ValueKey) =>
    Object.entries(asMap(value)).every(
      ([name, field]) => isBlank(field) || (name !== 'enabled' && rendered.includes(name)),
    );
  const isShown = ({ value }: ValueKey) =>
    scalarsIn(value)
      .slice(0, 1)
      .every((first) => rendered.includes(String(first)) || String(first).includes('{{'));
  const lists = on.filter((key) => (key.shapes[0] === 'items' || key.shapes[0] === 'texts') && isShown(key));
  const unset = on.filter((key) => isScalar(key) && !key.value && !isNaming(key));
  const isImageWrong = state.gaps.some(({ path }) => path.at(-1) === 'image');
  return [
    { keys: wrong, companions: [] },
    // With an unset repository beside it, a tag would be found only as a part of a whole image.
    { keys: unset.filter(({ name }) => isImageWrong && /(?:tag|version)$/i.test(name)), companions: [] },
    {
      keys: unset,
      companions: wrong.filter((key) => !isNaming(key)),
    },
    // A template's `merge` writes into its first map, which would carry a global's marker to other places.
    ...groupBy(
      on.filter((key) => key.shapes[0] === 'map' && isPassedOn(key)),
      ({ path }) => String(path[0] === 'global'),
    ).map((same) => ({ keys: same, companions: [] })),
    // A list that loses its items to a marker would leave them to an empty list beside it.
    ...groupBy(lists, ({ value }) => String(isBlank(value))).map((same) => ({ keys: same, companions: [] })),
  ];
}

function isScalar({ shapes: [shape] }: ValueKey): boolean {
  return shape === 'text' || shape === 'number' || shape === 'version';
}

/** A value that is set can only be the cause of a difference whose rendered side has its text. */
function showsInGap({ gaps }: Comparison): (key: ValueKey) => boolean {
  const sides = gaps.flatMap(({ object, path, rendered }) =>
    rendered === undefined
      ? []
      : [
          isSecret(object) && path[0] === 'data'
            ? Buffer.from(String(rendered), 'base64').toString()
            : String(rendered),
        ],
  );
  const text = sides.join('\n').toLowerCase();
  const numbers = new Set(text.match(/\d+(?:\.\d+)?/g));
  const differsInLines = gaps.some(({ path }) => path[0] === 'data' && path.length > 2);
  return ({ value }) => {
    if (typeof value === 'number') return numbers.has(String(value));
    const own = asText(value)?.toLowerCase();
    return own !== undefined && (own.includes('{{') || text.includes(own) || (differsInLines && own.includes('\n')));
  };
}
