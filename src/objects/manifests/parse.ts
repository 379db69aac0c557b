import { type LoadOptions, load, YAMLException } from 'js-yaml';
import { asMap, dig, isMap, mapValues, without } from '../../util/json.js';
import { HELM_FILENAME } from '../marks.js';
import { type Document, documentError } from './documents.js';
import { FLOAT_KEY, keepUnicodeBreaks, nameFloatKeys, UNICODE_BREAK } from './go-scalars.js';
import { GO_SCHEMA } from './go-schema.js';
import { inDigits, inMib, LIMIT_REMEDY, LIMITS } from './limits.js';
import { mergeInOrder } from './merge-keys.js';

const OPTIONS = {
  schema: GO_SCHEMA,
  // Of duplicate keys the last wins, as in Go.
  json: true,
  maxDepth: LIMITS.depth,
  maxTotalMergeKeys: LIMITS.mergedKeys,
};
/** `{{ x }}` is valid YAML: a map whose key is a map, which the parser names like this. */
const TEMPLATE_KEY = '[object Object]';
/** How much text may be parsed again for the sake of `\'`. */
const RETRY_BYTES = 16 * 1024 * 1024;

/** Throws the parser's own error, which may quote the text: callers must not show it. */
export function parseYaml(text: string): unknown {
  for (let source = text, spent = 0; ; spent += text.length) {
    try {
      return loadAsGo(source);
    } catch (error) {
      // Go knows the escape `\'`. Only the parser can tell which of them stand between double quotes.
      const at = error instanceof YAMLException && error.reason === 'unknown escape sequence' ? error.mark.position : 0;
      if (at === 0 || !source.startsWith("\\'", at - 1) || spent > RETRY_BYTES) throw error;
      source = source.slice(0, at - 1) + source.slice(at);
    }
  }
}

/** A listener slows the parser down, so each is used only on text that needs it. */
function loadAsGo(source: string): unknown {
  const text = source.replace(UNICODE_BREAK, '\n');
  const listeners: NonNullable<LoadOptions['listener']>[] = [];
  if (text !== source) listeners.push(keepUnicodeBreaks(source));
  if (FLOAT_KEY.test(text)) listeners.push(nameFloatKeys);
  if (text.includes('<<')) listeners.push(mergeInOrder());
  if (listeners.length === 0) return load(text, OPTIONS);
  return load(text, {
    ...OPTIONS,
    listener(event, state) {
      for (const listener of listeners) listener.call(this, event, state);
    },
  });
}

/** The whole document as Helm reads it, within our limits. */
export function parseDocument(document: Document): unknown {
  const { text } = document;
  let value: unknown;
  try {
    value = parseYaml(text);
  } catch (error) {
    throw error instanceof YAMLException ? syntaxError(document, error) : error;
  }
  if (['*', '{{', '{? '].some((mark) => text.includes(mark))) checkExpansion(document, value);
  return text.includes('*') && text.includes(HELM_FILENAME) ? withOneFilename(value) : value;
}

/**
 * Helm 4 notes each document's file in an annotation, and takes it out again before it applies anything. Until then
 * every alias of those annotations shows it too, such as the one in a pod template.
 */
function withOneFilename(root: unknown): unknown {
  const annotations = dig(root, 'metadata', 'annotations');
  const strip = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(strip);
    return isMap(value) ? mapValues(without(value, [HELM_FILENAME]), strip) : value;
  };
  if (!isMap(annotations)) return root;
  const stripped = asMap(strip(root));
  return { ...stripped, metadata: { ...asMap(stripped.metadata), annotations } };
}

