import type { Cluster } from '../../helm/cluster.js';
import { leaseOn } from '../../helm/releases/lease.js';
import { ApiError, exceedsQuota, hasCode, isNotFound } from '../../kube/api-error.js';
import { emitEvents } from '../../kube/events.js';
import { readObject, writeObject } from '../../kube/objects.js';
import { keyOf, nameOf, type PartialObject, refOf } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { mapLimited, pollUntil } from '../../system/async.js';
import { Failure } from '../../util/errors.js';
import { type Action, deviations, isApplied, type Precondition, touchesContent } from '../action.js';
import { type Operation, type WriteStage, writeStage } from '../plan.js';
import { depthOf, requestFor } from '../send.js';
import { Lease } from './lease.js';

/** What to do instead of an action whose object changed after we read it. `live` is undefined when it is gone. */
export type Replan = (action: Action, live: PartialObject | undefined, stage: WriteStage) => Promise<Action[]>;

export interface Written {
  stage: WriteStage;
  action: Action;
  /** The object afterwards: whole if the action had more than metadata. Undefined after a delete. */
  live: PartialObject | undefined;
}

/** What happened in the cluster, also after a failure. */
export interface Execution {
  written: Written[];
  /** Their replies were lost, and we could not learn whether they went in. */
  uncertain: Set<Action>;
  /** Actions of optional stages that failed. */
  abandoned: Action[];
  /** The operations that ran to their end. */
  finished: Operation[];
  /** The objects that an operation other than a plain write changed, or waited for in vain, with the changed fields. */
  affected: { by: Operation['type']; object: ObjectRef; fields: string[]; note?: string }[];
  failure?: Failure | undefined;
}

/** For each object that a run wrote: the versions that its own writes replaced, and the object now. */
export type OwnWrites = Map<string, { replaced: Set<string | undefined>; live: PartialObject }>;

export function includesLease(written: OwnWrites): boolean {
  return [...written.values()].some(({ live }) => leaseOn(live.metadata));
}

const MAX_RACES = 8;
const GONE_LIMIT_MS = 60_000;
const QUOTA_LIMIT_MS = 30_000;

export const stopAtRace: Replan = async ({ target }) => {
  throw new Failure(`${nameOf(target)} changed while this run was writing`, 'Run the same command again.');
};

/** Sends every write of a run, and deals with races and lost replies. */
export class Writer {
  readonly execution: Execution = { written: [], uncertain: new Set(), abandoned: [], finished: [], affected: [] };
  private readonly events: Promise<void>[] = [];
  private lease: Lease | undefined;

  constructor(
    readonly cluster: Cluster,
    private readonly ours: OwnWrites = new Map(),
  ) {}

  /** From here on Helm may take the pending revision over, and our writes no longer depend on it. */
  async handOverLease(): Promise<Lease | undefined> {
    const { lease } = this;
    await lease?.confirm();
    this.lease = undefined;
    return lease;
  }

  get holdsLease(): boolean {
    return this.lease !== undefined;
  }

  /** It has marked a revision as its own, whether or not it renews that mark now. */
  get hasWrittenLease(): boolean {
    return includesLease(this.ours);
  }

  async stopLease(): Promise<void> {
    await this.lease?.stop();
    this.lease = undefined;
  }

  /** Resolves when no Event is still on its way. */
  async settled(): Promise<void> {
    await Promise.all(this.events);
  }

  /** The object as our last write left it, if this run has written it. */
  lastWritten(ref: ObjectRef): PartialObject | undefined {
    return this.ours.get(keyOf(ref))?.live;
  }

  /** The first failure stops new writes. It is thrown once those under way have ended. */
  async write(stage: WriteStage, replan: Replan = stopAtRace): Promise<void> {
    const { client, context } = this.cluster;
    let finished = 0;
    if (stage.lease === 'end') await this.stopLease();
    try {
      await mapLimited(stage.actions, client.concurrency, async (action) => {
        await this.settle(stage, action, replan).catch((error: unknown) => {
          if (!stage.optional) throw error;
          this.execution.abandoned.push(action);
        });
        context.progress(`Writing ${++finished} of ${stage.actions.length}`);
      });
    } finally {
      // Nothing depends on an Event, so the plan goes on meanwhile.
      this.events.push(this.announce(stage));
    }
  }

  /** Writes what `actionsFor` makes of each object's state in the cluster, and asks it again after a race. */
  async converge<T extends ObjectRef>(objects: T[], actionsFor: (object: T) => Promise<Action[]>): Promise<void> {
    const byKey = new Map(objects.map((object) => [keyOf(object), object]));
    const actions = await mapLimited(objects, this.cluster.client.concurrency, actionsFor);
    await this.write(writeStage('converge', actions.flat()), ({ target }) => actionsFor(byKey.get(keyOf(target)) as T));
  }

  private async announce(stage: WriteStage): Promise<void> {
    if (!stage.event) return;
    const subjects = this.execution.written.flatMap(({ action, live, ...written }) =>
      written.stage === stage && live ? [{ ...refOf(action.target), uid: live.metadata.uid }] : [],
    );
    await emitEvents(this.cluster.client, subjects, stage.event.reason, stage.event.message);
  }

