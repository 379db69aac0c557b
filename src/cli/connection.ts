import { parseHelmArguments } from '../helm/arguments.js';
import { processInspector } from '../helm/caller.js';
import { type Cluster, type ConnectionOptions, connect } from '../helm/cluster.js';
import { HELM_CONNECTION_VARIABLES, helmConnection, mergeConnections } from '../helm/connection.js';
import { type ConnectionFlags, resolveConnection } from '../kube/connection.js';
import { UsageError } from '../util/errors.js';
import { warning } from '../util/findings.js';
import { processContext } from './context.js';

function isUnderHelm(): boolean {
  return Boolean(process.env.HELM_PLUGIN_DIR || process.env.HELM_PLUGIN_NAME);
}

/**
 * The cluster that a command line names. Helm hands its own connection flags to a plugin in variables; under kubectl,
 * kubectl's rules hold. A command that takes Helm's arguments passes what those say as `helms`.
 */
export async function openCluster(flags: ConnectionOptions, helms?: ConnectionFlags): Promise<Cluster> {
  const context = processContext();
  const heedsHelm = helms !== undefined || isUnderHelm();
  const names = heedsHelm ? [] : HELM_CONNECTION_VARIABLES.filter((variable) => process.env[variable]);
  if (names.length > 0)
    context.warn(
      warning('assumed', `${names.join(', ')}: ignored here, as by kubectl, but your next helm command will heed it`, {
        names,
      }),
    );
  const fallback = helms ?? (heedsHelm ? helmConnection(process.env) : {});
  if (isUnderHelm() && flags.context && !flags.namespace && (await isHelmsDefault(fallback, flags.context)))
    fallback.namespace = undefined;
  const { concurrency, 'request-timeout': timeout } = flags;
  return connect({ ...mergeConnections(flags, fallback), concurrency, 'request-timeout': timeout }, context);
}

/** Helm always sets HELM_NAMESPACE for a plugin. Unless the user chose it, it is that of Helm's context, not of ours. */
async function isHelmsDefault(helms: ConnectionFlags, context: string): Promise<boolean> {
  const namespaceOf = (flags: ConnectionFlags) => {
    try {
      return resolveConnection({ ...flags, namespace: undefined }, process.env).namespace;
    } catch {
      return 'default';
    }
  };
  if (helms.namespace !== namespaceOf(helms) || helms.namespace === namespaceOf({ ...helms, context })) return false;
  const parent = (await processInspector())(process.ppid);
  if (parent)
    return (
      parseHelmArguments(parent.argv.slice(1)).value('namespace') === undefined &&
      !parent.env?.includes('HELM_NAMESPACE')
    );
  throw new UsageError(
    'cannot tell which namespace goes with --context here',
    "Use Helm's own --kube-context instead.",
  );
}