export function templateError(document: Document, offset = document.text.search(/\{\{|\{\? /)) {
  const remedy = 'Pass the chart as CHART, or pipe in the output of `helm template`.';
  return documentError(document, 'this is an unrendered template', remedy, offset);
}

function limitError(document: Document, problem: string, offset?: number) {
  return documentError(document, problem, LIMIT_REMEDY, offset);
}

function syntaxError(document: Document, error: YAMLException) {
  const { text } = document;
  const offset = Math.min(error.mark?.position ?? 0, text.trimEnd().length);
  if (error.reason.includes('maxDepth'))
    return limitError(document, `nested deeper than ${LIMITS.depth} levels`, offset);
  if (error.reason.includes('maxTotalMergeKeys'))
    return limitError(document, `it merges more than ${inDigits(LIMITS.mergedKeys)} keys`, offset);
  const action = templateActionNear(text, offset);
  if (action !== undefined) return templateError(document, action);
  const fence = text.search(/^```/m);
  if (fence !== -1) return documentError(document, 'this is a Markdown code fence', 'Remove the fence lines.', fence);
  const noBreakSpace = text.search(/(?:^|^ *[\w./-]+:) *\u00a0/m);
  if (noBreakSpace !== -1)
    return documentError(document, 'a no-break space stands for a space', 'Type a plain space there.', noBreakSpace);
  // Some reasons go on to quote an alias or a tag, which may be the start of a password.
  const reason = error.reason.replace(/\s*(?:["!]|: ).*/s, '');
  return documentError(document, `not valid YAML (${reason})`, 'Fix the syntax there.', offset);
}

/** An indented `{{` far above the error is more likely part of a string, such as an alerting rule. */
function templateActionNear(text: string, offset: number): number | undefined {
  const lineEnd = text.indexOf('\n', offset);
  const read = lineEnd === -1 ? text : text.slice(0, lineEnd);
  const unindented = read.search(/^\{\{/m);
  if (unindented !== -1) return unindented;
  const twoLines = read.lastIndexOf('\n', read.lastIndexOf('\n') - 1) + 1;
  const near = read.slice(twoLines).search(/(?:^[ \t-]*|: +)\{\{/m);
  if (near !== -1) return twoLines + near;
  const ofHelm = read.search(/(?:^[ \t-]*|: +)\{\{-? *(?:\.Values|\.Release|include|toYaml)\b/m);
  return ofHelm === -1 ? undefined : ofHelm;
}

interface Extent {
  bytes: number;
  depth: number;
}

/** Aliases share one value until it is written out, so each is measured once and a bomb costs nothing to find. */
function checkExpansion(document: Document, root: unknown): void {
  const measured = new Map<object, Extent>();
  const tooDeep = () => limitError(document, `its aliases nest deeper than ${LIMITS.depth} levels`);
  const measure = (value: unknown, level: number): Extent => {
    if (typeof value !== 'object' || value === null) {
      return { bytes: typeof value === 'string' ? value.length + 1 : 1, depth: 0 };
    }
    let extent = measured.get(value);
    if (level + (extent?.depth ?? 0) > LIMITS.depth) throw tooDeep();
    if (extent) return extent;
    extent = { bytes: 1, depth: 1 };
    if (!Array.isArray(value)) {
      if (Object.hasOwn(value, TEMPLATE_KEY)) throw templateError(document);
      for (const key of Object.keys(value)) extent.bytes += key.length;
    }
    for (const field of Object.values(value)) {
      const inner = measure(field, level + 1);
      extent.bytes += inner.bytes;
      extent.depth = Math.max(extent.depth, inner.depth + 1);
    }
    measured.set(value, extent);
    return extent;
  };
  if (measure(root, 0).bytes > document.text.length + LIMITS.aliasBytes) {
    throw limitError(document, `its aliases expand by more than ${inMib(LIMITS.aliasBytes)}`);
  }
}

/** Go's reader keeps the last of two equal keys. A strict one, as in kustomize, fails. */
export function hasRepeatedKey(text: string): boolean {
  try {
    load(text, { ...OPTIONS, json: false });
    return false;
  } catch (error) {
    return error instanceof YAMLException && error.reason === 'duplicated mapping key';
  }
}
