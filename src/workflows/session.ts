import { childConnection, connectionArgs } from '../helm/connection.js';
import type { HelmChild } from '../helm/render.js';
import { readRelease, type StoredRelease } from '../helm/storage.js';
import { Client } from '../kube/client.js';
import { addressOf, type ConnectionFlags, resolveConnection } from '../kube/connection.js';
import { Discovery } from '../kube/discovery.js';
import { whoAmI } from '../kube/reviews.js';
import type { Failure } from '../model/errors.js';
import { refOf } from '../model/kubernetes.js';
import { checkNamespace, checkReleaseName } from '../model/marks.js';
import type { ClusterRef, PlanObject, Release, Report } from '../model/report.js';
import { commandLine } from '../model/text.js';
import { once } from '../system/async.js';
import type { Interrupt } from '../system/interrupt.js';

export const DEFAULT_CONCURRENCY = 16;
export const DEFAULT_TIMEOUT_MS = 30_000;

/** What a workflow needs of the process around it. */
export interface Surroundings {
  interrupt: Interrupt;
  progress(text: string | undefined): void;
  warn(text: string): void;
}

export interface Tuning {
  concurrency?: number | undefined;
  /** Milliseconds; 0 waits for ever. */
  'request-timeout'?: number | undefined;
}

/** One release on one cluster. */
export interface Session extends Surroundings {
  release: Release;
  cluster: ClusterRef;
  client: Client;
  discovery: Discovery;
  helm: HelmChild;
  /** Read when first needed: finding it makes the server scan every Secret of the namespace. */
  stored(): Promise<StoredRelease | undefined>;
  identity(): Promise<string | undefined>;
  /** A command for the user to paste, aimed at this cluster. */
  suggest(...words: string[]): string;
}

export function openSession(name: string, flags: ConnectionFlags, tuning: Tuning, around: Surroundings): Session {
  checkReleaseName(name);
  const connection = resolveConnection(flags, process.env);
  const release = { name, namespace: checkNamespace(connection.namespace) };
  const client = new Client(connection, {
    concurrency: tuning.concurrency ?? DEFAULT_CONCURRENCY,
    timeoutMs: tuning['request-timeout'] ?? DEFAULT_TIMEOUT_MS,
    interrupt: around.interrupt,
  });
  // Pinned, so that a `kubectl config use-context` in another window cannot part Helm from us.
  const pinned = { ...flags, context: connection.context ?? undefined, namespace: release.namespace };
  return {
    ...around,
    release,
    cluster: { server: addressOf(connection), context: connection.context },
    client,
    discovery: new Discovery(client),
    helm: { ...childConnection(pinned, process.env), signal: around.interrupt.stopping },
    stored: once(() => readRelease(client, release)),
    identity: once(() => whoAmI(client)),
    suggest: (...words) => commandLine([...words, ...connectionArgs(flags, words[0] === 'helm' ? 'helm' : 'kubectl')]),
  };
}

/** A report is worth printing even when the run failed: it says what was done. */
export interface Outcome<R extends Report = Report> {
  report: R;
  failure?: Failure | undefined;
  /** For stderr, once the report is out. */
  advice?: string | undefined;
}

export function planObject<S extends string>(object: PlanObject<S>): PlanObject<S> {
  return { ...refOf(object), state: object.state, reason: object.reason, warnings: object.warnings };
}

export function countStates(states: readonly string[], objects: PlanObject<string>[]): Record<string, number> {
  return Object.fromEntries(states.map((state) => [state, objects.filter((object) => object.state === state).length]));
}

export function buildReport<O extends PlanObject<string>>(
  { release, cluster }: Pick<Report, 'release' | 'cluster'>,
  dryRun: boolean,
  summary: Record<string, number>,
  objects: O[],
): Report<O> {
  return { schemaVersion: 1, release, cluster, dryRun, summary, objects };
}
