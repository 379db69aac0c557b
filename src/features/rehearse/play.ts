import { join } from 'node:path';
import { deploy } from '../../adopt/deploy/deploy.js';
import type { AdoptionOptions } from '../../adopt/options.js';
import type { DeployOutcome } from '../../adopt/outcome.js';
import { Overrides } from '../../adopt/plan/overrides.js';
import { chartCrdOf, refusedAmong, replacementOf } from '../../adopt/plan/step.js';
import { rollBack } from '../../adopt/rollback/rollback.js';
import { adoptionOf, readAndPlan } from '../../adopt/run.js';
import { helmApplyMode } from '../../helm/apply-mode.js';
import { HelmArguments } from '../../helm/arguments.js';
import { type TargetRelease, targetRelease } from '../../helm/cluster.js';
import { flagsWith } from '../../helm/flags.js';
import { type Flag, flag } from '../../helm/pflag.js';
import { currentRevision, markedName } from '../../helm/releases/history.js';
import { formatPath } from '../../objects/compare/path.js';
import { keyOf, type Located, namespaceRef, refOf, type Whole } from '../../objects/kubernetes.js';
import { type Rendered, readObjects } from '../../objects/manifests/objects.js';
import { belongsTo } from '../../objects/workloads/pods.js';
import type { Finished } from '../../system/process.js';
import { scratchFolder } from '../../system/scratch.js';
import { asFailure, Failure } from '../../util/errors.js';
import type { FindingCode } from '../../util/findings.js';
import { asText, dig } from '../../util/json.js';
import {
  type ClusterSnapshot,
  changesIn,
  type DeletionRights,
  effectsOf,
  type PlannedChange,
  surprisesIn,
} from './plan/effects.js';
import { playableDocuments, startsPods } from './plan/playable.js';
import { recordToRenderFrom } from './plan/records.js';
import { servingIn, servingLosses } from './plan/serving.js';
import { makerOf, type SourceState } from './plan/source-state.js';
import type { StepEffect, StepResult, StepToPlay, Surprise } from './plan/steps.js';
import type { Serving } from './schema.js';
import type { Moment } from './scratch/observer.js';
import type { Scratch } from './scratch/scratch.js';
import { writeStaticChart } from './scratch/static-chart.js';
import { afterDeploy, appliedOf, type SourceChart } from './source/chart.js';
import type { SourceReader } from './source/reader.js';

/** How a step's command ended. */
interface Ending {
  result: Exclude<StepResult, 'lost'>;
  deploy?: DeployOutcome;
  /** The Helm that failed. */
  helm?: Finished | undefined;
  failure?: Failure | undefined;
}

export interface PlayedStep extends StepToPlay, Omit<Ending, 'result'> {
  result: StepResult;
  effects: StepEffect[];
  surprises: Surprise[];
  /** What a second deploy changed, which should be nothing. */
  drift: StepEffect[];
  /** Undefined where no pod starts. */
  serving: Serving | undefined;
}

interface Script {
  sourceState: SourceState;
  reader: SourceReader;
  chart: SourceChart;
  adoption: AdoptionOptions;
}

/** No server accepts this key. As a hook it passes our checks, and fails the upgrade when all else is applied. */
const FAILING_HOOK = `apiVersion: v1
kind: ConfigMap
metadata:
  name: kubectl-adopt-rehearsal
  annotations:
    helm.sh/hook: post-upgrade
data:
  this upgrade fails on purpose: ""
`;

function endingOf(outcome: DeployOutcome): Ending {
  const helm = outcome.helm?.code === 0 ? undefined : outcome.helm;
  const result = refusedAmong(outcome).length > 0 ? 'refused' : helm || outcome.failure ? 'failed' : 'passed';
  return { result, deploy: outcome, helm, failure: outcome.failure };
}

/** The steps of a rehearsal, on a scratch cluster that holds the copy. */
export class Play {
  private readonly taken: { step: StepToPlay; ending: Ending; before: Moment; after: Moment }[] = [];
  private readonly staticChart: string;
  private readonly crds: string[];
  private readonly hooks = new Set<string>();
  private documents: string[] = [];

