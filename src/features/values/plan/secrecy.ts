/** Keeps the values of Secrets out of all that `values` writes. */

import { formatPath } from '../../../objects/compare/path.js';
import { isSecret } from '../../../objects/kubernetes.js';
import { isCredentialName } from '../../../objects/secrets/password-text.js';
import { Secrecy } from '../../../objects/secrets/secrecy.js';
import { inItsPlace } from '../../../report/hide.js';
import { asMap, type JsonMap, toJson } from '../../../util/json.js';
import { type ChartObject, type LiveCopy, type Site, secretTexts } from './objects.js';
import { type Assignment, dotted, leavesOf, scalarsIn } from './settings.js';

/** Whether a value has, anywhere in it, a text that gives a live Secret away. */
export function revealsAmong(live: LiveCopy[]): (value: unknown) => boolean {
  const secrecy = new Secrecy();
  for (const secret of live.filter(isSecret)) secrecy.learn({ ...secret, name: '', namespace: '' }, asMap(secret.held));
  return (value) => scalarsIn(value).some((scalar) => secrecy.reveals(String(scalar)));
}

/** Whether a value holds a password, by its own key or by one of the live fields that it renders. */
export function holdsPassword({ path, value }: Assignment, sites: Site[], secrecy: Secrecy): boolean {
  const places = [dotted(path), ...sites.map((site) => formatPath(site.path))];
  return places.some((place) => {
    const [holder] = inItsPlace(place, value);
    return toJson(secrecy.hide(holder)) !== toJson(holder);
  });
}

/** Of the values that the user gave, those that go into a Secret or may be a password. */
export function confidential(
  given: JsonMap,
  objects: ChartObject[],
  reveals: (value: unknown) => boolean,
): Assignment[] {
  const inSecrets = objects.flatMap((object) => secretTexts(object).map(([, text]) => text)).join('\n');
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
