import { historyIfReadable, type TargetRelease } from '../../cluster/cluster.js';
import type { Source } from '../../cluster/source.js';
import type { WriteOptions } from '../../model/options.js';
import type { Step } from '../../plan/plan.js';
import type { Outcome } from '../../report/outcome.js';
import { amend } from './amend.js';
import { type UnguardState, unguardChange } from './plan.js';

export function unguard(
  target: TargetRelease,
  source: Source,
  options: WriteOptions,
): Promise<Outcome<Step<UnguardState>>> {
  return amend<UnguardState>(target, source, options, {
    command: 'unguard',
    done: 'unguarded',
    event: ['Unguarded', 'Guard removed for'],
    change: async (object, attribution) => {
      // In a stored or piped manifest, a `keep` may well be the one that we put there.
      const chartKeeps = source.origin === 'chart' && object.rendered.keep;
      const history = (await historyIfReadable(target)) ?? undefined;
      return unguardChange(object, object.live.metadata, { release: target.release, attribution, history, chartKeeps });
    },
  });
}
