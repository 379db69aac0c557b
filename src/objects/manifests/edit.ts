import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../util/collections.js';
import { asMap, dig, isEmpty, isMap, type JsonMap, toJson } from '../../util/json.js';
import { unicodeEscape } from '../../util/text.js';
import type { StringMap } from '../kubernetes.js';
import { HELM_FILENAME, RESOURCE_POLICY } from '../marks.js';
import type { Document } from './documents.js';
import { topLevelSections, tryParseYaml } from './head.js';
import type { Rendered } from './objects.js';
import { parseDocument } from './parse.js';

/** Keys to set on an object, and any `content` to use in place of its own; or 'omit' to take the object out. */
export type Edit = { annotations?: StringMap; labels?: StringMap; namespace?: string; content?: JsonMap } | 'omit';

/** The stream with `edits` made to their objects. Every other document comes out byte for byte. */
export function editStream(text: string, objects: Rendered[], edits: Map<Rendered, Edit>): string {
  return replaceDocuments(text, objects, (members) => {
    if (!members.some((member) => edits.has(member))) return undefined;
    const [first] = members;
    if (first.inList && !first.asFound) return unwrapList(members, edits);
    const edit = edits.get(first) ?? {};
    if (edit === 'omit') return '\n';
    if (first.asFound) {
      const items = [edited(edit.content ?? first.content(), edit)];
      return asDocument(first.document, { ...asMap(parseDocument(first.document)), items });
    }
    const annotationsOnly = !edit.content && !edit.namespace && isEmpty(edit.labels ?? {});
    const inserted = annotationsOnly ? insertLines(first.document.text, edit.annotations ?? {}) : undefined;
    return inserted ?? asDocument(first.document, edited(edit.content ?? first.content(), edit));
  });
}

/** The stream with each document that holds one of `hidden` turned into comments. */
export function commentOut(text: string, objects: Rendered[], hidden: Set<Rendered>, note: string): string {
  return replaceDocuments(text, objects, (members) => {
    if (!members.some((member) => hidden.has(member))) return undefined;
    return `\n# ${note}\n${members[0].document.text.trim().replace(/^/gm, '# ')}\n`;
  });
}

function replaceDocuments(
  text: string,
  objects: Rendered[],
  replace: (members: [Rendered, ...Rendered[]]) => string | undefined,
): string {
  let output = '';
  let copied = 0;
  for (const members of groupBy(objects, (object) => String(object.document.start))) {
    const replacement = replace(members);
    if (replacement === undefined) continue;
    const { document } = members[0];
    output += text.slice(copied, document.start) + replacement;
    copied = document.start + document.text.length;
  }
  return output + text.slice(copied);
}

function edited(object: JsonMap, added: { annotations?: JsonMap; labels?: JsonMap; namespace?: string }): JsonMap {
  const { annotations = {}, labels = {}, namespace } = added;
  const metadata: JsonMap = { ...asMap(object.metadata), ...(namespace && { namespace }) };
  for (const [section, keys] of Object.entries({ annotations, labels })) {
    if (!isEmpty(keys)) metadata[section] = { ...asMap(metadata[section]), ...keys };
  }
  return { ...object, metadata };
}

/** Adds lines to a block-style `metadata`, and keeps the result only if it parses to exactly what was meant. */
function insertLines(text: string, added: StringMap): string | undefined {
  const section = topLevelSections(text)?.get('metadata');
  if (!section) return undefined;
  const before = text.slice(section.start, section.end);
  // An anchor here would carry the new lines to wherever it is used, such as the pod template.
  if (/[\s[{,][&*][\w-]/.test(before)) return undefined;
  const opening = /^metadata:[ \t]*(?:#[^\r\n]*)?(\r?\n)(?=(?:[ \t]*(?:#[^\r\n]*)?\r?\n)*( +)\S)/.exec(before);
  const original = tryParseYaml(before);
  if (!opening || !isMap(original)) return undefined;
  if (Object.keys(added).some((key) => dig(original, 'metadata', 'annotations', key) !== undefined)) return undefined;

  const [, eol, indent] = opening;
  const lines = (inner: string) =>
    Object.entries(added).map(([key, value]) => `${inner}${key}: ${value === 'keep' ? value : quote(value)}${eol}`);
  const existing = new RegExp(
    `^(${indent}annotations:)(?:[ \\t]+(?:\\{\\}|null|~))?([ \\t]*(?:#[^\\r\\n]*)?\\r?\\n)(?=(?:[ \\t]*(?:#[^\\r\\n]*)?\\r?\\n)*(${indent} +)?)`,
    'm',
  );
  const after = existing.test(before)
    ? before.replace(existing, (_, key, rest, inner) => key + rest + lines(inner ?? `${indent}  `).join(''))
    : `${opening[0]}${indent}annotations:${eol}${lines(`${indent}  `).join('')}${before.slice(opening[0].length)}`;
  if (!isDeepStrictEqual(tryParseYaml(after), edited(original, { annotations: added }))) return undefined;
  return text.slice(0, section.start) + after + text.slice(section.end);
}

/** `helm uninstall` reads the policy of whole documents only, so each item becomes a document of its own. */
function unwrapList(members: [Rendered, ...Rendered[]], edits: Map<Rendered, Edit>): string {
  const { document, keep } = members[0];
  const filename = dig(parseDocument(document), 'metadata', 'annotations', HELM_FILENAME);
  const inherited = {
    ...(filename ? { [HELM_FILENAME]: filename } : {}),
    ...(keep ? { [RESOURCE_POLICY]: 'keep' } : {}),
  };
  const items = members.flatMap((member) => {
    const edit = edits.get(member) ?? {};
    if (edit === 'omit') return [];
    const annotations = { ...inherited, ...edit.annotations };
    return [asDocument(document, edited(edit.content ?? member.content(), { ...edit, annotations }))];
  });
  return items.join(document.concatenated ? '\n' : '---') || '\n';
}

/**
 * JSON is YAML that every reader resolves alike, so nothing such as `0644` or `yes` can change meaning. The comment
 * keeps Helm's decoder from taking the whole stream for JSON, so a stream that is JSON already gets none.
 */
function asDocument(original: Document, object: JsonMap): string {
  if (original.concatenated) return quote(object);
  const source = /^# Source: .*/m.exec(original.text)?.[0] ?? '# Rewritten by kubectl-adopt';
  return `\n${source}\n${quote(object)}\n`;
}

export function quote(value: unknown): string {
  return forYaml(toJson(value));
}

/** JSON leaves some characters bare that YAML forbids or reads as line breaks. */
export function forYaml(json: string): string {
  return json.replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, unicodeEscape);
}

/** A separator with no document after it. */
const EMPTY_DOCUMENT = /^---\n(?=---\n|(?![\s\S]))/gm;

/** A stored manifest without some of its objects. */
export function omitObjects(text: string, objects: Rendered[], omitted: Rendered[]): string {
  if (omitted.length === 0) return text;
  if (omitted.length === objects.length) return '';
  return editStream(text, objects, new Map(omitted.map((object) => [object, 'omit']))).replace(EMPTY_DOCUMENT, '');
}
