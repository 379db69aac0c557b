import type { Rewritten } from '../../helm/plain-values.js';
import { indent } from '../../model/text.js';

export function rewrittenText(objects: Rewritten[]): string {
  return [
    'Helm 4 rewrites YAML for a post-renderer, and these values could not be checked against a render without one.',
    "Their line breaks, or annotations that are an alias, may differ from plain Helm's. A quoted string is never changed.",
    indent(objects.map(({ kind, name, fields }) => `${kind}/${name}: ${fields.join(', ')}`)),
  ].join('\n');
}
