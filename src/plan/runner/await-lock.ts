import { setTimeout as sleep } from 'node:timers/promises';
import type { Existing } from '../../objects/kubernetes.js';
import { mapLimited } from '../../system/async.js';
import { isLocked, resistsDeletion } from '../locks.js';
import type { AwaitLock } from '../plan.js';
import type { Writer } from './writer.js';

/** The server loads changed policies about once a second. */
const ENFORCEMENT = { pollMs: 100, limitMs: 30_000 };

/** The objects for which the server's answer has not changed by the time limit are noted as affected. */
export async function awaitLock({ cluster, execution }: Writer, { objects, enforced }: AwaitLock): Promise<void> {
  cluster.context.progress(`Waiting for the server to ${enforced ? 'enforce' : 'lift'} the lock`);
  const passes = async (object: Existing) =>
    enforced ? resistsDeletion(cluster, object) : !(await isLocked(cluster, object));
  const deadline = Date.now() + ENFORCEMENT.limitMs;
  let pending = objects;
  for (let [first, ...others] = pending; first; [first, ...others] = pending) {
    // One policy holds them all, so the others are worth asking only once the first has passed.
    let passed = await passes(first);
    for (; !passed && Date.now() < deadline; passed = await passes(first)) await sleep(ENFORCEMENT.pollMs);
    const results = await mapLimited(others, cluster.client.concurrency, passes);
    pending = others.filter((_, index) => !results[index]);
    if (passed) continue;
    for (const object of [first, ...pending]) execution.affected.push({ by: 'await-lock', object, fields: [] });
    return;
  }
}
