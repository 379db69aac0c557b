import { Document, isScalar, type ScalarTag, visit } from 'yaml';
import { tryParseYaml } from '../../../manifests/head.js';
import { unicodeEscape } from '../../../model/text.js';

/** A template action, such as `.Release.Namespace | quote`, that stands for one value. */
export class Expression {
  constructor(readonly text: string) {}
}

/** The writer escapes this character in any text, so it can mark off the expressions. */
const FENCE = '\0';

const EXPRESSION_TAG: ScalarTag = {
  tag: '!expression',
  default: true,
  identify: (value) => value instanceof Expression,
  resolve: (text) => text,
  stringify: ({ value }) => `${FENCE}${(value as Expression).text}${FENCE}`,
};

/**
 * What only an escape carries through Helm: characters that Go's YAML reader rejects or takes for line breaks, spaces
 * that Helm trims off the end of a template, and the text that it deletes from every render.
 */
const FRAGILE = /[\u007f-\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff\ufffe\uffff]|<(?=no value>)/g;
const END_OF_TEXT = '# Helm trims the end of a template. This line keeps the text above it whole.\n';

function styleOf(text: string): 'PLAIN' | 'QUOTE_DOUBLE' | 'BLOCK_LITERAL' {
  if (text.search(FRAGILE) !== -1 || /[^\P{Cc}\n\t]/u.test(text)) return 'QUOTE_DOUBLE';
  // Space at either end of a block needs indicators, which are easy to miss and which Helm 4 does not always keep.
  if (text.includes('\n')) return /^\s|\s\n$|[ \t]$/.test(text) ? 'QUOTE_DOUBLE' : 'BLOCK_LITERAL';
  return !/^<<$|\t/.test(text) && tryParseYaml(text) === text ? 'PLAIN' : 'QUOTE_DOUBLE';
}

function write(value: unknown): { text: string; endsInBlock: boolean } {
  const document = new Document(value, {
    compat: 'yaml-1.1',
    aliasDuplicateObjects: false,
    customTags: (tags) => [EXPRESSION_TAG, ...tags],
  });
  let endsInBlock = false;
  visit(document, (key, node) => {
    endsInBlock = false;
    if (!isScalar(node) || typeof node.value !== 'string') return;
    const style = styleOf(node.value);
    node.type = style === 'BLOCK_LITERAL' && key === 'key' ? 'QUOTE_DOUBLE' : style;
    endsInBlock = node.type === 'BLOCK_LITERAL';
  });
  const text = document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, singleQuote: false });
  return { text: text.replace(FRAGILE, unicodeEscape), endsInBlock };
}

/** YAML that Go reads back as this very value. */
export function toYaml(value: unknown): string {
  return write(value).text;
}

/** A template that renders this very value, with each `Expression` filled in. */
export function toTemplate(value: unknown): string {
  const { text, endsInBlock } = write(value);
  const parts = text.split(FENCE).map((part, index) => (index % 2 ? `{{ ${part} }}` : escapeActions(part)));
  return parts.join('') + (endsInBlock ? END_OF_TEXT : '');
}

function escapeActions(text: string): string {
  return text.replace(/\{\{(?:[^`\n]{0,200}?\}\})?/g, (action) => `{{\`${action}\`}}`);
}
