import type { TargetRelease } from '../../cluster/cluster.js';
import type { Source } from '../../cluster/source.js';
import { isPresent, type Observed } from '../../manifests/observed.js';
import { asFailure } from '../../model/errors.js';
import { locatedOf } from '../../model/kubernetes.js';
import { RESOURCE_POLICY, sparedByUpgrade } from '../../model/marks.js';
import type { WriteOptions } from '../../model/options.js';
import type { Action, Step } from '../../plan/plan.js';
import { listingIn } from '../../releases/history.js';
import type { Outcome } from '../../report/outcome.js';
import { executePlan } from '../../runner/writer.js';
import { amend } from './amend.js';
import { type UndoState, undoChange } from './plan.js';

type UndoOutcome = Outcome<Observed & Step<UndoState>>;

export async function undo(target: TargetRelease, source: Source, options: WriteOptions): Promise<UndoOutcome> {
  const outcome = await amend<UndoState>(target, source, options, {
    command: 'undo',
    done: 'restored',
    event: ['AdoptionUndone', 'Released from'],
    change: async (object) =>
      undoChange(object, object.live.metadata, target.release, listingIn(await target.history(), object)),
  });
  return keepNewlyListed(target, outcome).catch((error: unknown) => ({
    ...outcome,
    failure: outcome.failure ?? asFailure(error),
  }));
}

/** An upgrade may list an object meanwhile without writing to it, so no conflict tells us. A drop would then delete it. */
async function keepNewlyListed(target: TargetRelease, outcome: UndoOutcome): Promise<UndoOutcome> {
  const exposed = outcome.steps
    .filter(isPresent)
    .filter(({ state, live }) => state === 'restored' && !sparedByUpgrade(live.metadata));
  if (exposed.length === 0) return outcome;
  target.forgetHistory();
  const history = await target.history();
  const listed = exposed.filter((step) => listingIn(history, step) !== 'unlisted');
  const actions = listed.map(
    (step): Action => ({
      type: 'patch',
      target: locatedOf(step),
      precondition: { uid: step.live.metadata.uid },
      patch: { metadata: { annotations: { [RESOURCE_POLICY]: 'keep' } } },
    }),
  );
  const { failure } = await executePlan(target.cluster, { stages: [{ name: 'keep', actions }] });
  if (failure) throw failure;
  const kept = new Set<Observed>(listed);
  const steps = outcome.steps.map((step) =>
    kept.has(step) ? { ...step, notes: [...step.notes, { code: 'keep-stays' } as const] } : step,
  );
  return { ...outcome, steps };
}
