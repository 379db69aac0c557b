/** Stops a deploy that lacks its environment's file. With a default, it would get another environment's host and database. */

import { quoted } from './template.js';
import { referenceTo } from './values.js';

export function requiredValues(paths: string[][], files: string[]): string {
  const checks = paths.map(
    (path) =>
      `{{- if kindIs "invalid" ${referenceTo(path)} }}{{ $missing = append $missing ${quoted(path.join('.'))} }}{{ end -}}`,
  );
  const message = `these values differ between environments, and have no default: %s. Pass -f with one of: ${files.join(', ')}`;
  return [
    '{{- /* Helm renders the last file first, so this error comes before any other. */ -}}',
    '{{- $missing := list -}}',
    ...checks,
    '{{- if $missing -}}',
    `  {{- fail (printf ${quoted(message)} (join ", " $missing)) -}}`,
    '{{- end -}}\n',
  ].join('\n');
}
