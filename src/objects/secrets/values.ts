import { asList, asMap, dig, isMap, type JsonMap, mapValues, without } from '../../util/json.js';
import { regExpOf } from '../../util/text.js';

/** A shorter value, such as "true" or "admin", turns up in annotations by chance. */
export const SHORTEST_SECRET = 6;

/** A Secret's values, by their keys. */
export function secretValues({ data, stringData }: JsonMap): [string, Buffer][] {
  const decoded = (map: unknown, encoding: BufferEncoding) =>
    Object.entries(mapValues(asMap(map), (value) => Buffer.from(String(value ?? ''), encoding)));
  return [...decoded(data, 'base64'), ...decoded(stringData, 'utf8')];
}

/** The texts that give away a Secret when they stand in an annotation: its longer values, plain and in base64. */
export function revealingTexts(secret: JsonMap): string[] {
  return secretValues(secret)
    .map(([, bytes]) => [bytes.toString().trim(), bytes.toString('base64')])
    .filter(([plain = '']) => Buffer.byteLength(plain) >= SHORTEST_SECRET)
    .flat();
}

/**
 * An exported chart renders this for a Secret's value when Helm cannot reach the cluster. It is not base64, so the API
 * server refuses to store it, whoever applies that render.
 */
export const LIVE_VALUE = '(the live value)';

/** It renders this as the `generateName` of another object with such a value. The server refuses a slash there, in any kind. */
export const LACKS_PASSWORDS = 'this render lacks passwords: it needs a cluster and/or values';

/** A rendered object as a real deploy would render it. */
export function withLiveValues(rendered: JsonMap, live: JsonMap | undefined): JsonMap {
  if (dig(rendered, 'metadata', 'generateName') === LACKS_PASSWORDS)
    return asMap(withLiveTexts({ ...rendered, metadata: without(asMap(rendered.metadata), ['generateName']) }, live));
  const data = asMap(rendered.data);
  if (rendered.kind !== 'Secret' || !Object.values(data).includes(LIVE_VALUE)) return rendered;
  return {
    ...rendered,
    data: mapValues(data, (value, key) => (value === LIVE_VALUE ? (dig(live, 'data', key) ?? '') : value)),
  };
}

/** A text that differs from the live one only where it lacks a password is the live one. */
function withLiveTexts(value: unknown, live: unknown): unknown {
  if (isMap(value)) return mapValues(value, (inner, key) => withLiveTexts(inner, dig(live, key)));
  if (Array.isArray(value))
    return value.map((item, index) => {
      const name = dig(item, 'name');
      return withLiveTexts(item, name ? asList(live).find((other) => dig(other, 'name') === name) : dig(live, index));
    });
  if (typeof value !== 'string' || typeof live !== 'string' || !value.includes(LIVE_VALUE)) return value;
  const pattern = value.split(LIVE_VALUE).map(regExpOf).join('.*');
  return new RegExp(`^${pattern}$`, 's').test(live) ? live : value;
}
