import type { AdoptionOptions } from '../../../adopt/options.js';
import { Overrides } from '../../../adopt/plan/overrides.js';
import type { AdoptionOutcome } from '../../../adopt/plan/step.js';
import { adoptionOf, readAndPlan } from '../../../adopt/run.js';
import { helmApplyMode } from '../../../helm/apply-mode.js';
import type { HelmArguments } from '../../../helm/arguments.js';
import { type ChartRequest, chartRequest, withRevisions } from '../../../helm/charts/chart-request.js';
import { chartSource, type Source } from '../../../helm/charts/chart-source.js';
import { type Cluster, type TargetRelease, targetRelease, withHistory } from '../../../helm/cluster.js';
import { locate } from '../../../helm/observe.js';
import { flag } from '../../../helm/pflag.js';
import { Helm } from '../../../helm/program.js';
import { type Driver, type History, markedName } from '../../../helm/releases/history.js';
import { ReleaseStorage } from '../../../helm/releases/storage.js';
import type { StoredObject } from '../../../helm/stored-objects.js';
import type { Release } from '../../../objects/refs.js';
import { outcomeOf } from '../../../report/outcome.js';
import { dig } from '../../../util/json.js';
import { checkRender, fullnameOverrides, type RenameCheck } from './obstacles.js';

/** The flags with which a refused rename goes through. */
export interface RenameFlags {
  /** Each is `KEY=VALUE`. */
  set: string[];
  /** Those whose selector changes even so. */
  selectors: { object: StoredObject; workload: boolean }[];
}

/** A chart as it renders under a release's new name, before anything is stored under that name. */
export class RenamedChart {
  private constructor(
    readonly target: TargetRelease,
    readonly request: ChartRequest,
    readonly source: Source,
    private readonly history: History,
    private readonly options: AdoptionOptions,
  ) {}

  /** `given` is the `helm upgrade` of the new name. Unless it says otherwise, the stored values carry over. */
  static async render(cluster: Cluster, history: History, to: Release, given: HelmArguments, options: AdoptionOptions) {
    const target = targetRelease(clusterFor(cluster, to.namespace, history.driver), to.name);
    const args = given.isAnyOn('base') ? given : given.add(flag('reset-then-reuse-values'));
    const request = await chartRequest(target.cluster.helm, args);
    return new RenamedChart(target, request, await renderUpgrade(target, history, request), history, options);
  }

  async check(objects: StoredObject[], source = this.source): Promise<RenameCheck> {
    const overrides = new Overrides(this.options);
    const render = await locate(this.target, { ...source, ignores: (object) => overrides.names('skip', object) });
    return checkRender(objects, render, overrides);
  }

  /** Tries the flags on a second render, so that they are offered only where they work. */
  async wayThrough(objects: StoredObject[], from: Release): Promise<RenameFlags | undefined> {
    const obstacles = (check: RenameCheck) =>
      objects.flatMap((object) => {
        const { obstacle } = check(object);
        return obstacle ? [{ object, ...obstacle }] : [];
      });
    let found = obstacles(await this.check(objects));
    const lost = found.flatMap(({ object, code }) => (code === 'not-rendered' ? [object.name] : []));
    const set = fullnameOverrides(this.history.latest, from.name, lost);
    if (set.length > 0) {
      const args = this.request.args.add(...set.map((value) => flag('set', value)));
      // A chart's schema may forbid the value.
      const source = await renderUpgrade(this.target, this.history, { ...this.request, args }).catch(() => this.source);
      found = obstacles(await this.check(objects, source));
    }
    const selectors = found.filter((obstacle) => obstacle.code === 'selector-changes');
    return selectors.length === found.length ? { set, selectors } : undefined;
  }

  /** The checks of `upgrade`. They are made for the release that has the objects now: the name makes no other difference. */
  async plan(detail: boolean): Promise<AdoptionOutcome> {
    const { history, source, request, target } = this;
    const owner = withHistory({ ...target, release: markedName(history) }, history);
    const objects = source.objects.map((object) => ({
      ...object,
      namespace: object.namespace ?? target.release.namespace,
    }));
    const options = {
      ...this.options,
      route: 'deploy',
      keepsSecrets: true,
      dryRun: true,
      detail,
      mode: helmApplyMode(owner, request.args),
    } as const;
    return outcomeOf(target, true, await readAndPlan(adoptionOf(owner, { ...source, objects }, options)));
  }
}

/** Helm's in-memory storage stands in for the history, so that values are merged, and templates see an upgrade, as they will. */
function renderUpgrade(
  { cluster, release }: TargetRelease,
  { latest, deployed = latest }: History,
  request: ChartRequest,
): Promise<Source> {
  const { config, chart } = deployed.body;
  const stored = {
    ...release,
    version: latest.number,
    info: { status: 'deployed' },
    config,
    chart: { values: dig(chart, 'values') },
  };
  return chartSource(cluster, withRevisions(request, [stored]));
}

/** The same connection, with a Helm for the namespace and the storage of the renamed release. Its output is not the report. */
function clusterFor(cluster: Cluster, namespace: string, driver: Driver): Cluster {
  const context = { ...cluster.context, env: { ...cluster.context.env, HELM_DRIVER: driver } };
  const connection = { ...cluster.options, context: cluster.ref.context ?? undefined, namespace };
  const helm = new Helm({ ...context, childOutput: 'pipe' }, connection);
  return { ...cluster, namespace, context, helm, storage: new ReleaseStorage(cluster.client, driver) };
}
