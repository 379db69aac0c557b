import { delimiter } from 'node:path';
import { HelmArguments } from '../helm/arguments.js';
import { type Caller, callerMajor } from '../helm/caller.js';
import { decideIntent, type ExplicitArguments } from '../helm/intent.js';
import { addressOf, type ConnectionFlags, resolveConnection } from '../kube/connection.js';
import { loadKubeconfig } from '../kube/kubeconfig.js';
import { decode } from '../manifests/decode.js';
import { readObjects } from '../manifests/objects.js';
import { UsageError } from '../model/errors.js';
import type { Plan } from '../model/report.js';
import { readBounded } from '../system/files.js';
import { type AdoptFlags, adopt, planOf } from './adopt.js';
import { applierFor } from './apply-method.js';
import { guardRender } from './guard-render.js';
import { type Outcome, openSession, type Surroundings, type Tuning } from './session.js';

export type PostRenderFlags = ExplicitArguments & AdoptFlags & Tuning;

/** Adopts what is on stdin. `manifests` is what Helm should go on with, unless the outcome is a failure. */
export async function postRender(
  caller: Caller | undefined,
  flags: PostRenderFlags,
  around: Surroundings,
): Promise<Outcome<Plan> & { manifests?: Buffer | string }> {
  const intent = decideIntent(caller, flags, process.env, kubeconfigDefaults);
  const readInput = () => around.interrupt.race(readBounded(process.stdin, 'stdin'));
  if (intent.mode === 'offline') {
    const release = { name: intent.release, namespace: intent.connection.namespace ?? '' };
    return { report: planOf({ release, cluster: null }, [], true), manifests: await readInput() };
  }

  const session = openSession(intent.release, intent.connection, flags, around);
  const input = await readInput();
  const text = decode(input, 'stdin');
  // Otherwise a script or an SDK stands between, whose output nobody has parsed, and whose empty output is a failure.
  const fromHelm = caller?.pid === process.ppid;
  const objects = readObjects({ file: 'stdin', text }, { trusted: fromHelm });
  if (objects.length === 0 && !fromHelm)
    throw new UsageError('the input is empty: stdin holds no objects', 'Check the command that feeds it.');

  const applier = applierFor(session, caller?.args ?? new HelmArguments([], []), callerMajor(caller));
  const options = { ...flags, dryRun: intent.mode === 'dry-run', applier };
  const { steps, ...outcome } = await adopt(session, { objects, words: ['CHART'] }, options);
  if (outcome.failure) return outcome;

  const guarded = await guardRender(session, text, objects, steps, options);
  const unowned = options.dryRun && steps.some(({ state }) => state === 'adoptable');
  const advice =
    "A dry run stamps nothing, so Helm's own ownership check may fail. `kubectl adopt upgrade --dry-run` gets past it.";
  return { ...outcome, manifests: guarded === text ? input : guarded, advice: unowned ? advice : undefined };
}

function kubeconfigDefaults(flags: ConnectionFlags): ConnectionFlags {
  const connection = resolveConnection(flags, process.env);
  return {
    kubeconfig: loadKubeconfig(flags.kubeconfig, process.env).files.join(delimiter),
    context: connection.context ?? undefined,
    namespace: connection.namespace,
    server: addressOf(connection),
  };
}
