import { Planner } from '../../adoption/planner.js';
import type { PlannerOptions } from '../../adoption/planning.js';
import { helmApplyMode } from '../../cluster/apply-mode.js';
import type { TargetRelease } from '../../cluster/cluster.js';
import type { Source } from '../../cluster/source.js';
import type { HelmArguments } from '../../helm/arguments.js';
import { UsageError } from '../../model/errors.js';
import type { AdoptionOptions, WriteOptions } from '../../model/options.js';
import { type AdoptionOutcome, outcomeOf } from '../../report/outcome.js';

/** The bare command. `helmFlags` say how the Helm that follows will apply. */
export async function apply(
  target: TargetRelease,
  source: Source,
  helmFlags: HelmArguments,
  { dryRun = false, ...options }: AdoptionOptions & WriteOptions & Pick<PlannerOptions, 'detail'>,
): Promise<AdoptionOutcome> {
  if (options.recreate?.length)
    throw new UsageError('only install and upgrade can recreate a workload', 'Use one of those.');
  const planner = new Planner(target, source, {
    ...options,
    route: 'stamp',
    dryRun,
    mode: helmApplyMode(target, helmFlags),
  });
  return outcomeOf(target, dryRun, await planner.execute(await planner.plan()));
}
