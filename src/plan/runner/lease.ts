import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../../helm/cluster.js';
import { isBusy } from '../../helm/releases/history.js';
import { LEASE_TIMES, leaseAnnotation, leaseOn } from '../../helm/releases/lease.js';
import type { Client } from '../../kube/client.js';
import { readObject, writeObject } from '../../kube/objects.js';
import { type Located, nameOf, type PartialObject } from '../../objects/kubernetes.js';
import { Failure } from '../../util/errors.js';
import type { Action } from '../action.js';
import type { AwaitLease, ConfirmAlone } from '../plan.js';
import { requestFor } from '../send.js';

/** Renews this run's mark on a pending revision, so that other runs can tell it from one that was killed. */
export class Lease {
  private renewedAt = Date.now();
  private renewal: Promise<void> = Promise.resolve();
  private readonly timer = setInterval(() => this.renew(), LEASE_TIMES.renewMs).unref();
  private isLost = false;

  constructor(
    private readonly client: Client,
    private readonly target: Located,
    private live: PartialObject,
    private readonly onRenewal: (live: PartialObject, replaced: string) => void,
  ) {}

  /** A run that has stood still, as on a laptop that slept, must not write on after another has taken over. */
  async confirm(): Promise<void> {
    const isFresh = () => !this.isLost && Date.now() - this.renewedAt < LEASE_TIMES.expiresMs / 2;
    if (!isFresh()) await this.renew();
    if (isFresh()) return;
    throw new Failure(
      `this run could not renew its lease on ${nameOf(this.target)}, so another may have taken over`,
      'When no other run is at work on the release, run the same command again.',
    );
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    await this.renewal;
  }

  private renew(): Promise<void> {
    // A renewal that fails is tried again, and `confirm` stops the run if none gets through.
    this.renewal = this.renewal.then(() => this.send()).catch(() => {});
    return this.renewal;
  }

  private async send(): Promise<void> {
    const { client, target, live: old } = this;
    const mark = leaseOn(old.metadata);
    if (!mark || this.isLost) return;
    const started = Date.now();
    const annotations = { ...old.metadata.annotations, ...leaseAnnotation({ ...mark, renewals: mark.renewals + 1 }) };
    const body = { ...old, metadata: { ...old.metadata, annotations } };
    const action: Action = { type: 'replace', target, precondition: undefined, body };
    // After a lost reply, the record shows whether it is still ours.
    const live = await writeObject(client, target, requestFor(action, undefined)).catch(() =>
      readObject(client, target, 'whole'),
    );
    this.isLost = !live || leaseOn(live.metadata)?.run !== mark.run;
    if (!live || this.isLost || live.metadata.resourceVersion === old.metadata.resourceVersion) return;
    this.onRenewal(live, old.metadata.resourceVersion);
    [this.live, this.renewedAt] = [live, started];
  }
}

/** Clocks differ between machines, so only a record that stays as it is shows that its run has ended. */
export async function awaitLease({ client, context }: Cluster, { objects }: AwaitLease): Promise<void> {
  context.progress('Making sure that the earlier run has ended');
  for (const deadline = Date.now() + LEASE_TIMES.expiresMs; Date.now() < deadline; ) {
    await sleep(LEASE_TIMES.renewMs / 4);
    for (const record of objects) {
      const live = await readObject(client, record, 'metadata');
      if (live?.metadata.resourceVersion !== record.live.metadata.resourceVersion)
        throw anotherRun('. Nothing was changed');
    }
  }
}

export async function confirmAlone({ storage, namespace }: Cluster, { release }: ConfirmAlone): Promise<void> {
  const history = await storage.read({ ...release, namespace });
  if (history && isBusy(history)) throw anotherRun();
}

function anotherRun(effect = ''): Failure {
  return new Failure(
    `another run is at work on this release${effect}`,
    'When it has ended, run the same command again.',
  );
}