  private async settle(stage: WriteStage, first: Action, replan: Replan): Promise<void> {
    const queue = [first];
    let races = 0;
    for (let action = queue.shift(); action; action = queue.shift()) {
      const race = await this.attempt(stage, action);
      if (!race || stage.skipsChanged) continue;
      if (++races === MAX_RACES || stage.optional)
        throw new Failure(
          `${nameOf(action.target)} keeps changing`,
          'Pause whatever writes to it, then run this again.',
        );
      queue.splice(0, queue.length, ...(await replan(action, race.live, stage)));
    }
  }

  /** Undefined once the action is in; otherwise the object as someone else has left it. */
  private async attempt(stage: WriteStage, action: Action): Promise<{ live: PartialObject | undefined } | undefined> {
    const { client } = this.cluster;
    await this.lease?.confirm();
    const own = this.ours.get(keyOf(action.target));
    // The last reply may hold only metadata, and then says nothing of the content.
    const isNeedless = !own || (!touchesContent(action) && isApplied(action, own.live));
    if (action.type === 'patch' && !action.precondition && isNeedless) return undefined;
    const precondition = this.preconditionOf(action);
    let lost = false;
    const onUncertain = () => {
      lost = true;
    };
    const exists = () => readObject(client, action.target, 'metadata');
    let reply: PartialObject | undefined;
    try {
      const send = () => writeObject(client, action.target, { ...requestFor(action, precondition), onUncertain });
      reply = await (action.type === 'create' && action.awaitsQuota ? pastQuota(send, exists) : send());
    } catch (error) {
      const raced = isRace(error, action);
      if (!raced && !lost) throw error;
      if (lost) this.execution.uncertain.add(action);
      reply = await readObject(client, action.target, depthOf(action)).catch((unread: unknown) => {
        throw raced ? unread : error;
      });
      const applied = (lost || action.type === 'delete') && isApplied(action, reply);
      // The server answered and the object does not show the write. After a time-out, it could still be on its way.
      if (applied || (error instanceof ApiError && error.code !== 504)) this.execution.uncertain.delete(action);
      if (!applied && !raced) throw error;
      if (!applied) return { live: reply };
    }
    await this.finish(stage, action, precondition, action.type === 'delete' ? undefined : reply);
    return undefined;
  }

  /** Our own earlier write to an object is no race. */
  private preconditionOf(action: Action): Precondition | undefined {
    if (action.type === 'create') return undefined;
    const own = this.ours.get(keyOf(action.target));
    if (own && action.type === 'patch' && action.followsCreate) return { uid: own.live.metadata.uid };
    const version = action.precondition?.resourceVersion;
    if (!own || (action.precondition && (version === undefined || !own.replaced.has(version))))
      return action.precondition;
    return { uid: own.live.metadata.uid, resourceVersion: own.live.metadata.resourceVersion };
  }

  private async finish(
    stage: WriteStage,
    action: Action,
    sent: Precondition | undefined,
    live: PartialObject | undefined,
  ) {
    this.execution.written.push({ stage, action, live });
    if (action.type === 'delete' && action.awaited) await this.awaitGone(action.target, sent?.uid);
    if (!live) return;
    const remember = (written: PartialObject, version: string | undefined) => {
      const key = keyOf(action.target);
      this.ours.set(key, {
        live: written,
        replaced: (this.ours.get(key)?.replaced ?? new Set<string | undefined>()).add(version),
      });
    };
    remember(live, sent?.resourceVersion);
    if (stage.lease === 'take') this.lease = new Lease(this.cluster.client, action.target, live, remember);
    const fields = deviations(action, live);
    if (fields.length === 0) return;
    throw new Failure(
      `the server did not store ${nameOf(action.target)} as we sent it. It changed: ${fields.join(', ')}`,
      'A mutating webhook or policy does that. Exempt the object from it, then run this again.',
    );
  }

  private async awaitGone(target: Action['target'], uid: string | undefined): Promise<void> {
    const isGone = async () => (await readObject(this.cluster.client, target, 'metadata'))?.metadata.uid !== uid;
    if (await pollUntil(GONE_LIMIT_MS, isGone)) return;
    throw new Failure(
      `${nameOf(target)} is still being deleted`,
      'Check its finalizers, and that the garbage collector runs. Once it is gone, run the same command again.',
    );
  }
}

/** The server counts a new object against a quota before it finds that the name is taken, as by an earlier run. */
async function pastQuota(
  send: () => Promise<PartialObject | undefined>,
  read: () => Promise<PartialObject | undefined>,
): Promise<PartialObject | undefined> {
  const attempt = () =>
    send().catch(async (error: unknown) => {
      if (!exceedsQuota(error)) throw error;
      if (await read()) throw new NameTaken();
      return undefined;
    });
  return (await pollUntil(QUOTA_LIMIT_MS, attempt)) ?? send();
}

class NameTaken extends Error {}

function isRace(error: unknown, action: Action): boolean {
  if (action.type === 'create') return hasCode(error, 409) || error instanceof NameTaken;
  return isNotFound(error) || hasCode(error, 409) || (hasCode(error, 422) && /metadata\.uid/.test(error.detail));
}
