import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../cluster/cluster.js';
import { asFailure } from '../model/errors.js';
import { actionsOf, type HelmRun, type Operation, type Plan } from '../plan/plan.js';
import { restoreGuards } from './after-failure.js';
import { applyCustomResources, readBack } from './after-helm.js';
import { awaitLock } from './await-lock.js';
import { saveBackup } from './backup.js';
import { copyMarks, setClaims } from './claims.js';
import { amendHistory, confirmEditedHistory, confirmNotDeletable, keepListed } from './history.js';
import { carryRevisions, labelPods, rollPods } from './pods.js';
import { putBack, readVersions } from './put-back.js';
import { type Execution, type Replan, Writer } from './writer.js';

/** What the caller lends to a run of its plan. */
export interface RunHooks {
  replan?: Replan | undefined;
  /** Lets Helm apply the release, and resolves to whether it succeeded. */
  runHelm?: ((execution: Execution) => Promise<boolean>) | undefined;
  /** Plans and runs a rollback, whose plan can be made only after the failure. */
  rollBack?: ((revision: number) => Promise<void>) | undefined;
}

/** The one runner. The first failure ends the plan, and the result says how far it got. */
export async function runPlan(cluster: Cluster, plan: Plan, hooks: RunHooks = {}): Promise<Execution> {
  await cluster.context.prepareFor?.({ writes: actionsOf(plan).length });
  const writer = new Writer(cluster);
  const { execution } = writer;

  await runAll(writer, plan, hooks).catch((error: unknown) => {
    execution.failure ??= asFailure(error);
  });
  await writer.settled();
  return execution;
}

async function runAll(writer: Writer, plan: Plan, hooks: RunHooks): Promise<void> {
  for (const operation of plan) {
    if (operation.type !== 'helm') await runOperation(writer, operation, hooks);
    else if (!(await runHelm(writer, operation, hooks))) return recover(writer, operation.onFailure, hooks);
    writer.execution.finished.push(operation);
  }
}

/** Each of these operations does some good by itself, so one that fails does not stop the others. */
async function recover(writer: Writer, plan: Plan, hooks: RunHooks): Promise<void> {
  for (const operation of plan)
    await runAll(writer, [operation], hooks).catch((error: unknown) => {
      writer.execution.failure ??= asFailure(error);
    });
}

async function runHelm(writer: Writer, { meanwhile }: HelmRun, hooks: RunHooks): Promise<boolean> {
  const { execution } = writer;
  let succeeded: boolean | undefined;
  const rolling =
    meanwhile &&
    rollPods(writer, meanwhile, () => succeeded).catch((error: unknown) => {
      execution.failure ??= asFailure(error);
    });
  try {
    succeeded = await hooks.runHelm?.(execution);
  } finally {
    succeeded ??= false;
    await rolling;
  }
  return succeeded && !execution.failure;
}

async function runOperation(writer: Writer, operation: Exclude<Operation, HelmRun>, hooks: RunHooks): Promise<void> {
  switch (operation.type) {
    case 'write':
      return writer.write(operation, hooks.replan);
    case 'pause':
      return sleep(operation.milliseconds);
    case 'label-pods':
      return labelPods(writer, operation);
    case 'carry-revisions':
      return carryRevisions(writer, operation);
    case 'set-claims':
      return setClaims(writer, operation);
    case 'copy-marks':
      return copyMarks(writer, operation);
    case 'read-versions':
      return readVersions(writer, operation);
    case 'roll-back':
      return hooks.rollBack?.(operation.revision);
    case 'amend-history':
      return amendHistory(writer, operation);
    case 'backup':
      return saveBackup(writer, operation);
    case 'confirm-history':
      return confirmEditedHistory(writer, operation);
    case 'confirm-not-deletable':
      return confirmNotDeletable(writer, operation);
    case 'keep-listed':
      return keepListed(writer, operation);
    case 'read-back':
      return readBack(writer, operation);
    case 'apply-custom-resources':
      return applyCustomResources(writer, operation);
    case 'restore-guards':
      return restoreGuards(writer, operation);
    case 'put-back':
      return putBack(writer, operation, (plan) => runAll(writer, plan, {}));
    case 'await-lock':
      return awaitLock(writer, operation);
  }
}
