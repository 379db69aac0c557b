import { asMap, dig, type JsonMap, mapValues } from './json.js';

export { isCredentialName } from './password-text.js';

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

/** A rendered Secret as a real deploy would render it. */
export function withLiveValues(rendered: JsonMap, live: JsonMap | undefined): JsonMap {
  const data = asMap(rendered.data);
  if (rendered.kind !== 'Secret' || !Object.values(data).includes(LIVE_VALUE)) return rendered;
  return {
    ...rendered,
    data: mapValues(data, (value, key) => (value === LIVE_VALUE ? (dig(live, 'data', key) ?? '') : value)),
  };
}