  constructor(
    private readonly source: TargetRelease,
    private readonly scratch: Scratch,
    private readonly script: Script,
  ) {
    this.staticChart = join(scratchFolder(source.cluster.context), 'chart');
    this.crds = playableDocuments(script.sourceState.crds, script.sourceState.limits);
  }

  async run(): Promise<PlayedStep[]> {
    const { observer } = this.scratch;
    await observer.watch();
    const predictions = await this.playAll().catch(async (error: unknown) => {
      await observer.finish().catch(() => {});
      throw error;
    });
    const deletions = await observer.finish();
    const rights = this.deletionRights();
    const schemas = new Map(predictions.map((planned) => [keyOf(planned), planned.schema]));
    return this.taken.map(({ step, ending, before, after }) => {
      const isDuring = (version: bigint) => version > before.version && version <= after.version;
      const deleted = deletions.filter(({ live }) => isDuring(BigInt(live.metadata.resourceVersion)));
      const evidence = { before: before.snapshot, after: after.snapshot, deleted, schemas };
      const effects = ending.result === 'skipped' ? [] : effectsOf(step, evidence, rights);
      const passed = ending.result === 'passed';
      const surprises = step.name === 'adopt' && passed ? surprisesIn(effects, predictions, rights) : [];
      const drift = step.name === 'redeploy' && passed ? changesIn(effects, rights) : [];
      const changes = observer.sliceChanges.filter(({ slice }) =>
        isDuring(BigInt(slice.live.metadata.resourceVersion)),
      );
      const serving =
        this.runsPods && ending.result !== 'skipped'
          ? servingIn(
              { before: before.withServing, after: after.withServing, deleted },
              changes,
              this.toleranceIn(step, before.withServing),
            )
          : undefined;
      const loses = effects.some(({ lost }) => lost) || (serving && servingLosses(serving).length > 0);
      const result = loses ? 'lost' : drift.length > 0 ? 'failed' : ending.result;
      return { ...step, ...ending, result, effects, surprises, drift, serving };
    });
  }

  /** An uninstall is meant to end what the release itself made, and the objects' own fates tell the rest. */
  private toleranceIn({ name }: StepToPlay, before: ClusterSnapshot) {
    const overrides = new Overrides(this.script.adoption);
    const allows = (codes: FindingCode[], objects: Located[]) =>
      codes.some((code) => objects.some((object) => overrides.allows(code, object)));
    const ownersOfPods = (pods: Whole[]) =>
      [...before.values()].filter((object) => pods.some(({ live }) => belongsTo(live, object)));
    return {
      endpoints: (service: Whole) => name === 'uninstall' || allows(['no-endpoints', 'selector-merge'], [service]),
      volume: (claim: Whole, pods: Whole[]) =>
        name === 'uninstall' || allows(['abandons-volume', 'loses-volume', 'cascade'], [claim, ...ownersOfPods(pods)]),
    };
  }

  /** Resolves to what the plan said of the adoption. */
  private async playAll(): Promise<PlannedChange[]> {
    const { release, cluster } = this.source;
    const { objects, history } = this.script.sourceState;
    const formers = this.script.sourceState.formers.filter(({ latest }) => latest.status !== 'uninstalled');
    let now = await this.settle();
    this.writeChart(objects);
    const predictions = await this.predict(now);
    const play = async (step: StepToPlay, work: () => Promise<Ending>) => {
      const before = now;
      let ending: Ending = { result: 'skipped' };
      if (step.name === 'adopt' || this.taken[0]?.ending.result === 'passed') {
        cluster.context.progress(`Rehearsing step ${this.taken.length + 1} of ${5 + formers.length}: ${step.name}`);
        ending = await work().catch((error: unknown) => ({ result: 'failed', failure: asFailure(error) }));
        now = await this.settle();
      }
      this.taken.push({ step, ending, before, after: now });
    };

    // The first revision of a new release is the one "as found", or the adoption itself where that stores none.
    const revision = history?.deployed?.number ?? (history?.latest.number ?? 0) + 1;
    await play({ name: 'adopt', release }, () => this.deploy());
    await play({ name: 'redeploy', release }, () => this.redeploy(now));
    await play({ name: 'failed-upgrade', release }, () => this.failUpgrade());
    await play({ name: 'rollback', release, revision }, () => this.rollBack(revision));
    for (const former of formers) {
      const env = { HELM_NAMESPACE: former.release.namespace, HELM_DRIVER: former.driver };
      await play({ name: 'uninstall-former', release: markedName(former) }, () =>
        this.helm(['uninstall', former.release.name], [], env),
      );
    }
    await play({ name: 'uninstall', release }, () => this.helm(['uninstall', release.name], []));
    return predictions;
  }

