import { isMap, type JsonMap } from '../../util/json.js';
import { parseYaml } from './parse.js';

export interface Section {
  start: number;
  end: number;
}

/** A line that starts in the first column and is neither a comment nor an item of a sequence. */
const TOP_LEVEL = /(?![\s#]|-\s|$)(?:([A-Za-z][\w.-]*):(?=\s|$))?/y;
const SPACE = 0x20;
const HEAD_KEYS = ['apiVersion', 'kind', 'metadata'];

/**
 * Where each top-level key of a plain block mapping stands, or undefined for any other layout. Go accepts a quoted
 * string that runs on in the first column, so a key that shows twice also counts as another layout.
 */
export function topLevelSections(text: string): Map<string, Section> | undefined {
  const sections = new Map<string, Section>();
  let previous: Section | undefined;
  for (let start = 0; start !== -1; start = nextUnindented(text, start)) {
    TOP_LEVEL.lastIndex = start;
    const match = TOP_LEVEL.exec(text);
    if (!match) continue;
    const key = match[1];
    if (key === undefined || sections.has(key)) return undefined;
    if (previous) previous.end = start;
    previous = { start, end: text.length };
    sections.set(key, previous);
  }
  return sections;
}

/** Where the next line without indentation starts, or -1. Over megabytes this is faster than a regular expression. */
function nextUnindented(text: string, from: number): number {
  let end = text.indexOf('\n', from);
  while (end !== -1 && text.charCodeAt(end + 1) === SPACE) end = text.indexOf('\n', end + 1);
  return end === -1 ? -1 : end + 1;
}

/** `apiVersion`, `kind` and `metadata` without parsing the body, or undefined when only a full parse can tell. */
export function readHead(text: string): JsonMap | undefined {
  const sections = topLevelSections(text);
  if (!sections || sections.has('items')) return undefined;
  let slice = '';
  for (const [key, { start, end }] of sections) if (HEAD_KEYS.includes(key)) slice += text.slice(start, end);
  // An alias may name an anchor in the body.
  if (/[\s[{,]\*/.test(slice)) return undefined;
  const head = tryParseYaml(slice);
  // Helm 4 resolves tags and complex keys only after its post-renderer, and would quote a bad one in its error.
  if (isMap(head) && head.kind === 'Secret' && /!!|\? /.test(text)) return undefined;
  return isMap(head) && HEAD_KEYS.every((key) => head[key]) ? head : undefined;
}

export function tryParseYaml(text: string): unknown {
  try {
    return parseYaml(text);
  } catch {
    return undefined;
  }
}
