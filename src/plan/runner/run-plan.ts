import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../../helm/cluster.js';
import { asFailure, Failure } from '../../util/errors.js';
import type { Prune, StorePruned } from '../plan.js';
import {
  type AwaitCrds,
  actionsOf,
  type CarryRevisions,
  type EndSwitches,
  type HelmRun,
  type LabelPods,
  type Meanwhile,
  type MigrateCrds,
  type Operation,
  type Plan,
  type RevertSwap,
  type RollBack,
  type Settle,
} from '../plan.js';
import { restoreGuards } from './after-failure.js';
import { applyCustomResources, readBack } from './after-helm.js';
import { awaitLock } from './await-lock.js';
import { saveBackup } from './backup.js';
import { amendHistory, confirmEditedHistory, confirmNotDeletable, keepListed } from './history.js';
import { awaitLease, confirmAlone } from './lease.js';
import { copyMarks, setManagedFields } from './metadata.js';
import { readVersions } from './versions.js';
import { type Execution, type OwnWrites, type Replan, Writer } from './writer.js';

/** What the caller lends to a run of its plan. */
export interface RunHooks {
  replan?: Replan | undefined;
  /** Lets Helm apply the release, and resolves to whether it succeeded. */
  runHelm?: ((execution: Execution) => Promise<boolean>) | undefined;
  perform?: Perform | undefined;
  /** Carries out an operation while Helm runs. `helm` says whether Helm has succeeded, and is undefined until it ends. */
  performBeside?:
    | ((writer: Writer, operation: Meanwhile, helm: () => boolean | undefined) => Promise<void>)
    | undefined;
  /** What to do when an operation fails, so that no work is left half done. */
  onFailure?: Plan | undefined;
  /** What an earlier part of the same plan wrote. */
  written?: OwnWrites | undefined;
}

/** Carries out the operations that only an adoption has. `run` takes a plan that could be made only now. */
export type Perform = (
  writer: Writer,
  operation:
    | LabelPods
    | CarryRevisions
    | RevertSwap
    | Settle
    | RollBack
    | EndSwitches
    | AwaitCrds
    | MigrateCrds
    | Prune
    | StorePruned,
  run: (plan: Plan) => Promise<void>,
) => Promise<void>;

/** The one runner. The first failure ends the plan, and the result says how far it got. */
export async function runPlan(cluster: Cluster, plan: Plan, hooks: RunHooks = {}): Promise<Execution> {
  await cluster.context.prepareFor?.({ writes: actionsOf(plan).length });
  const writer = new Writer(cluster, hooks.written);
  const { execution } = writer;

  await runAll(writer, plan, hooks).catch(async (error: unknown) => {
    const failure = asFailure(error);
    execution.failure = await runAll(writer, hooks.onFailure ?? [], hooks).then(
      () => failure,
      (second: unknown) =>
        cluster.context.interrupt.stopping.aborted ? failure : leftHalfDone(failure, asFailure(second)),
    );
  });
  await Promise.all([writer.stopLease(), writer.settled()]);
  return execution;
}

function leftHalfDone(first: Failure, second: Failure): Failure {
  const remedy =
    'The release stays pending, so plain Helm cannot start. The same command finishes the work, once the cause is gone.';
  return new Failure(
    `${first.message}\n\nTaking the run back failed too: ${second.message}`,
    [first.remedy, remedy].filter(Boolean).join('\n\n'),
    first,
  );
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
  const lease = await writer.handOverLease();
  let succeeded: boolean | undefined;
  const beside = meanwhile.map((operation) =>
    hooks
      .performBeside?.(writer, operation, () => succeeded)
      .catch((error: unknown) => {
        execution.failure ??= asFailure(error);
      }),
  );
  try {
    succeeded = await hooks.runHelm?.(execution);
  } finally {
    succeeded ??= false;
    await Promise.all([...beside, lease?.stop()]);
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
    case 'carry-revisions':
    case 'revert-swap':
    case 'settle':
    case 'roll-back':
    case 'end-switches':
    case 'await-crds':
    case 'migrate-crds':
    case 'prune':
    case 'store-pruned':
      return hooks.perform?.(writer, operation, (plan) => runAll(writer, plan, { perform: hooks.perform }));
    case 'confirm-alone':
      return confirmAlone(writer.cluster, operation);
    case 'await-lease':
      return awaitLease(writer.cluster, operation);
    case 'set-claims':
      return setManagedFields(writer, operation);
    case 'copy-marks':
      return copyMarks(writer, operation);
    case 'read-versions':
      return readVersions(writer, operation);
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
    case 'await-lock':
      return awaitLock(writer, operation);
  }
}
