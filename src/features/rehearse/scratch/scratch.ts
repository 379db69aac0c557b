import { setTimeout as sleep } from 'node:timers/promises';
import { type Cluster, type ConnectionOptions, connect, type TargetRelease } from '../../../helm/cluster.js';
import { hasCode } from '../../../kube/api-error.js';
import { Discovery } from '../../../kube/discovery.js';
import { readObject } from '../../../kube/objects.js';
import {
  holdsOthers,
  isCrd,
  keyOf,
  type LiveObject,
  type Located,
  locatedOf,
  nameOf,
  namespaceRef,
  type Whole,
} from '../../../objects/kubernetes.js';
import type { ObjectRef } from '../../../objects/refs.js';
import { crdSpec } from '../../../objects/typed.js';
import type { Action } from '../../../plan/action.js';
import { type WriteStage, writeStage } from '../../../plan/plan.js';
import { runPlan } from '../../../plan/runner/run-plan.js';
import type { Replan } from '../../../plan/runner/writer.js';
import { findingLog, type RunContext } from '../../../system/context.js';
import { Interrupt } from '../../../system/interrupt.js';
import { scratchFolder } from '../../../system/scratch.js';
import { Failure } from '../../../util/errors.js';
import { copyOf, finishingStages, inWaves } from '../plan/copy.js';
import { playableObject, startsPods } from '../plan/playable.js';
import { playableRecord } from '../plan/records.js';
import { pinnedAddresses, type SourceState } from '../plan/source-state.js';
import { Observer } from './observer.js';

/** How a scratch cluster was left. */
export interface Leftovers {
  /** One that we started, and that is still up. */
  running?: { kubeconfig: string; folder: string; pids: number[] };
  /** What we created and could not remove. */
  objects?: ObjectRef[];
}

const WAIT = { pollMs: 50, limitMs: 60_000 };
/** Each watch holds a request open, for longer than the user's --request-timeout may allow. */
const OBSERVER_TUNING = { concurrency: 1024 };

/** The cluster that a rehearsal is played on. */
export abstract class Scratch {
  /** Whether a kube-controller-manager runs. Known once the copy is made. */
  controllers = false;
  /** The source's objects that have a copy here. */
  readonly copied: Whole[] = [];
  protected readonly addresses: Set<string>;
  private watcher: Observer | undefined;
  private readonly uids = new Map<string, string>();
  private readonly context: RunContext;

  constructor(
    protected readonly source: TargetRelease,
    protected readonly sourceState: SourceState,
  ) {
    this.addresses = pinnedAddresses(sourceState);
    const { context } = source.cluster;
    // A deploy hands signals on to Helm. With an interrupt of its own for that, the rehearsal still learns of them.
    const interrupt = new Interrupt();
    context.interrupt.stopping.addEventListener('abort', () => interrupt.receive('SIGTERM'));
    // Helm would otherwise leave each scratch server's discovery in the user's cache.
    const env = { ...context.env, KUBECACHEDIR: scratchFolder(context) };
    this.context = {
      ...context,
      env,
      interrupt,
      childOutput: 'pipe',
      progress: () => {},
      ...findingLog(() => {}),
      inform: undefined,
      announce: undefined,
    };
  }

  /** Nothing of the source's connection may be in it: no address, credential or identity. */
  protected abstract connection(): ConnectionOptions;

  /** Starts the cluster, or checks that it is fit. */
  abstract start(): Promise<void>;

  /** Makes ready for Helm to write these objects. */
  abstract admit(objects: Located[]): Promise<void>;

  abstract close(keep: boolean): Promise<Leftovers>;

  /** Called once the Namespaces and CRDs are in place. Resolves to whether controllers run. */
  protected abstract findControllers(): Promise<boolean>;

  /** Whether a copy may take the place of an object that the cluster has of its own accord. */
  protected abstract mayOverwrite(object: Located): boolean;

  /** Each has its own discovery, since the steps add and remove CRDs. */
  open(changes: Partial<RunContext> = {}, tuning: ConnectionOptions = this.source.cluster.options): Cluster {
    const { concurrency, 'request-timeout': timeout } = tuning;
    const options = {
      ...this.connection(),
      namespace: this.source.release.namespace,
      concurrency,
      'request-timeout': timeout,
    };
    return connect(options, { ...this.context, ...changes });
  }

