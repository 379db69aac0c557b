import type { HelmArguments } from '../helm/arguments.js';
import { helmVersion, isAtLeast } from '../helm/program.js';
import { runHelmThrough } from '../helm/relay.js';
import { userRenderer } from '../helm/user-renderer.js';
import { withReadableValues } from '../helm/values.js';
import { decode } from '../manifests/decode.js';
import { commentOut } from '../manifests/edit.js';
import { readObjects } from '../manifests/objects.js';
import { asFailure, Failure } from '../model/errors.js';
import { keyOf } from '../model/kubernetes.js';
import type { Plan } from '../model/report.js';
import { type AdoptFlags, type AdoptStep, adopt, planOf } from './adopt.js';
import { applierFor } from './apply-method.js';
import { chartSource } from './chart-source.js';
import { guardRender } from './guard-render.js';
import { isSkipped } from './observe.js';
import { readBack } from './read-back.js';
import type { Outcome, Session } from './session.js';

const FILE = 'the render';

/** `install` and `upgrade`: check and adopt, run Helm with the guard, then read the result back. */
export async function deploy(
  session: Session,
  given: HelmArguments,
  flags: AdoptFlags,
): Promise<Outcome<Plan> & { helmRan: boolean }> {
  const { interrupt } = session;
  const theirs = await userRenderer(given, interrupt.stopping);
  const args = await interrupt.race(withReadableValues(given.omit('post-renderer', 'post-renderer-args')));
  const { dryRun } = args;
  const options = { ...flags, dryRun, applier: applierFor(session, args), syncs: true };

  // Helm installs a chart's crds/ before it calls a post-renderer, so the decision is made on a render of our own.
  const source = await chartSource(session, args, theirs);
  const checked = await adopt(session, source, options);
  if (checked.failure) return { ...checked, helmRan: false };
  let { steps } = checked;

  // Nothing is stamped in a dry run, so Helm's own check has to be told to pass, or be shown nothing to object to.
  const unstamped = dryRun && steps.some(({ state }) => state === 'adoptable');
  const canTake = isAtLeast(await helmVersion(), 3, 17);
  const guard = async (manifests: Buffer) => {
    const text = decode(await theirs(manifests), FILE);
    const objects = readObjects({ file: FILE, text }, { trusted: true });
    // The real render may differ from ours, and the cluster may have changed: everything is decided again.
    const again = await adopt(session, { ...source, objects }, options);
    session.progress(undefined);
    steps = combine(steps, again.steps);
    if (again.failure) throw again.failure;
    if (!unstamped || canTake) return guardRender(session, text, objects, again.steps, options);
    const hidden = again.steps.flatMap(({ state, copies }) => (state === 'adoptable' ? copies : []));
    return commentOut(
      text,
      objects,
      new Set(hidden),
      'To be adopted. Before Helm 3.17 a dry run can show it only as a comment.',
    );
  };

  try {
    session.progress(undefined);
    interrupt.stopping.throwIfAborted();
    const takeOwnership = unstamped && canTake ? [{ name: 'take-ownership', value: undefined }] : [];
    const { code } = await runHelmThrough(args.add(...session.helm.flags, ...takeOwnership), guard, {
      env: session.helm.env,
      stdio: 'inherit',
      onSpawn: (helm) => {
        interrupt.forward = (signal) => helm.kill(signal);
      },
    }).finally(() => {
      interrupt.forward = undefined;
    });
    if (code !== 0) throw helmFailed(code, steps);
    if (!dryRun) steps = await readBack(session, steps, options.applier);
    return { report: planOf(session, steps, dryRun), helmRan: true };
  } catch (error) {
    return { report: planOf(session, steps, dryRun), failure: asFailure(error), helmRan: true };
  }
}

/** The second decision stands, but what the first one adopted is not merely "owned", and Helm 3 shows it no hooks. */
function combine(first: AdoptStep[], second: AdoptStep[]): AdoptStep[] {
  const later = new Map(second.filter((step) => !isSkipped(step)).map((step) => [keyOf(step), step]));
  const merged = first.flatMap((step) => {
    if (isSkipped(step)) return [step];
    const again = later.get(keyOf(step));
    later.delete(keyOf(step));
    if (step.state === 'adopted' && (!again || again.state === 'owned'))
      return [{ ...step, rendered: again?.rendered ?? step.rendered }];
    return again ? [again] : [];
  });
  return [...merged, ...later.values()];
}

function helmFailed(code: number | null, steps: AdoptStep[]): Failure {
  const adopted = steps.some(({ state }) => state === 'adopted');
  return new Failure(
    `Helm failed (${code === null ? 'ended by a signal' : `exit ${code}`})`,
    adopted
      ? 'What was adopted stays adopted. Fix the cause and run this again, or revert with `kubectl adopt undo`.'
      : undefined,
  );
}
