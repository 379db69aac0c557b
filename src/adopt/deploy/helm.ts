import type { ChildProcess } from 'node:child_process';
import type { HelmArguments } from '../../helm/arguments.js';
import type { ChartRequest } from '../../helm/charts/chart-request.js';
import type { Cluster } from '../../helm/cluster.js';
import { type PausedHelm, startHelm } from '../../helm/relay.js';
import type { RunContext } from '../../system/context.js';
import type { Finished } from '../../system/process.js';
import type { AdoptionStep } from '../plan/step.js';
import type { WatchedHelm } from './progress.js';
import { watchHelm } from './progress.js';

/** The Helm of one deploy. It renders, and waits at its post-renderer until the plan lets it go on. */
export class DeployingHelm {
  /** Set once Helm has been let through, or has ended by itself before its post-renderer. */
  finished: WatchedHelm | undefined;
  private running: { args: HelmArguments; paused: PausedHelm } | undefined;
  private child: ChildProcess | undefined;

  /** `hidesOutput` keeps Helm's own output off stdout. */
  constructor(
    private readonly cluster: Cluster,
    private readonly request: ChartRequest,
    private readonly hidesOutput = false,
  ) {}

  /** The one way in which a deploy starts Helm. One that is running already is not started again. */
  start(args: HelmArguments): PausedHelm {
    const {
      helm,
      context: { interrupt, progress },
    } = this.cluster;
    if (this.running) return this.running.paused;
    progress(undefined);
    const paused = startHelm(helm, args, {
      ...this.request.values,
      // Helm says at once that it installs the release, which must not show if we refuse. Later it may print Secrets.
      inherit: 'stderr',
      // Until we commit, Helm has written nothing, and we put its error in our own words.
      holdsError: () => !interrupt.forward,
      signal: interrupt.stopping,
      killSignal: 'SIGKILL',
      onSpawn: (child) => {
        this.child = child;
      },
    });
    this.running = { args, paused };
    return paused;
  }

  /** A Helm that has started has read its history, and keeps its flags. It is stopped unless both are still right. */
  async stopUnless(args: HelmArguments, historyStays: boolean): Promise<void> {
    if (!historyStays || String(args.toArgv()) !== String(this.running?.args.toArgv())) await this.stop();
  }

  async stop(): Promise<void> {
    await this.running?.paused.end();
    this.running = undefined;
  }

  /** What Helm renders for the real run. Undefined when it ends before that. */
  render(args: HelmArguments): Promise<Buffer | undefined> {
    return this.committed(async () => {
      const { render, resume } = this.start(args);
      if (!(await render)) this.finished = { ...(await resume('')), causes: [] };
      return render;
    });
  }

  /** Lets Helm go on with these manifests, and says whether it succeeded. */
  apply(args: HelmArguments, manifests: string, steps: AdoptionStep[]): Promise<boolean> {
    const { helm, context } = this.cluster;
    context.progress(undefined);
    return this.committed(async () => {
      this.finished = await watchHelm(this.cluster, steps, args, () => this.start(args).resume(manifests));
      const isShown = [context, helm.context].every(({ childOutput }) => childOutput === 'inherit');
      if (isShown && !this.hidesOutput) await showHelm(context, this.finished, args);
      return this.finished.code === 0;
    });
  }

  private committed<T>(work: () => Promise<T>): Promise<T> {
    return this.cluster.context.interrupt.forwarding(() => this.child, work);
  }
}

async function showHelm(
  { writeStdout, secrecy }: RunContext,
  { stdout }: Finished,
  args: HelmArguments,
): Promise<void> {
  const [text, format] = [stdout.toString(), args.value('output')];
  // Most runs print only a status, and need not load a YAML writer.
  const hasParts = format !== undefined || /^[A-Z -]+:$/m.test(text);
  writeStdout?.(
    hasParts
      ? (await import('../../report/helm-output.js')).hideInHelmOutput(text, format, secrecy)
      : secrecy.hideInMessage(text),
  );
}
