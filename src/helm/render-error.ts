import { Failure, UsageError } from '../model/errors.js';

/** Helm may not list the Secrets or ConfigMaps in which it keeps the release. */
export class HistoryForbidden extends Failure {}

const CLUSTER_TROUBLE =
  /cluster unreachable|cluster reachability|query: failed|is forbidden|Unauthorized|could not get (?:server|apiVersions)|another operation|connection refused|dial tcp|timeout|the server /i;

export function renderError(stderr: string, secrets: (string | undefined)[]): Failure {
  let text = stderr
    .slice(Math.max(0, stderr.search(/^Error: /m)))
    .replace(/^Error: (?:\w+ FAILED: )?/, '')
    .trim();
  for (const secret of secrets) if (secret) text = text.replaceAll(secret, '(hidden)');
  const message = `Helm cannot render the chart: ${text}`;
  if (/query: failed to query with labels: \w+ is forbidden/.test(text)) {
    return new HistoryForbidden(message, "Grant get and list on Secrets in the release's namespace.");
  }
  return CLUSTER_TROUBLE.test(text)
    ? new Failure(
        message,
        'Rendering needs what `helm upgrade --install --dry-run=server` needs: make that work first.',
      )
    : new UsageError(message, 'Check the chart, its version and its values.');
}
