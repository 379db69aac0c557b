import { load, YAMLException } from 'js-yaml';
import { type Document, documentError } from './documents.js';
import { GO_SCHEMA } from './go-schema.js';
import { inMib, LIMITS } from './limits.js';

const OPTIONS = {
  schema: GO_SCHEMA,
  // Of duplicate keys the last wins, as in Go.
  json: true,
  maxDepth: LIMITS.depth,
  maxTotalMergeKeys: LIMITS.mergedKeys,
};
/** `{{ x }}` is valid YAML: a map whose key is a map, which the parser names like this. */
const TEMPLATE_KEY = '[object Object]';

/** Throws the parser's own error, which may quote the text: callers must not show it. */
export function parseYaml(text: string): unknown {
  return load(text, OPTIONS);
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
  if (text.includes('*') || text.includes('{{')) checkExpansion(document, value);
  return value;
}

export function templateError(document: Document, offset = document.text.indexOf('{{')) {
  const remedy = 'Pass the chart as CHART, or pipe in the output of `helm template`.';
  return documentError(document, 'this is an unrendered template', remedy, offset);
}

function limitError(document: Document, problem: string, offset?: number) {
  return documentError(document, problem, 'No real manifest comes near this limit: check how it was made.', offset);
}

function syntaxError(document: Document, error: YAMLException) {
  const { text } = document;
  const offset = Math.min(error.mark?.position ?? 0, text.trimEnd().length);
  if (error.reason.includes('maxDepth'))
    return limitError(document, `nested deeper than ${LIMITS.depth} levels`, offset);
  const lineEnd = text.indexOf('\n', offset);
  const action = /(?:^[ \t-]*|: +)\{\{/m.exec(lineEnd === -1 ? text : text.slice(0, lineEnd));
  if (action) return templateError(document, action.index);
  // Some reasons go on to quote an alias or a tag, which may be the start of a password.
  const reason = error.reason.replace(/\s*(?:["!]|: ).*/s, '');
  return documentError(document, `not valid YAML (${reason})`, 'Fix the syntax there.', offset);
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
    for (const [key, field] of Object.entries(value)) {
      if (key === TEMPLATE_KEY) throw templateError(document);
      const inner = measure(field, level + 1);
      extent.bytes += inner.bytes + (Array.isArray(value) ? 0 : key.length);
      extent.depth = Math.max(extent.depth, inner.depth + 1);
    }
    measured.set(value, extent);
    return extent;
  };
  if (measure(root, 0).bytes > document.text.length + LIMITS.aliasBytes) {
    throw limitError(document, `its aliases expand by more than ${inMib(LIMITS.aliasBytes)}`);
  }
}
