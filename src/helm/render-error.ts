import type { ConnectionFlags } from '../kube/connection.js';
import { Failure, UsageError } from '../model/errors.js';
import { commandLine } from '../model/text.js';
import { connectionArgs } from './connection.js';

/** Helm may not list the Secrets or ConfigMaps in which it keeps the release. */
export class HistoryForbidden extends Failure {}

/** The release that was being rendered, for a remedy that works when pasted. */
export interface RenderedRelease {
  release: string;
  connection: ConnectionFlags;
  /** HELM_DRIVER. */
  driver: string | undefined;
}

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

export function renderError(stderr: string, secrets: (string | undefined)[], subject?: RenderedRelease): Failure {
  let text = stderr
    .slice(Math.max(0, stderr.search(/^Error: /m)))
    .replace(/^Error: (?:\w+ FAILED: )?/, '')
    .trim();
  for (const secret of [...secrets, ...QUOTED_VALUES]) if (secret) text = text.replaceAll(secret, '(hidden)');
  const message = `Helm cannot render the chart: ${text}`;
  if (/query: failed to query with labels: \w+ is forbidden/.test(text)) {
    return new HistoryForbidden(message, "Grant get and list on Secrets in the release's namespace.");
  }
  if (subject && /^another operation .* is in progress/.test(text)) return new Failure(message, pendingRemedy(subject));
  if (subject && /current release manifest/.test(text) && /no matches for kind/.test(text))
    return new Failure(message, removedApiRemedy(subject));
  return CLUSTER_TROUBLE.test(text)
    ? new Failure(
        message,
        'Rendering needs what `helm upgrade --install --dry-run=server` needs: make that work first.',
      )
    : new UsageError(message, 'Check the chart, its version and its values.');
}

function aimedAt({ connection }: RenderedRelease, tool: 'kubectl' | 'helm', ...words: string[]): string {
  const namespace = connection.namespace ? ['-n', connection.namespace] : [];
  return commandLine([tool, ...words, ...namespace, ...connectionArgs(connection, tool)]);
}

/** A first install has nothing to roll back to, and an uninstall would delete its objects. This serves every case. */
function pendingRemedy(subject: RenderedRelease): string {
  const selector = `owner=helm,name=${subject.release},status in (pending-install,pending-upgrade,pending-rollback)`;
  const kind = subject.driver?.startsWith('configmap') ? 'configmap' : 'secret';
  return (
    "If no other Helm is at work on this release, one was killed. Delete Helm's record of the unfinished revision,\n" +
    `which leaves every object as it is, and run this again:\n  ${aimedAt(subject, 'kubectl', 'delete', kind, '-l', selector)}`
  );
}

function removedApiRemedy(subject: RenderedRelease): string {
  return (
    "The release's stored manifest, not the chart, has a kind that this cluster no longer serves. If its CRD was\n" +
    'deleted, install that again. If Kubernetes removed the API, update the stored manifest with the Helm plugin\n' +
    `helm/helm-mapkubeapis:\n  ${aimedAt(subject, 'helm', 'mapkubeapis', subject.release)}`
  );
}
