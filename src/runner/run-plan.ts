import type { Cluster } from '../cluster/cluster.js';
import { asFailure } from '../model/errors.js';
import { actionsOf, type HelmRun, type Operation, type Plan } from '../plan/plan.js';
import { putBack, restoreGuards } from './after-failure.js';
import { applyCustomResources, readBack } from './after-helm.js';
import { awaitLock } from './await-lock.js';
import { saveBackup } from './backup.js';
import { confirmEditedHistory, confirmNotDeletable, keepListed } from './history.js';
import { type Execution, type Replan, Writer } from './writer.js';

/** What the caller lends to a run of its plan. */
export interface RunHooks {
  replan?: Replan | undefined;
  /** Lets Helm apply the release, and resolves to whether it succeeded. */
  runHelm?: ((execution: Execution) => Promise<boolean>) | undefined;
}

/** The one runner. The first failure ends the plan, and the result says how far it got. */
export async function runPlan(cluster: Cluster, plan: Plan, hooks: RunHooks = {}): Promise<Execution> {
  await cluster.context.prepareFor?.({ writes: actionsOf(plan).length });
  const writer = new Writer(cluster);
  const { execution } = writer;

  const runAll = async (operations: Plan): Promise<void> => {
    for (const operation of operations) {
      if (operation.type !== 'helm') await runOperation(writer, operation, hooks.replan);
      else if (!(await hooks.runHelm?.(execution))) return runAll(operation.onFailure);
      execution.finished.push(operation);
    }
  };
  await runAll(plan).catch((error: unknown) => {
    execution.failure = asFailure(error);
  });
  return execution;
}

function runOperation(
  writer: Writer,
  operation: Exclude<Operation, HelmRun>,
  replan: Replan | undefined,
): Promise<void> {
  switch (operation.type) {
    case 'write':
      return writer.write(operation, replan);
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
      return putBack(writer, operation);
    case 'await-lock':
      return awaitLock(writer, operation);
  }
}