  private settle(): Promise<Moment> {
    const { stopping } = this.source.cluster.context.interrupt;
    stopping.throwIfAborted();
    return this.scratch.observer.settle(this.scratch.controllers, stopping);
  }

  private target(): TargetRelease {
    return targetRelease(this.scratch.open(), this.source.release.name);
  }

  private flags(names: string[]): Flag[] {
    return this.script.chart.args.flags.filter(({ name }) => names.includes(name));
  }

  private get runsPods(): boolean {
    return startsPods(this.script.sourceState.limits);
  }

  /** Where no pod runs, a wait for one would only time out. */
  private upgradeArguments(): HelmArguments {
    const flags = this.flags([...flagsWith('method', 'writes'), ...(this.runsPods ? flagsWith('waits') : [])]);
    const operands = ['upgrade', this.source.release.name, this.staticChart];
    return new HelmArguments(operands, [...flags, flag('install'), flag('reset-values'), flag('history-max', '0')]);
  }

  private writeChart(objects: Rendered[]): void {
    this.documents = playableDocuments(objects, this.script.sourceState.limits);
    writeStaticChart(this.staticChart, this.documents, this.crds);
    for (const hook of objects.filter((object) => object.hook)) {
      // A render does not say which kinds have no namespace.
      for (const namespace of ['', hook.namespace ?? this.source.release.namespace])
        this.hooks.add(keyOf({ ...hook, namespace }));
    }
  }

  /** What `diff` says of the copy. It needs dry runs of writes, which the source is not to see. */
  private async predict({ snapshot }: Moment): Promise<PlannedChange[]> {
    const read = (documents: string[]) =>
      readObjects({ file: 'the render', text: documents.join('\n---\n') }, { trusted: true });
    const { history } = this.script.sourceState;
    const installs = !history || history.latest.status === 'uninstalled';
    const source = {
      origin: 'chart' as const,
      objects: read(this.documents),
      crds: async () => read(this.crds),
      installs,
    };
    this.source.cluster.context.progress('Planning');
    const target = this.target();
    const settings = {
      route: 'preview' as const,
      dryRun: true,
      detail: true,
      mode: helmApplyMode(target, this.upgradeArguments()),
    };
    const { steps, dropped } = await readAndPlan(adoptionOf(target, source, { ...this.script.adoption, ...settings }));
    const home = namespaceRef(this.source.release.namespace);
    const createsHome: PlannedChange[] = snapshot.has(keyOf(home)) ? [] : [{ ...home, action: 'create', fields: [] }];
    return [
      ...createsHome,
      ...steps.map((step): PlannedChange => {
        const fields = step.prediction?.effect?.changes.map(({ path }) => formatPath(path)) ?? [];
        const creates = step.state === 'absent' || chartCrdOf(step)?.creates;
        return {
          ...refOf(step),
          action: creates ? 'create' : fields.length > 0 ? 'update' : 'none',
          fields,
          schema: step.prediction?.effect?.write.schema,
        };
      }),
      ...dropped.map(
        (step): PlannedChange => ({ ...refOf(step), action: step.deleted ? 'delete' : 'none', fields: [] }),
      ),
    ];
  }

