import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../collections.js';
import { asMap, dig, isEmpty, isMap, type JsonMap, mapValues, toJson, without } from '../json.js';
import type { StringMap } from '../kubernetes.js';
import { HELM_FILENAME, RESOURCE_POLICY } from '../ownership/marks.js';
import { unicodeEscape } from '../text.js';
import type { Document } from './documents.js';
import { topLevelSections, tryParseYaml } from './head.js';
import type { Rendered } from './objects.js';
import { parseDocument } from './parse.js';

/** The stream with `additions` set on their objects. Every other document comes out byte for byte. */
export function annotateStream(text: string, objects: Rendered[], additions: Map<Rendered, StringMap>): string {
  return replaceDocuments(text, objects, (members) => {
    if (!members.some((member) => additions.has(member))) return undefined;
    const [first] = members;
    if (first.inList) return unwrapList(members, additions);
    const added = additions.get(first) ?? {};
    return (
      insertLines(first.document.text, added) ?? asDocument(first.document, withAnnotations(first.content(), added))
    );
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

export function withAnnotations(object: JsonMap, added: JsonMap): JsonMap {
  const metadata = asMap(object.metadata);
  return { ...object, metadata: { ...metadata, annotations: { ...asMap(metadata.annotations), ...added } } };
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
  if (!isDeepStrictEqual(tryParseYaml(after), withAnnotations(original, added))) return undefined;
  return text.slice(0, section.start) + after + text.slice(section.end);
}

/** `helm uninstall` reads the policy of whole documents only, so each item becomes a document of its own. */
function unwrapList(members: [Rendered, ...Rendered[]], additions: Map<Rendered, StringMap>): string {
  const { document, keep } = members[0];
  const filename = dig(parseDocument(document), 'metadata', 'annotations', HELM_FILENAME);
  const inherited = {
    ...(filename ? { [HELM_FILENAME]: filename } : {}),
    ...(keep ? { [RESOURCE_POLICY]: 'keep' } : {}),
  };
  const items = members.map((member) => {
    const added = { ...inherited, ...additions.get(member) };
    return asDocument(document, isEmpty(added) ? member.content() : withAnnotations(member.content(), added));
  });
  return items.join(document.concatenated ? '\n' : '---');
}

/**
 * JSON is YAML that every reader resolves alike, so nothing such as `0644` or `yes` can change meaning. The comment
 * keeps Helm's decoder from taking the whole stream for JSON, so a stream that is JSON already gets none.
 */
function asDocument(original: Document, expanded: JsonMap): string {
  const object = original.text.includes(HELM_FILENAME) ? withOneFilename(expanded) : expanded;
  if (original.concatenated) return quote(object);
  const source = /^# Source: .*/m.exec(original.text)?.[0] ?? '# Rewritten by kubectl-adopt';
  return `\n${source}\n${quote(object)}\n`;
}

/**
 * Helm 4 notes each document's file in an annotation, and afterwards removes it from `metadata` alone. An alias of
 * those annotations, once written out, would keep it: in a pod template, that restarts the pods.
 */
function withOneFilename(object: JsonMap): JsonMap {
  const strip = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(strip);
    return isMap(value) ? mapValues(without(value, [HELM_FILENAME]), strip) : value;
  };
  const filename = dig(object, 'metadata', 'annotations', HELM_FILENAME);
  return filename === undefined ? object : withAnnotations(asMap(strip(object)), { [HELM_FILENAME]: filename });
}

/** JSON leaves some characters bare that YAML forbids or reads as line breaks. */
function quote(value: unknown): string {
  return toJson(value).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, unicodeEscape);
}
