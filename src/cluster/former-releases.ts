import type { AdoptionStep } from '../adoption/step.js';
import { unlessForbidden } from '../kube/api-error.js';
import { Failure } from '../model/errors.js';
import { finding } from '../model/finding.js';
import type { LiveMetadata } from '../model/kubernetes.js';
import { HOOK, isSameRelease, RELEASE_NAME, RELEASE_NAMESPACE } from '../model/marks.js';
import { namedRelease, type Policy } from '../ownership/classify.js';
import { readRecord } from '../ownership/record.js';
import { revisionsListing } from '../plan/history.js';
import { type History, listingIn } from '../releases/history.js';
import type { ObjectRef, Release } from '../report/schema.js';
import { memoized } from '../system/async.js';
import type { Cluster } from './cluster.js';

const FLUX_NAMESPACE = 'helm.toolkit.fluxcd.io/namespace';

/** What Helm has stored of the other releases that a run meets. */
export class FormerReleases {
  private read = this.reader();

  constructor(
    private readonly cluster: Cluster,
    private readonly policy: Policy,
  ) {}

  private reader() {
    return memoized((key) => this.cluster.storage.read(JSON.parse(key), { foreign: true, uninstalled: true }));
  }

  forget(): void {
    this.read = this.reader();
  }

  /** Flux keeps a release's history beside its HelmRelease, whose namespace its objects have in a label. */
  async historyOf({ name, namespace }: Release, objects: (LiveMetadata | undefined)[]): Promise<History | undefined> {
    const beside = objects.map((metadata) => metadata?.labels?.[FLUX_NAMESPACE] ?? namespace);
    for (const home of new Set([namespace, ...beside])) {
      const history = await this.read(JSON.stringify({ name, namespace: home }));
      if (history && (home === namespace || history.latest.body.namespace === namespace)) return history;
    }
    return undefined;
  }

  /** The release that an adopted object was taken from, if its history still has it and we may read that. */
  async stillListing(ref: ObjectRef, metadata: LiveMetadata): Promise<Release[]> {
    const record = readRecord(ref, metadata);
    if (record instanceof Failure || !record?.from) return [];
    const [name, namespace] = [RELEASE_NAME, RELEASE_NAMESPACE].map((key) => record.annotations[key]?.was);
    if (!name && !namespace) return [];
    const former = { name: name ?? record.release.name, namespace: namespace ?? record.release.namespace };
    if (isSameRelease(former, this.policy.release)) return [];
    const history = await this.historyOf(former, [metadata]).catch(unlessForbidden);
    return history && revisionsListing(history, [ref]).length > 0 ? [former] : [];
  }

  /** Checks a decision that involves another release against that release's history. */
  async check(step: AdoptionStep): Promise<AdoptionStep> {
    const { reason } = step;
    const metadata = step.live?.metadata;
    const marked = step.owners?.release;
    if (!marked && step.state === 'adoptable' && metadata?.annotations?.[HOOK] !== undefined)
      return this.checkHook(step);
    if (!marked || (reason.code !== 'other-owner' && reason.code !== 'taken')) return step;

    const named = step.state === 'adoptable' && namedRelease(marked, this.policy);
    if (!named) {
      if (!marked.name || !marked.namespace) return step;
      const release = { name: marked.name, namespace: marked.namespace };
      // The refusal stands either way, so a record that we cannot read only costs the hint.
      const history = await this.historyOf(release, [metadata]).catch((error: unknown) => {
        if (error instanceof Failure && !this.cluster.context.interrupt.stopping.aborted) return 'unknown' as const;
        throw error;
      });
      return history && (history === 'unknown' || history.latest.status !== 'uninstalled')
        ? step
        : { ...step, reason: { ...reason, gone: release } };
    }

    const history = await this.historyOf(named, [metadata]);
    // A history that was kept can still be rolled back, so --move-from cleans that too.
    if (!history || history.latest.status === 'uninstalled') return { ...step, reason: { ...reason, gone: named } };
    const takesBack: AdoptionStep = { ...step, notes: [...step.notes, { code: 'takes-back', release: named }] };
    if (this.moves(named)) return step;
    const listing = listingIn(history, step);
    if (listing === 'deletable')
      return { ...step, state: 'conflict', reason: { code: 'held', release: named }, notes: [], owners: undefined };
    const findings =
      revisionsListing(history, [step]).length > 0 ? [finding({ code: 'contested', release: named })] : [];
    return { ...(listing === 'kept' ? takesBack : step), findings };
  }

  /** Helm puts no marks on a hook, so only the stored releases tell whose it is. */
  private async checkHook(step: AdoptionStep): Promise<AdoptionStep> {
    const { release } = this.policy;
    const found = await Promise.all([...new Set([step.namespace, release.namespace])].map(this.releasesIn));
    const holder = found
      .flat()
      .find((other) => other && !isSameRelease(other.release, release) && other.latest.hasHook(step));
    if (!holder)
      return found.includes(undefined) ? { ...step, notes: [...step.notes, { code: 'unknown-hook' }] } : step;
    const other = holder.release;
    if (this.moves(other)) return step;
    if (namedRelease(other, this.policy))
      return { ...step, findings: [finding({ code: 'contested', release: other, asHook: true })] };
    return {
      ...step,
      state: 'conflict',
      reason: { code: 'foreign-hook', release: other },
      notes: [],
      owners: { release: other, claims: [] },
    };
  }

  /** Undefined when we may not read them. The empty namespace stands for all. */
  private readonly releasesIn = memoized(async (namespace) => {
    const { storage } = this.cluster;
    const [first, second] = await Promise.all(
      storage.drivers.map((driver) => storage.list(driver, namespace || undefined).catch(unlessForbidden)),
    );
    return first?.concat(second ?? []).filter(({ latest }) => latest.status !== 'uninstalled');
  });

  private moves(release: Release): boolean {
    return this.policy.moveFrom.some((moved) => isSameRelease(moved, release));
  }
}
