/** Adds to a YAML file that a person has edited. Every byte of it stays, where writing it again would lay it out anew. */

import { isMap as isMapNode, isNode, isSeq, type Node, parseAllDocuments } from 'yaml';
import { UsageError } from '../../../util/errors.js';
import type { JsonMap } from '../../../util/json.js';
import { asList, asMap, canonical, dig, isEmpty, isMap, toJson } from '../../../util/json.js';
import { unicodeEscape } from '../../../util/text.js';
import { orFailure } from '../../../util/unread.js';
import { RAW_IN_JSON, toYaml } from '../plan/template.js';

type Place = (string | number)[];

function documentsOf(text: string, file: string) {
  const documents = parseAllDocuments(text, { uniqueKeys: false, merge: true, version: '1.1' });
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error)
    throw new UsageError(`cannot read ${file}: ${error.message.split('\n')[0]}`, 'Correct it, and run this again.');
  return documents;
}

/** The content of all its documents, as one map. */
export function contentOfFile(text: string, file: string): JsonMap {
  return Object.assign({}, ...documentsOf(text, file).map((document) => asMap(document.toJS({ maxAliasCount: -1 }))));
}

/** The text with these items after those of the list at `place`, or with the keys that the map there lacks. */
export function withAdded(
  text: string,
  file: string,
  place: Place,
  addition: JsonMap | unknown[],
  comment = '',
): string {
  const known = dig(contentOfFile(text, file), ...place);
  if (Array.isArray(addition)) return spliced(text, file, place, addition, comment);
  const entries = Object.entries(addition);
  const fresh = entries.filter(([key]) => dig(known, key) === undefined);
  return entries.reduce(
    (edited, [key, value]) =>
      isMap(value) && !fresh.some(([name]) => name === key) ? withAdded(edited, file, [...place, key], value) : edited,
    spliced(text, file, place, Object.fromEntries(fresh), comment),
  );
}

function spliced(text: string, file: string, place: Place, addition: JsonMap | unknown[], comment: string): string {
  if (isEmpty(addition)) return text;
  const document = documentsOf(text, file).findLast((one) => (place.length > 0 ? one.hasIn(place) : one.contents));
  const node = document?.getIn(place, true) ?? (place.length === 0 ? document?.contents : undefined);
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const edited = withText(text, isNode(node) ? node : undefined, place, comment + toYaml(addition), addition, newline);

  const before = contentOfFile(text, file);
  const known = dig(before, ...place);
  const whole = Array.isArray(addition) ? [...asList(known), ...addition] : { ...asMap(known), ...addition };
  const isRight = () => canonical(contentOfFile(edited, file)) === canonical(withAt(before, place, whole));
  if ((known === undefined || typeof known === 'object') && orFailure(isRight) === true) return edited;
  throw new UsageError(
    `cannot add to ${place.join('.') || 'the top'} of ${file} without changing what is there`,
    `Write it there as a plain ${Array.isArray(addition) ? 'list' : 'map'}, with no anchor or alias, and run this again.`,
  );
}

function withText(
  text: string,
  node: Node | undefined,
  place: Place,
  block: string,
  addition: object,
  newline: string,
): string {
  const [start = text.length, end = text.length] = node?.range ?? [];
  const lineStart = (at: number) => text.lastIndexOf('\n', at - 1) + 1;
  const lineEnd = text[end - 1] === '\n' ? end : text.indexOf('\n', end) + 1 || text.length;
  const lines = (column: number) => block.replace(/^(?=.)/gm, ' '.repeat(column)).replaceAll('\n', newline);
  const ended = (head: string) => (head === '' || head.endsWith('\n') ? head : head + newline);
  const isFilled = (isMapNode(node) || isSeq(node)) && node.items.length > 0;
  if (isFilled && node.flow) {
    const items = toJson(addition).slice(1, -1).replace(RAW_IN_JSON, unicodeEscape);
    return `${text.slice(0, start + 1)}${isSeq(node) ? '' : `${items}, `}${text.slice(start + 1, end - 1)}${isSeq(node) ? `, ${items}` : ''}${text.slice(end - 1)}`;
  }
  // A comment at the end of the file may be about its last key, so a section comes after it.
  if (isFilled && place.length === 0 && !/^(?:---|\.\.\.)/m.test(text.slice(end)))
    return ended(text) + newline + lines(start - lineStart(start));
  if (isFilled) return ended(text.slice(0, lineEnd)) + lines(start - lineStart(start)) + text.slice(lineEnd);
  // `{}`, `[]` or a null gives way to a block on the lines below.
  const head = text.slice(0, start).replace(/ +$/, '') + text.slice(end, lineEnd);
  const inset = place.length === 0 ? 0 : text.slice(lineStart(start)).search(/[^ -]/) + 2;
  return ended(place.length === 0 ? head.replace(/(?<=^|\n)\r?\n$/, '') : head) + lines(inset) + text.slice(lineEnd);
}

function withAt(holder: unknown, [key, ...rest]: Place, value: unknown): unknown {
  if (key === undefined) return value;
  const inner = withAt(dig(holder, key), rest, value);
  return typeof key === 'number' ? asList(holder).with(key, inner) : { ...asMap(holder), [key]: inner };
}
