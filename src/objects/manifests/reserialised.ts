/**
 * Helm 4 parses every template and writes it out again before any post-renderer sees it, and once more afterwards.
 * That changes some values, which Helm keeps when it has no post-renderer:
 * - A block that ends a document loses its last line break, since the document is trimmed first.
 * - A folded block gains a blank line before each indented line, or loses its line breaks.
 * - An empty value in a flow mapping becomes a string.
 * - Annotations that are an alias, `annotations: *shared`, are dropped.
 * The text alone does not say whether that happened, only where it may have.
 */

import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../util/collections.js';
import { dig, isEmpty, isMap, type JsonMap, mapValues, without } from '../../util/json.js';
import type { StringMap } from '../kubernetes.js';
import { HELM_FILENAME } from '../marks.js';
import { type Edit, editStream } from './edit.js';
import type { Rendered } from './objects.js';

/** The header of a block scalar, with the indentation of its first line. Helm 4 writes every one in this form. */
const BLOCK_HEADER = /[:?-] (?:[&!]\S+ )*([|>])(\d?)([-+]?)(?: #.*)?\n(?=\n*( +))/g;
const EMPTY_IN_FLOW = /: ''[,}]/g;
const ANCHOR = /[:-] &[\w-]+(?:\n| [{!])/;
/** Annotations that hold nothing but Helm's own. */
const NO_ANNOTATIONS = new RegExp(`(?<=annotations): *(?:\\n +|\\{)${HELM_FILENAME}:`);
/** What Helm 4 appends to a document that ends with its metadata. */
const APPENDED = new RegExp(`(?:^  annotations:\\n)?^ +${HELM_FILENAME}: .*\\n$(?![^])`, 'm');

const FIELDS_NAMED = 10;

/** Where the values stand that may have been changed, in a document that Helm 4 handed to a post-renderer. */
export function doubtfulOffsets(document: string): number[] {
  const text = document.replace(APPENDED, '');
  const offsets = [...text.matchAll(EMPTY_IN_FLOW)].map(({ index }) => index);
  if (ANCHOR.test(text) && NO_ANNOTATIONS.test(document)) offsets.push(document.search(NO_ANNOTATIONS));
  const header = new RegExp(BLOCK_HEADER);
  let end = 0;
  for (let match = header.exec(text); match; match = header.exec(text)) {
    const [, style, explicitIndent, chomping, firstIndent = ''] = match;
    const indent = explicitIndent ? columnOfKey(text, match.index) + 2 : firstIndent.length;
    const dedent = new RegExp(`\\n(?! {${indent}}|\\n)`, 'g');
    dedent.lastIndex = header.lastIndex - 1;
    end = dedent.test(text) ? dedent.lastIndex : text.length;
    const indented = new RegExp(`^ {${indent}}[ \\t]`, 'm');
    const refolded = style === '>' && (chomping === '+' || indented.test(text.slice(header.lastIndex, end)));
    if (refolded || ((chomping || style === '>') && end === text.length)) offsets.push(match.index);
    header.lastIndex = end;
  }
  // A block with an emoji, or a space at the end of a line, comes out quoted.
  const lastLine = text.slice(text.lastIndexOf('\n', text.length - 2) + 1);
  if (end < text.length && /\\| "$/m.test(lastLine) && lastLine.endsWith('"\n')) offsets.push(text.length - 2);
  return offsets;
}

function columnOfKey(text: string, offset: number): number {
  return text.slice(text.lastIndexOf('\n', offset) + 1, offset + 1).search(/[^ -]|-$/);
}

/** The keys that lead to the first few of those values, such as `data.script`. */
export function doubtfulFields(document: string): string[] {
  const fields = doubtfulOffsets(document)
    .slice(0, FIELDS_NAMED)
    .map((offset) => {
      const lines = document.slice(0, offset + 1).split('\n');
      const keys: string[] = [];
      let column = Number.POSITIVE_INFINITY;
      for (const line of lines.reverse()) {
        const [, indent, key] = /^([ -]*)["']?([\w./][\w./-]*)["']?:/.exec(line) ?? [];
        if (indent === undefined || key === undefined || indent.length >= column) continue;
        keys.unshift(key);
        column = indent.length;
      }
      return keys.join('.');
    });
  return [...new Set(fields)];
}

/**
 * The stream with the values of `plain`, a render of the same chart without a post-renderer. A mended document is
 * written as JSON, which Helm's second pass leaves alone. `unmatched` are the doubtful objects that `plain` lacks.
 */
export function withPlainValues(text: string, objects: Rendered[], plain: Rendered[]) {
  const identity = ({ apiVersion, kind, namespace, name }: Rendered) => [apiVersion, kind, namespace, name].join('/');
  const copies = new Map(groupBy(plain, identity).map((group) => [identity(group[0]), group]));

  const edits = new Map<Rendered, Edit>();
  const unmatched: Rendered[] = [];
  for (const object of objects) {
    // A hook may have the name of a plain object.
    const namesakes: Rendered[] = copies.get(identity(object)) ?? [];
    const [counterpart] = namesakes.splice(
      Math.max(
        0,
        namesakes.findIndex(({ hook }) => hook === object.hook),
      ),
      1,
    );
    if (doubtfulOffsets(object.document.text).length === 0) continue;
    if (!counterpart) {
      unmatched.push(object);
      continue;
    }
    const received = object.content();
    const content = mend(received, counterpart.content()) as JsonMap;
    const dropped = isEmpty(without(object.annotations, [HELM_FILENAME])) ? counterpart.annotations : {};
    // The second pass adds to the end of such a block, even where the first happened to leave it right.
    const unstable = />\d?\+/.test(object.document.text);
    if (!unstable && isEmpty(dropped) && isDeepStrictEqual(content, received)) continue;
    edits.set(object, { content, annotations: dropped as StringMap });
  }
  return { text: editStream(text, objects, edits), unmatched };
}

/** Two renders differ wherever a chart draws a random value, so only the white space is taken from `plain`. */
function mend(received: unknown, plain: unknown): unknown {
  if (Array.isArray(received)) return received.map((item, index) => mend(item, dig(plain, index)));
  if (isMap(received)) return mapValues(received, (value, key) => mend(value, dig(plain, key)));
  if (received === '' && plain === null) return null;
  if (typeof received !== 'string' || typeof plain !== 'string' || !/\n/.test(received + plain)) return received;
  const words = received.match(/\S+/g) ?? [];
  if (words.length !== (plain.match(/\S+/g) ?? []).length)
    return received.trimEnd() + plain.slice(plain.trimEnd().length);
  let next = 0;
  return plain.replace(/\S+/g, (word) => words[next++] ?? word);
}
