import type { HelmArguments } from '../../helm/arguments.js';
import { chartRequest } from '../../helm/charts/chart-request.js';
import { renderAs } from '../../helm/charts/chart-source.js';
import { type Cluster, historyIfReadable, type TargetRelease } from '../../helm/cluster.js';
import { flagsWith } from '../../helm/flags.js';
import { type RenderAs, renderDifference, unpairedEvents } from '../../objects/compare/first-deploy.js';
import { rewrite } from '../../plan/history.js';
import { writeStage } from '../../plan/plan.js';
import { runPlan } from '../../plan/runner/run-plan.js';
import { Failure } from '../../util/errors.js';

/**
 * A Helm that ends between its post-renderer and its own revision leaves ours alone in the history. The next one then
 * upgrades, so that not even a plain atomic run can delete an object. That must not cost the chart its install.
 */
export async function insistOnInstall(target: TargetRelease, args: HelmArguments): Promise<void> {
  const { cluster } = target;
  const latest = (await historyIfReadable(target))?.latest;
  if (latest?.status !== 'superseded' || !latest.isOnlyAsFound || !(await mayDiffer(cluster, args))) return;
  const stage = writeStage('history', [rewrite(latest, { info: { status: 'uninstalled' } })]);
  const { failure } = await runPlan(cluster, [stage]);
  throw (
    failure ??
    new Failure(
      "an earlier install ended before it had stored its revision, so Helm is now upgrading, and would leave out the chart's install",
      'Run the same command again. Helm then installs.',
    )
  );
}

async function mayDiffer(cluster: Cluster, args: HelmArguments): Promise<boolean> {
  // A program that embeds Helm does not say where its chart is, and values from a pipe can be read only once.
  const isPiped = [...args.all('values'), ...args.all('set-file')].some((source) =>
    /(?:^|[,=])(?:-$|\/dev\/|\/proc\/)/.test(source),
  );
  if (!args.positionals[2] || isPiped) return true;
  try {
    const request = await chartRequest(cluster.helm, args.omit(...flagsWith('post-renders', 'connects')));
    const render: RenderAs = (revision) => renderAs(cluster, request, revision);
    const [install, runsHooks] = [await render(1), !args.isOn('no-hooks')];
    return (
      (runsHooks && install.some((object) => unpairedEvents(object).length > 0)) ||
      Boolean(await renderDifference(render, install, runsHooks))
    );
  } catch (error) {
    if (error instanceof Failure) return true;
    throw error;
  }
}
