import { UsageError } from '../../util/errors.js';
import { inDigits, LIMIT_REMEDY, LIMITS } from './limits.js';

export interface Stream {
  file: string;
  text: string;
}

/** One YAML document or JSON value: `text` is `stream.text` from `start` on, without separators. */
export interface Document {
  stream: Stream;
  /** Counted from 1, over the documents that have content. */
  number: number;
  start: number;
  text: string;
  /** One of several JSON values that follow one another with no separator. */
  concatenated?: boolean;
}

const SEPARATOR = /(?:^|\n)\uFEFF?(?:---(?=#)|(?:---|\.\.\.)(?=[ \t\r\n]|$))/g;
const CONTENT = /^[ \t\uFEFF]*[^\s#%]/m;
/** What Helm prints to stdout when it fetches an OCI chart. */
const OCI_NOTICE = /^\uFEFF?(?:(?:Pulled|Digest): \S+\r?(?:\n|$))+/;
/** Joining files leaves each one's byte order mark after a separator. */
const LATE_BOM = /^[ \t\r\n]*\uFEFF/;
const MARK = /[\n,[{\\']|\r(?!\n)|[-?][ \t]/g;

export function splitDocuments(stream: Stream): Document[] {
  const documents: Document[] = [];
  const add = (from: number, end: number) => {
    let start = from;
    for (const noise of [LATE_BOM, OCI_NOTICE]) start += noise.exec(stream.text.slice(start, end))?.[0].length ?? 0;
    const text = stream.text.slice(start, end);
    if (!CONTENT.test(text)) return;
    const ranges = jsonValues(text) ?? [[0, text.length]];
    for (const [left, right] of ranges) {
      const document = {
        stream,
        number: documents.length + 1,
        start: start + left,
        text: text.slice(left, right),
        concatenated: ranges.length > 1,
      };
      if (document.number > LIMITS.documents) {
        throw documentError(document, `more than ${inDigits(LIMITS.documents)} documents`, LIMIT_REMEDY);
      }
      documents.push(document);
    }
  };
  let start = 0;
  // Helm and kubectl split at `---` alone and read one document of each part, so they ignore what follows `...`.
  let ignored = false;
  for (const match of stream.text.matchAll(SEPARATOR)) {
    if (!ignored) add(start, match.index + (match[0].startsWith('\n') ? 1 : 0));
    start = match.index + match[0].length;
    ignored = match[0].endsWith('...');
  }
  if (!ignored) add(start, stream.text.length);
  return documents;
}

export function checkMarks({ file, text }: Stream): void {
  if (text.length <= LIMITS.marks) return;
  const mark = new RegExp(MARK);
  for (let count = 1; mark.test(text); count++) {
    if (count <= LIMITS.marks) continue;
    const problem = `more than ${inDigits(LIMITS.marks)} lines and punctuation marks`;
    throw new UsageError(`${file}, line ${lineAt(text, mark.lastIndex - 1)}: ${problem}`, LIMIT_REMEDY);
  }
}

/** The ranges of JSON objects that follow one another, or undefined when the text is anything else. */
function jsonValues(text: string): [number, number][] | undefined {
  if (!/^\s*\{\s*"/.test(text)) return undefined;
  const ranges: [number, number][] = [];
  let depth = 0;
  let start = 0;
  let quoted = false;
  for (let at = 0; at < text.length && ranges.length <= LIMITS.documents; at++) {
    const character = text.charAt(at);
    if (quoted) {
      if (character === '\\') at++;
      else if (character === '"') quoted = false;
    } else if (character === '{') {
      if (depth++ === 0) start = at;
    } else if (depth === 0) {
      if (!/\s/.test(character)) return undefined;
    } else if (character === '"') quoted = true;
    else if (character === '}' && --depth === 0) ranges.push([start, at + 1]);
  }
  if (depth > 0) ranges.push([start, text.length]);
  return ranges;
}

/** Points at `offset` in the document, or at its first line of content. It never quotes the input. */
export function documentError(document: Document, problem: string, remedy: string, offset?: number): UsageError {
  const { text, file } = document.stream;
  const end = document.start + (offset ?? Math.max(0, document.text.search(CONTENT)));
  return new UsageError(`${file}, document ${document.number}, line ${lineAt(text, end)}: ${problem}`, remedy);
}

function lineAt(text: string, end: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at !== -1 && at < end; at = text.indexOf('\n', at + 1)) line++;
  return line;
}
