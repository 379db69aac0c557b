/** Shows the hooks and rollouts while Helm runs, and says why it failed. It only reads, and nothing here fails a deploy. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { HelmArguments } from '../../helm/arguments.js';
import type { Cluster } from '../../helm/cluster.js';
import { listWarnings } from '../../kube/events.js';
import { listKind } from '../../kube/neighbours.js';
import { readMany } from '../../kube/read-many.js';
import type { LiveObject } from '../../objects/kubernetes.js';
import { nameOf } from '../../objects/kubernetes.js';
import { statusOf, workloadSpec } from '../../objects/typed.js';
import { belongsTo, hasCondition, hasEnded } from '../../objects/workloads/pods.js';
import { isObserved, rolloutProblem } from '../../objects/workloads/rollout.js';
import { troublesOf } from '../../objects/workloads/trouble.js';
import { isRollingWorkload, runsOnce } from '../../objects/workloads/workloads.js';
import { memoized } from '../../system/async.js';
import type { RolloutLine } from '../../system/context.js';
import type { Finished } from '../../system/process.js';
import { truncate } from '../../util/text.js';
import { actionOf } from '../changes.js';
import type { AdoptionStep } from '../plan/step.js';
import { isRunningHook, isWritten } from '../plan/step.js';

/** Helm's end, with what the cluster showed of the cause where it failed. */
export type WatchedHelm = Finished & { causes: string[] };

const LONGEST_CAUSE = 300;
const POLL_MS = 1000;
const LOOKS_PER_EVENTS = 3;
/** The last look must not hold up a rollback. */
const LAST_LOOK_MS = 5000;

export async function watchHelm(
  cluster: Cluster,
  steps: AdoptionStep[],
  args: HelmArguments,
  run: () => Promise<Finished>,
): Promise<WatchedHelm> {
  const runners = args.dryRun ? [] : steps.filter(isRunner);
  // Helm's --wait is also for a workload that it leaves as it is.
  const waits = args.withRole('waits', 'atomic').some(({ name }) => name !== 'timeout');
  const rollouts = new Rollouts(cluster);
  const ended = new AbortController();
  const watched = runners.filter((step) => waits || actionOf(step) !== 'none');
  const looking = (async () => {
    while (watched.length > 0) {
      await sleep(POLL_MS, undefined, { signal: ended.signal });
      await rollouts.look(watched);
    }
  })().catch(() => {});
  const helm = await run().finally(() => ended.abort());
  if ((helm.code !== 0 || rollouts.hasShown) && !cluster.context.interrupt.stopping.aborted)
    await Promise.race([
      looking.then(() => rollouts.look(watched, true)).catch(() => {}),
      sleep(LAST_LOOK_MS, undefined, { ref: false }),
    ]);
  rollouts.end();
  return { ...helm, causes: helm.code === 0 ? [] : rollouts.causes() };
}

function isRunner(step: AdoptionStep): boolean {
  const isWatchable = step.served && !step.rendered.generated && (isRollingWorkload(step) || runsOnce(step));
  return isWatchable && (isWritten(step) || isRunningHook(step));
}

class Rollouts {
  private readonly lines = new Map<string, RolloutLine>();
  /** Helm may delete a failed hook, or roll a workload back, before it ends. So what was seen is kept. */
  private readonly troubles = new Map<string, { generation: number | undefined; texts: string[] }>();
  private isOver = false;
  private looks = 0;
  /** The server reads every Event of the namespace for this, so not each look asks. */
  private readonly warningsIn = memoized(
    (namespace) => listWarnings(this.cluster.client, namespace),
    (namespace) => `${namespace} ${Math.floor(this.looks / LOOKS_PER_EVENTS)}`,
  );

  constructor(private readonly cluster: Cluster) {}

  get hasShown(): boolean {
    return this.lines.size > 0;
  }

  causes(): string[] {
    return [...this.troubles].flatMap(([name, { texts }]) => texts.map((text) => `${name}: ${text}`));
  }

  end(): void {
    this.isOver = true;
    this.cluster.context.progress(undefined);
  }

  async look(steps: AdoptionStep[], isLast = false): Promise<void> {
    this.looks += isLast ? LOOKS_PER_EVENTS : 1;
    const found = await readMany(this.cluster.client, steps, 'whole').catch(() => undefined);
    const lines = found ? await Promise.all(steps.map((step) => this.lineOf(step, found.get(step)))) : [];
    const changed = lines.flatMap((line) => (line && line.text !== this.lines.get(line.name)?.text ? line : []));
    for (const line of changed) this.lines.set(line.name, line);
    const open = [...this.lines.values()].filter(({ isDone }) => !isDone);
    if (!this.isOver) this.cluster.context.rollouts?.(changed, open);
  }

  private async lineOf(step: AdoptionStep, live: LiveObject | undefined): Promise<RolloutLine | undefined> {
    const name = isRunningHook(step) ? `hook ${nameOf(step)}` : nameOf(step);
    const [known, was] = [this.lines.get(name), step.live?.metadata];
    if (!live) return known && !known.isDone ? { name, text: 'has ended, and is deleted', isDone: true } : undefined;
    const { uid, generation } = live.metadata;
    // An earlier run of the hook is still there, or the controller has yet to say what it makes of the change.
    if (isRunningHook(step) ? uid === was?.uid : isRollingWorkload(step) && !isObserved(live)) return undefined;
    const problem = runsOnce(step) ? runState(live) : rolloutProblem(step, live);
    // A later generation than the chart's is that of a rollback, and says nothing of why the chart failed.
    const isCharts = [undefined, was?.generation, generation].includes(this.troubles.get(name)?.generation);
    if (!problem) {
      if (isCharts) this.troubles.delete(name);
      const isNews = known !== undefined || uid !== was?.uid || generation !== was?.generation;
      return isNews ? { name, text: runsOnce(step) ? 'has succeeded' : 'is rolled out', isDone: true } : undefined;
    }
    const texts = await this.troublesOf(step, live);
    if (texts.length > 0 && isCharts) this.troubles.set(name, { generation, texts });
    return { name, text: [problem, ...texts.slice(0, 1)].join('; '), isDone: runsOnce(step) && hasEnded(live) };
  }

  private async troublesOf(step: AdoptionStep, live: LiveObject): Promise<string[]> {
    const labels = Object.entries(workloadSpec(live).selector?.matchLabels ?? {}).map((pair) => pair.join('='));
    const pods = async () =>
      (await listKind(this.cluster, 'v1', 'Pod', step.namespace, 'whole', labels.join()))
        .map((pod) => pod.live)
        .filter((pod) => belongsTo(pod, step));
    const [own, events] = await Promise.all([
      step.kind === 'Pod' ? [live] : pods().catch(() => []),
      this.warningsIn(step.namespace).catch(() => []),
    ]);
    // A probe's output may hold a password, and half of one would no longer be recognised.
    const { secrecy } = this.cluster.context;
    return troublesOf(live, own, events).map((text) => truncate(secrecy.hideInMessage(text).trim(), LONGEST_CAUSE));
  }
}

/** Undefined once a Job or a pod has succeeded. */
function runState(live: LiveObject): string | undefined {
  if (hasCondition(live, 'Failed') || statusOf(live).phase === 'Failed') return 'has failed';
  return hasEnded(live) ? undefined : 'is running';
}
