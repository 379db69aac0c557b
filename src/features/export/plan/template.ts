import { Document, isScalar, type ScalarTag, visit } from 'yaml';
import { tryParseYaml } from '../../../objects/manifests/head.js';
import { unique } from '../../../util/collections.js';
import { toJson } from '../../../util/json.js';
import { unicodeEscape } from '../../../util/text.js';

/** Text that goes into the YAML as it is. */
class Verbatim {
  constructor(readonly text: string) {}
}

/** A template action, such as `.Release.Namespace | quote`, that stands for one value. */
export class Expression extends Verbatim {
  constructor(action: string) {
    super(`{{ ${action} }}`);
  }
}

/** Whole lines of a template, in the place of a list's item, or of a map's entry whose key is from `linesKey`. */
export class Lines extends Verbatim {
  constructor(...lines: string[]) {
    super(`${LINES}${lines.join(LINES)}`);
  }
}

/** The writer escapes these characters in any text, so they can mark what is ours. */
const FENCE = '\0';
const LINES = '\u0001';
const LINES_KEY = '\u0002';
/** In `Lines`, this and a number stand for the line's own indentation plus that number. */
export const INDENT = '\u0003';

export const linesKey = (id: string) => LINES_KEY + id;

/** The lines of a map's entry that hold a structure from the values, and are left out when that is empty. */
export function withBlock(key: string, value: string, content?: unknown): string[] {
  const write = needsJson(content) ? `toJson .${escapesFor(content)}` : 'toYaml .';
  return [`{{- with ${value} }}`, `${key}:`, `  {{- ${write} | nindent ${INDENT}2 }}`, '{{- end }}'];
}

/** Go leaves these unescaped in JSON, and its YAML reader rejects or folds them. Helm's `toYaml` then gives nothing. */
export const RAW_IN_JSON = /[\u007f-\u009f\ufffe\uffff]/g;

/** Helm deletes "<no value>" from a render, and JSON escapes it. */
export function needsJson(content: unknown): boolean {
  return toJson(content).includes('<no value>') || escapesFor(content) !== '';
}

/** The end of a pipeline that makes the JSON of this content readable as YAML. */
export function escapesFor(content: unknown): string {
  return unique(toJson(content).match(RAW_IN_JSON) ?? [])
    .map((character) => ` | replace "${unicodeEscape(character)}" "\\${unicodeEscape(character)}"`)
    .join('');
}

const VERBATIM_TAG: ScalarTag = {
  tag: '!verbatim',
  default: true,
  identify: (value) => value instanceof Verbatim,
  resolve: (text) => text,
  stringify: ({ value }) => `${FENCE}${(value as Verbatim).text}${FENCE}`,
};

/**
 * What only an escape carries through Helm: characters that Go's YAML reader rejects or takes for line breaks, spaces
 * that Helm trims off the end of a template, and the text that it deletes from every render.
 */
const FRAGILE = /[\u007f-\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff\ufffe\uffff]|<(?=no value>)/g;
const END_OF_TEXT = '# Helm trims the end of a template. This line keeps the text above it whole.\n';
const LINES_IN_PLACE = new RegExp(
  `^([ -]*)("\\\\u0002[^\\n${FENCE}]*": )?${FENCE}${LINES}([^${FENCE}]*)${FENCE}$`,
  'gm',
);
const OWN_INDENT = new RegExp(`${INDENT}(\\d)`, 'g');

function styleOf(text: string): 'PLAIN' | 'QUOTE_DOUBLE' | 'BLOCK_LITERAL' {
  if (text.search(FRAGILE) !== -1 || /[^\P{Cc}\n\t]/u.test(text)) return 'QUOTE_DOUBLE';
  // Space at either end of a block needs indicators, which are easy to miss and which Helm 4 does not always keep.
  if (text.includes('\n')) return /^\s|\s\n$|[ \t]$/.test(text) ? 'QUOTE_DOUBLE' : 'BLOCK_LITERAL';
  // No word this long is a boolean, a null or a number, and most texts are such words.
  if (/^[a-z][\w./-]{5,}$/i.test(text)) return 'PLAIN';
  return !/^<<$|\t/.test(text) && tryParseYaml(text) === text ? 'PLAIN' : 'QUOTE_DOUBLE';
}

function write(value: unknown): { parts: string[]; endsInBlock: boolean } {
  const document = new Document(value, {
    compat: 'yaml-1.1',
    aliasDuplicateObjects: false,
    customTags: (tags) => [VERBATIM_TAG, ...tags],
  });
  let [endsInBlock, mayEndHere] = [false, false];
  visit(document, (key, node) => {
    // What follows the first line of control may render as nothing.
    mayEndHere ||= isScalar(node) && node.value instanceof Lines;
    if (!isScalar(node)) return;
    if (typeof node.value === 'string') {
      const style = styleOf(node.value);
      node.type = style === 'BLOCK_LITERAL' && key === 'key' ? 'QUOTE_DOUBLE' : style;
    }
    const isOurs = typeof node.value === 'string' && key === 'key' && node.value.startsWith(LINES_KEY);
    endsInBlock = node.type === 'BLOCK_LITERAL' || (endsInBlock && (mayEndHere || isOurs));
  });
  const text = document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, singleQuote: false });
  return { parts: text.replace(FRAGILE, unicodeEscape).replace(LINES_IN_PLACE, placeLines).split(FENCE), endsInBlock };
}

function placeLines(_: string, lead: string, key: string | undefined, lines: string): string {
  // An item's own dash goes. Any other dash opens the item that holds these lines, and stays on a line of its own.
  const before = key ? lead : lead.slice(0, -2);
  const placed = lines
    .split(LINES)
    .map(
      (line) => ' '.repeat(before.length) + line.replace(OWN_INDENT, (_, more) => String(before.length + Number(more))),
    );
  return `${FENCE}${[...(before.trim() ? [before.trimEnd()] : []), ...placed].join('\n')}${FENCE}`;
}

/** YAML that Go reads back as this very value. */
export function toYaml(value: unknown): string {
  return write(value).parts.join('');
}

/** A template that renders this very value, with each `Expression` filled in. */
export function toTemplate(value: unknown): string {
  const { parts, endsInBlock } = write(value);
  return (
    parts.map((part, index) => (index % 2 ? part : escapeActions(part))).join('') + (endsInBlock ? END_OF_TEXT : '')
  );
}

function escapeActions(text: string): string {
  return text.replace(/\{\{(?:[^`\n]{0,200}?\}\})?/g, (action) => `{{\`${action}\`}}`);
}

/** A string in Go's template language. */
export function quoted(text: string): string {
  return JSON.stringify(text);
}
