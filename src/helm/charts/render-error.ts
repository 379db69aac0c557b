import { Failure, UsageError } from '../../util/errors.js';

/** Helm may not list the Secrets or ConfigMaps in which it keeps the release. */
export class HistoryForbidden extends Failure {}

/** The release is pending, or its stored manifest cannot be read. */
export class HistoryBroken extends Failure {}

export class NoDeployedRevision extends UsageError {}

/** The chart is named as REPO/NAME, and Helm has no such repository. */
export class UnknownRepository extends UsageError {}

const CLUSTER_TROUBLE =
  /cluster unreachable|cluster reachability|query: failed|is forbidden|Unauthorized|could not get (?:server|apiVersions)|another operation|connection refused|dial tcp|timeout|the server /i;

/** Where Helm's parsers and its schema check quote a value, which may be a Secret's. */
const QUOTED_VALUES = [
  /(?<=anchor ').*(?=' (?:referenced|value contains itself))/g,
  /(?<=cannot (?:decode|unmarshal) !!\w+ `).*(?=`)/gs,
  /(?<=(?:invalid|unsupported) map key(?: of type)?: |document separator: |node contents:\s).*/gs,
  /(?<=--set[\w-]* data: key (?:map )?").*(?=" has no value)/gs,
  /(?<=failed parsing --set-json data(?: JSON:)? ).*/gs,
  /(?<=- at '[^']*': ').*?(?=' (?:does not match pattern|is not valid))/gs,
];

export function renderError(stderr: string, secrets: (string | undefined)[]): Failure {
  let text = stderr
    .slice(Math.max(0, stderr.search(/^Error: /m)))
    .replace(/^Error: (?:\w+ FAILED: )?/, '')
    .trim();
  for (const secret of [...secrets, ...QUOTED_VALUES]) if (secret) text = text.replaceAll(secret, '(hidden)');
  const message = `Helm cannot render the chart: ${text}`;
  if (/query: failed to query with labels: \w+ is forbidden/.test(text)) {
    return new HistoryForbidden(message, "Grant get and list on Secrets in the release's namespace.");
  }
  if (/current release manifest/.test(text))
    return new HistoryBroken(message, 'The fault is in the stored manifest. See `helm get manifest`.');
  if (CLUSTER_TROUBLE.test(text)) {
    const Kind = /another operation .* is in progress/.test(text) ? HistoryBroken : Failure;
    return new Kind(
      message,
      'Rendering needs what `helm upgrade --install --dry-run=server` needs: make that work first.',
    );
  }
  const remedy = 'Check the chart, its version and its values.';
  if (/has no deployed releases/.test(text)) return new NoDeployedRevision(message, remedy);
  return /repo \S+ not found/.test(text) ? new UnknownRepository(message, remedy) : new UsageError(message, remedy);
}