  /** No signal stops it, since the clean-up needs it too. */
  get observer(): Observer {
    this.watcher ??= new Observer(
      this.open({ interrupt: new Interrupt(), debug: undefined }, OBSERVER_TUNING),
      startsPods(this.sourceState.limits),
    );
    return this.watcher;
  }

  async copy(): Promise<void> {
    const { originals, supporting, rendered, stored, histories, limits } = this.sourceState;
    const needed = supporting.filter((object) => !this.hasOwn(object));
    const home = namespaceRef(this.source.release.namespace);
    const named = [...rendered, ...stored, ...originals, ...needed];
    this.observer.track(this.hasOwn(home) ? named : [...named, home]);

    const holders = [...originals, ...needed].filter(holdsOthers);
    await this.create(holders);
    await Promise.all(holders.filter(isCrd).map((crd) => this.untilServed(crd)));
    await this.admit(named);
    const controllers = this.findControllers();
    // It is awaited below, and may fail while we copy.
    controllers.catch(() => {});
    for (const wave of inWaves(originals.filter((object) => !holdsOthers(object)))) await this.create(wave);
    // The chart is rendered with the source's, so nothing depends on the copy of what it looks up.
    await this.create(
      needed.filter((object) => !holdsOthers(object)),
      true,
    );
    await this.execute(finishingStages(this.copied, this.uids));

    const records = histories.flatMap(({ revisions }) => revisions);
    const actions = records.map((revision) => this.creation(revision.record, playableRecord(revision, limits)));
    await this.execute([writeStage('history', actions)]);
    this.controllers = await controllers;
  }

  /** It had this Namespace, CRD or the like before we came, and that one is used as it is. */
  protected hasOwn(_object: ObjectRef): boolean {
    return false;
  }

  /** The first thing that controllers do is to give each namespace this account. */
  protected async hasDefaultAccount(): Promise<boolean> {
    const resource = { apiVersion: 'v1', plural: 'serviceaccounts', namespaced: true };
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', namespace: 'kube-public', name: 'default', resource };
    return (await readObject(this.observer.cluster.client, account, 'metadata')) !== undefined;
  }

  protected async execute(stages: WriteStage[], replan?: Replan) {
    const { written, failure } = await runPlan(this.open(), stages, { replan });
    if (!failure) return written;
    throw new Failure(`cannot set up the scratch cluster: ${failure.message}`, failure.remedy, failure);
  }

  protected async until(what: string, holds: () => Promise<unknown>): Promise<void> {
    for (const deadline = Date.now() + WAIT.limitMs; !(await holds()); await sleep(WAIT.pollMs)) {
      this.source.cluster.context.interrupt.stopping.throwIfAborted();
      if (Date.now() > deadline)
        throw new Failure(`gave up waiting for ${what}`, 'Check the scratch cluster, then run this again.');
    }
  }

  private creation(original: Whole, live: LiveObject): Action {
    return {
      type: 'create',
      target: locatedOf(original),
      body: copyOf({ ...original, live }, this.uids, this.addresses),
    };
  }

  private async create(originals: Whole[], optional = false): Promise<void> {
    const actions = originals.map((original) =>
      this.creation(original, playableObject(original, this.sourceState.limits)),
    );
    const stage = writeStage('copy', actions, { optional });
    const written = await this.execute([stage], async (action, live) => {
      const { target } = action;
      if (!live || action.type === 'delete' || action.type === 'patch') return [action];
      if (this.mayOverwrite(target))
        return [{ type: 'patch', target, precondition: { uid: live.metadata.uid }, patch: action.body }];
      this.observer.forget(target);
      throw new Failure(`${nameOf(target)} has just appeared there`, 'Use a cluster that nobody else writes to.');
    });
    const uids = new Map(written.map(({ action, live }) => [keyOf(action.target), live?.metadata.uid]));
    for (const original of originals) {
      const uid = uids.get(keyOf(original));
      if (!uid) continue;
      this.uids.set(original.live.metadata.uid, uid);
      this.copied.push(original);
    }
  }

  private async untilServed({ name, live }: Whole): Promise<void> {
    const { group, names, versions } = crdSpec(live);
    const version = versions?.find(({ served }) => served);
    if (!version) return;
    const type = [`${group}/${version.name}`, String(names?.kind)] as const;
    await this.until(`the CRD ${name}`, () =>
      new Discovery(this.observer.cluster.client).find(...type).catch((error: unknown) => {
        if (!hasCode(error, 404)) throw error;
      }),
    );
  }
}
