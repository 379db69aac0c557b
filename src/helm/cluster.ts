import { hasCode } from '../kube/api-error.js';
import type { ApiServer } from '../kube/api-server.js';
import { Client } from '../kube/client.js';
import { addressOf, type ConnectionFlags, resolveConnection } from '../kube/connection.js';
import { Discovery } from '../kube/discovery.js';
import { OpenApi } from '../kube/openapi.js';
import { whoAmI } from '../kube/reviews.js';
import { checkNamespace, checkReleaseName, describeRelease } from '../objects/marks.js';
import type { Release } from '../objects/refs.js';
import { once } from '../system/async.js';
import type { RunContext } from '../system/context.js';
import { UsageError } from '../util/errors.js';
import { learnSecrets } from './learn-secrets.js';
import { Helm } from './program.js';
import { type History, installed, type Records, StorageUnsupported } from './releases/history.js';
import { ReleaseStorage } from './releases/storage.js';

export const DEFAULT_CONCURRENCY = 16;
export const DEFAULT_TIMEOUT_MS = 30_000;

export interface ConnectionOptions extends ConnectionFlags {
  concurrency?: number | undefined;
  /** Milliseconds; 0 waits for ever. */
  'request-timeout'?: number | undefined;
}

/** One cluster, with the Helm that is aimed at it. It knows no release. */
export interface Cluster extends ApiServer {
  /** As they were given. */
  options: ConnectionOptions;
  storage: ReleaseStorage;
  helm: Helm;
}

/** Sends no request yet. */
export function connect(options: ConnectionOptions, context: RunContext): Cluster {
  const connection = resolveConnection(options, context.env);
  const namespace = checkNamespace(connection.namespace);
  const { concurrency = DEFAULT_CONCURRENCY, 'request-timeout': timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const client = new Client(connection, { concurrency, timeoutMs }, context);
  return {
    ref: { server: addressOf(connection), context: connection.context },
    namespace,
    options,
    context,
    client,
    discovery: new Discovery(client),
    openApi: new OpenApi(client),
    storage: new ReleaseStorage(client, context.env.HELM_DRIVER),
    // Pinned, so that a `kubectl config use-context` in another window cannot part Helm from us.
    helm: new Helm(context, { ...options, context: connection.context ?? undefined, namespace }),
    identity: once(() => whoAmI(client)),
  };
}

/** The release that a run is about. */
export interface TargetRelease {
  cluster: Cluster;
  release: Release;
  /** Read when first needed: finding it makes the server scan every Secret of the namespace. */
  history(): Promise<History | undefined>;
  /** The same read, with an uninstalled history and our own records too. */
  records(): Promise<Records>;
  /** Makes the next call of `history` read it again. */
  forgetHistory(): void;
}

export function targetRelease(
  cluster: Cluster,
  name: string,
  read = (release: Release) => cluster.storage.records(release),
): TargetRelease {
  const release = { name: checkReleaseName(name), namespace: cluster.namespace };
  let stored: Promise<Records> | undefined;
  const records = () => {
    stored ??= read(release).then((found) => {
      // A Secret that the chart drops is never read, and its values may still stand elsewhere.
      learnSecrets(cluster, () => found.history?.latest.secrets ?? []);
      return found;
    });
    return stored;
  };
  return {
    cluster,
    release,
    records,
    history: async () => installed((await records()).history),
    forgetHistory: () => {
      stored = undefined;
    },
  };
}

export function noSuchRelease({ cluster, release }: TargetRelease, remedy: string): UsageError {
  return new UsageError(`${describeRelease(release)} does not exist on ${cluster.ref.server}`, remedy);
}

/** The same release for a run that is to see this history, whatever is stored. */
export function withHistory(target: TargetRelease, history: History | undefined): TargetRelease {
  const records = { history, asFound: history?.asFound, journal: undefined };
  return { ...target, records: async () => records, history: async () => installed(history), forgetHistory: () => {} };
}

/** Null when we may not read it, or it is not in the cluster. */
export function historyIfReadable(target: TargetRelease): Promise<History | undefined | null> {
  return target.history().catch(unlessUnreadable);
}

export function recordsIfReadable(target: TargetRelease): Promise<Records | null> {
  return target.records().catch(unlessUnreadable);
}

function unlessUnreadable(error: unknown): null {
  if (error instanceof StorageUnsupported || hasCode(error, 403)) return null;
  throw error;
}
