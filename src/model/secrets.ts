import { asMap, type JsonMap } from './json.js';

/** A shorter value, such as "true" or "admin", turns up in annotations by chance. */
const SHORTEST_SECRET = 6;

/** The texts that give away a Secret when they stand in an annotation: its longer values, plain and in base64. */
export function revealingTexts({ data, stringData }: JsonMap): string[] {
  return [
    ...Object.values(asMap(data)).map((value) => Buffer.from(String(value), 'base64')),
    ...Object.values(asMap(stringData)).map((value) => Buffer.from(String(value))),
  ]
    .map((bytes) => [bytes.toString().trim(), bytes.toString('base64')])
    .filter(([plain = '']) => Buffer.byteLength(plain) >= SHORTEST_SECRET)
    .flat();
}

/** The name of a key, a variable or a flag that most likely holds a password. */
export function isCredentialName(name: string): boolean {
  return /pass|pwd|secret|token|cookie|credential|(?<!tls\.|ca\.)key$/i.test(name);
}
