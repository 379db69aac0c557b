/** Keeps the values of Secrets out of all that `values` writes. */

import type { JsonMap } from '../../../model/json.js';
import { asMap, dig, toJson } from '../../../model/json.js';
import { isSecret } from '../../../model/kubernetes.js';
import { isCredentialName, revealingTexts } from '../../../model/secrets.js';
import type { ChartObject, LiveCopy } from './objects.js';
import { secretTexts } from './objects.js';
import type { Assignment } from './settings.js';
import { leavesOf, scalarsIn } from './settings.js';

/** A shorter value under another key, such as a user's name, is as often the name of a program or an image. */
const ALWAYS_SECRET = 16;

/** Whether a value has, anywhere in it, a text that gives a live Secret away. */
export function revealsAmong(live: LiveCopy[]): (value: unknown) => boolean {
  const texts = live.filter(isSecret).flatMap(({ held }) =>
    Object.entries(asMap(dig(held, 'data'))).flatMap(([key, value]) => {
      const found = revealingTexts({ data: { [key]: value } });
      return isCredentialName(key) || (found[0] ?? '').length >= ALWAYS_SECRET ? found : [];
    }),
  );
  return (value) => scalarsIn(value).some((scalar) => texts.some((text) => String(scalar).includes(text)));
}

/** Of the values that the user gave, those that go into a Secret or may be a password. */
export function confidential(
  given: JsonMap,
  objects: ChartObject[],
  reveals: (value: unknown) => boolean,
): Assignment[] {
  const inSecrets = objects.flatMap((object) => secretTexts(object, object.content).map(([, text]) => text)).join('\n');
  const inOthers = objects
    .map((object) => (isSecret(object) ? toJson(object.content.metadata) : object.text))
    .join('\n');
  const isConfidential = (name: string, value: unknown): boolean => {
    if (typeof value === 'object')
      return Object.entries(value ?? {}).some(([key, inner]) =>
        isConfidential(Array.isArray(value) ? name : key, inner),
      );
    if (typeof value === 'boolean' || value === '') return false;
    const [isNamed, isStored] = [isCredentialName(name), inSecrets.includes(String(value))];
    return inOthers.includes(String(value)) ? isNamed && isStored : isNamed || isStored;
  };
  return leavesOf(given).filter(({ path, value }) => reveals(value) || isConfidential(path.at(-1) ?? '', value));
}
