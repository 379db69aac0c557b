import { asMap, asText, dig, isMap, type JsonMap } from '../../util/json.js';
import { AS_FOUND, HOOK, RESOURCE_POLICY, sparedByUninstall } from '../marks.js';
import { checkMarks, type Document, documentError, type Stream, splitDocuments } from './documents.js';
import { readHead } from './head.js';
import { inDigits, LIMIT_REMEDY, LIMITS } from './limits.js';
import { parseDocument, templateError } from './parse.js';

/** One object of a render. */
export interface Rendered {
  apiVersion: string;
  kind: string;
  /** The `generateName` prefix when `generated`. */
  name: string;
  namespace: string | undefined;
  generated: boolean;
  hook: boolean;
  /** `helm uninstall` spares it. Helm looks at the document for that, so an item's own policy in a List is no use. */
  keep: boolean;
  /** We stored it as it was found: before it was `adopted`, or before `--exact` changed a `deployed` object. */
  asFound: 'adopted' | 'deployed' | undefined;
  labels: JsonMap;
  annotations: JsonMap;
  document: Document;
  /** The document is a List, and this is one of its items. */
  inList: boolean;
  /** The whole object, parsed on demand. */
  content(): JsonMap;
}

/**
 * The objects in a stream. Text that Helm has already parsed is `trusted`: then only the heads are read, which is
 * what makes large CRDs cheap. Anything else is parsed whole, so that a broken body is found before any write.
 */
export function readObjects(stream: Stream, { trusted }: { trusted: boolean }): Rendered[] {
  if (!trusted) checkMarks(stream);
  const documents = splitDocuments(stream);
  // Counting takes longer than reading the heads, and a shorter document cannot pass the limit when it is parsed.
  if (trusted && documents.some(({ text }) => text.length > LIMITS.marks)) checkMarks(stream);
  return documents.flatMap((document) => {
    const head = trusted ? readHead(document.text) : undefined;
    const root = head ?? parseDocument(document);
    if (root === null || root === undefined) return [];
    if (!isMap(root)) throw invalid(document, 'this is not a Kubernetes object');
    if (!isList(root)) return [identify(document, checkSize(document, root), root, reparser(document))];
    return itemsOf(document, root).map((item) => identify(document, checkSize(document, item), root, () => item));
  });
}

/**
 * Parses again when asked, so that 10,000 bodies are not held in memory at once. A closure made in `readObjects`
 * would share its scope, and so keep the parsed body alive.
 */
function reparser(document: Document): () => JsonMap {
  return () => checkSize(document, asMap(parseDocument(document)));
}

function checkSize(document: Document, object: JsonMap): JsonMap {
  const size = (value: unknown): number =>
    typeof value === 'object' && value !== null ? Object.values(value).reduce((sum, inner) => sum + size(inner), 1) : 1;
  // A value takes two characters or more.
  if (document.text.length < 2 * LIMITS.values || size(object) <= LIMITS.values) return object;
  throw documentError(document, `an object with more than ${inDigits(LIMITS.values)} values`, LIMIT_REMEDY);
}

function isList(value: JsonMap): boolean {
  if (!Object.hasOwn(value, 'items')) return false;
  return Array.isArray(value.items) || (value.items === null && (asText(value.kind) ?? '').endsWith('List'));
}

/** Items of a typed list, such as a ConfigMapList, may leave out their type. */
function itemsOf(document: Document, list: JsonMap): JsonMap[] {
  const type = { apiVersion: list.apiVersion, kind: asText(list.kind)?.replace(/List$/, '') };
  return ((list.items ?? []) as unknown[]).flatMap((item) => {
    if (!isMap(item)) throw invalid(document, 'an item of this list is not a Kubernetes object');
    return isList(item) ? itemsOf(document, item) : [{ ...type, ...item }];
  });
}

function identify(document: Document, object: JsonMap, root: JsonMap, content: () => JsonMap): Rendered {
  const field = (...path: string[]) => {
    const value = dig(object, ...path);
    const label = path.join('.');
    if (value === undefined || value === null) return undefined;
    if (typeof value !== 'string') throw documentError(document, `${label} is not a string`, 'Put it in quotes.');
    if (value.includes('{{')) throw templateError(document);
    if (!(label === 'apiVersion' ? API_VERSION : PATH_SEGMENT).test(value)) {
      throw documentError(document, `${label} is not a valid Kubernetes name`, `Correct ${label}.`);
    }
    return value || undefined;
  };
  const kind = field('kind');
  const apiVersion = field('apiVersion');
  const name = field('metadata', 'name');
  const nameOrPrefix = name ?? field('metadata', 'generateName');
  if (!kind) throw invalid(document, 'the object has no kind');
  if (!apiVersion) throw invalid(document, 'the object has no apiVersion');
  if (!nameOrPrefix) throw invalid(document, 'the object has no metadata.name');
  const annotation = (of: JsonMap, key: string) => dig(of, 'metadata', 'annotations', key);
  return {
    apiVersion,
    kind,
    name: nameOrPrefix,
    namespace: field('metadata', 'namespace'),
    generated: !name,
    hook: (annotation(root, HOOK) ?? annotation(object, HOOK)) !== undefined,
    keep: sparedByUninstall(annotation(root, RESOURCE_POLICY)),
    asFound: FOUND_KINDS.find((found) => object !== root && found === annotation(root, AS_FOUND)),
    labels: asMap(dig(object, 'metadata', 'labels')),
    annotations: asMap(dig(object, 'metadata', 'annotations')),
    document,
    inList: object !== root,
    content,
  };
}

const FOUND_KINDS = ['adopted', 'deployed'] as const;
const API_VERSION = /^(?:(?:[a-z\d][a-z\d.-]*\/)?[a-z\d][a-z\d-]*)?$/i;
/** What Kubernetes allows in any name, less control characters; each kind's own rule is the server's to check. */
const PATH_SEGMENT = /^(?!\.\.?$)[^/%\p{Cs}\p{Cc}]*$/u;

function invalid(document: Document, problem: string) {
  const remedy = 'Each document needs apiVersion, kind and metadata.name. A values file needs a CHART before it.';
  return documentError(document, problem, remedy);
}
