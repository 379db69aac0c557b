import type { AdoptionOptions } from '../../../adopt/options.js';
import { Overrides } from '../../../adopt/plan/overrides.js';
import type { Planned } from '../../../adopt/plan/step.js';
import { adoptionOf, readAndPlan } from '../../../adopt/run.js';
import { helmApplyMode } from '../../../helm/apply-mode.js';
import type { HelmArguments } from '../../../helm/arguments.js';
import type { Source } from '../../../helm/charts/chart-source.js';
import { connect, type TargetRelease, targetRelease } from '../../../helm/cluster.js';
import { withLookupProxy } from './lookup-proxy.js';

/**
 * The deploy's checks at the source, as far as reads can make them. Some refusals come from objects that are not
 * copied, such as a Service of another team or the contents of a dropped Namespace, and the copy would pass those.
 */
export async function planAtSource(
  { cluster, release }: TargetRelease,
  source: Source,
  args: HelmArguments,
  options: AdoptionOptions,
): Promise<Planned> {
  const { result, failure } = await withLookupProxy(cluster.client, undefined, async (inlineKubeconfig) => {
    // The source's own client keeps the time limit and the debug log.
    const reading = connect(
      { inlineKubeconfig, namespace: release.namespace, 'request-timeout': 0 },
      { ...cluster.context, debug: undefined },
    );
    const target = targetRelease(
      { ...reading, ref: cluster.ref, options: cluster.options, helm: cluster.helm },
      release.name,
    );
    const settings = {
      route: 'preview',
      dryRun: true,
      preflight: false,
      mode: helmApplyMode(target, args),
    } as const;
    // Planning a replacement takes dry runs, so what --recreate names is judged on the scratch cluster alone.
    const adoption = adoptionOf(target, source, { ...options, recreate: undefined, ...settings });
    return readAndPlan(adoption).then(
      (plan) => ({ plan }),
      (error: unknown) => ({ error }),
    );
  });
  if ('error' in result) throw failure ?? result.error;
  const overrides = new Overrides(options);
  overrides.checkNames(result.plan.steps);
  overrides.checkAllowed([...result.plan.steps, ...result.plan.dropped]);
  return { ...result.plan, steps: result.plan.steps.filter((step) => !overrides.names('recreate', step)) };
}
