/**
 * Edits JSON as text. Parsing it and writing it again would round the integers above 2^53 in a release's values.
 * Every function takes valid JSON, and values go in and out as JSON text.
 */

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],]/g;
const KEY = /^\s*("[^"\\]*(?:\\.[^"\\]*)*")\s*:/;

/** The items of an array, or the `"key":value` members of an object. */
export function partsOf(json: string): string[] {
  const parts: string[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of json.matchAll(TOKEN)) {
    if (token.length > 1) continue;
    if (token === '{' || token === '[') {
      if (depth++ === 0) start = index + 1;
      continue;
    }
    if (depth === 1) {
      parts.push(json.slice(start, index));
      start = index + 1;
    }
    if (token !== ',') depth--;
  }
  return parts.filter((part) => part.trim() !== '');
}

function membersOf(json: string): [key: string, member: string][] {
  return partsOf(json).map((member) => [JSON.parse(KEY.exec(member)?.[1] ?? '""'), member]);
}

export function fieldOf(json: string, key: string): string | undefined {
  return new Map(membersOf(json)).get(key)?.replace(KEY, '');
}

/** The object with these fields set, each in its old place. The text of the others stays as it is. */
export function withFields(json: string, fields: Record<string, string>): string {
  const members = new Map(membersOf(json));
  for (const [key, value] of Object.entries(fields)) members.set(key, `${JSON.stringify(key)}:${value}`);
  return `{${[...members.values()].join(',')}}`;
}