  private async deploy(args = this.upgradeArguments()): Promise<Ending> {
    return endingOf(await deploy(this.target(), args, this.script.adoption));
  }

  /** The chart is rendered anew, since it may count revisions, draw random values or look up what it has made. */
  private async redeploy({ snapshot }: Moment): Promise<Ending> {
    const { sourceState, reader, chart } = this.script;
    const reached = (await this.target().history())?.latest;
    if (!reached) throw new Failure('Helm has stored no revision of the release');
    const earlier = currentRevision(sourceState.history);
    const record = { ...reached.record, live: recordToRenderFrom(reached, earlier) };
    const overlay = afterDeploy(sourceState.rendered, snapshot, record, sourceState.limits.standIns);
    // With no earlier revision there are no values to reuse, and the record's chart has no defaults.
    const objects = appliedOf(await chart.render(overlay, earlier ? [] : flagsWith('reuses')));
    await this.scratch.admit(await reader.locateRender(objects, sourceState.crds));
    await this.scratch.observer.watch();
    this.writeChart(objects);
    return this.deploy();
  }

  private async failUpgrade(): Promise<Ending> {
    writeStaticChart(this.staticChart, [...this.documents, FAILING_HOOK], this.crds);
    const target = this.target();
    const [before, { major }] = await Promise.all([target.history(), this.source.cluster.helm.version()]);
    // An atomic upgrade waits for pods, and so does its rollback, after each has made its writes. Hooks share the limit.
    const limit = this.runsPods ? [] : [flag('timeout', this.hooks.size > 0 ? '3s' : '500ms')];
    const atomic = flag(major >= 4 ? 'rollback-on-failure' : 'atomic');
    const ending = await this.deploy(
      this.upgradeArguments()
        .omit('no-hooks')
        .add(atomic, ...limit),
    );
    target.forgetHistory();
    const latest = (await target.history())?.latest;
    if (!latest || latest.number !== (before?.latest.number ?? 0) + 2) return ending;
    // Helm words it so when the wait ran out, and as "Rollback ... failed" when a write failed.
    const waitedInVain = !this.runsPods && asText(dig(latest.body, 'info', 'description'))?.startsWith('Release ');
    return latest.status === 'deployed' || waitedInVain ? { result: 'passed' } : ending;
  }

  /** Plain Helm shows that the guard holds without us. Where the adoption has said that it cannot go back, we do. */
  private async rollBack(revision: number): Promise<Ending> {
    const { name } = this.source.release;
    const flags = this.flags(['force-conflicts', 'no-hooks']);
    const { steps = [], dropped = [] } = this.taken[0]?.ending.deploy ?? {};
    if (![...steps, ...dropped].some(({ findings }) => findings.some(({ code }) => code === 'no-rollback')))
      return this.helm(['rollback', name, String(revision)], flags);
    const { allow } = this.script.adoption;
    return endingOf(await rollBack(this.target(), revision, new HelmArguments(['rollback', name], flags), { allow }));
  }

  private async helm(operands: string[], flags: Flag[], env: NodeJS.ProcessEnv = {}): Promise<Ending> {
    const args = new HelmArguments(operands, [
      ...flags,
      ...(this.runsPods ? this.flags(['timeout']) : [flag('timeout', '1m')]),
    ]);
    const { stopping: signal } = this.source.cluster.context.interrupt;
    const helm = await this.scratch.open().helm.runOnCluster(args.toArgv(), { env, signal, killSignal: 'SIGKILL' });
    return helm.code === 0 ? { result: 'passed' } : { result: 'failed', helm };
  }

  private deletionRights(): DeletionRights {
    const { histories } = this.script.sourceState;
    const replaced = this.taken[0]?.ending.deploy?.steps.filter((step) => replacementOf(step));
    return {
      release: this.source.release,
      copied: new Map(this.scratch.copied.map((original) => [keyOf(original), makerOf(original, histories)])),
      tracked: new Set(this.scratch.observer.objects.map(keyOf)),
      hooks: this.hooks,
      recreated: new Set(replaced?.map(keyOf)),
    };
  }
}
