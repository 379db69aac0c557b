import { type Cluster, type ConnectionOptions, connect, type TargetRelease } from '../../../helm/cluster.js';
import { listingIn } from '../../../helm/releases/history.js';
import type { Revision } from '../../../helm/releases/revision.js';
import { hasCode } from '../../../kube/api-error.js';
import { listObjects } from '../../../kube/list.js';
import { readObject } from '../../../kube/objects.js';
import { readFormer, readMany } from '../../../kube/read-many.js';
import {
  holdsOthers,
  keyOf,
  type Located,
  nameOf,
  namespaceRef,
  PODS,
  uniqueByKey,
  type Whole,
} from '../../../objects/kubernetes.js';
import { describeRelease, distinctReleases, helmMarks } from '../../../objects/marks.js';
import type { ObjectRef } from '../../../objects/refs.js';
import type { Action } from '../../../plan/action.js';
import { writeStage } from '../../../plan/plan.js';
import { runPlan } from '../../../plan/runner/run-plan.js';
import { dryRunAction } from '../../../plan/send.js';
import { unique } from '../../../util/collections.js';
import { Refusal } from '../../../util/errors.js';
import { indent } from '../../../util/text.js';
import { gapFor } from '../plan/playable.js';
import { createQuota, creationOf, enforceQuota, podQuota, probePod } from '../plan/pod-quota.js';
import { removalStages } from '../plan/removal.js';
import { listedInCurrent, podNamespaces, type SourceState } from '../plan/source-state.js';
import { type Leftovers, Scratch } from './scratch.js';

const ALLOW_PODS = 'or let the rehearsal start pods with --allow-pods';

/** The context `on` of the same kubeconfig. */
function borrowedConnection({ options }: Cluster, on: string): ConnectionOptions {
  return { kubeconfig: options.kubeconfig, inlineKubeconfig: options.inlineKubeconfig, context: on };
}

/** One cluster has many addresses, so it is told by the uid of an object that every cluster makes for itself. */
export async function refuseSource(source: Cluster, on: string): Promise<void> {
  const other = connect(borrowedConnection(source, on), source.context);
  const inCore = (kind: string, namespace: string, name: string) => ({ apiVersion: 'v1', kind, namespace, name });
  const landmarks = [
    namespaceRef('kube-system'),
    inCore('ConfigMap', source.namespace, 'kube-root-ca.crt'),
    inCore('ServiceAccount', source.namespace, 'default'),
    namespaceRef(source.namespace),
  ];
  const uidOn = async (cluster: Cluster, ref: ObjectRef) =>
    (await readFormer(cluster, [ref], 'metadata'))[0]?.live?.metadata.uid;
  const remedy = 'Name a context of another cluster, or drop --on to have a scratch cluster started.';
  for (const landmark of landmarks) {
    const uid = await uidOn(source, landmark).catch((error: unknown) => {
      if (!hasCode(error, 403)) throw error;
    });
    if (!uid) continue;
    if (uid !== (await uidOn(other, landmark))) return;
    throw new Refusal(
      `context "${on}" is the source cluster itself: ${nameOf(landmark)} has the same uid in both`,
      remedy,
    );
  }
  throw new Refusal(
    `cannot tell whether context "${on}" is the source cluster`,
    'Grant get on the Namespace kube-system of the source, or drop --on to have a scratch cluster started.',
  );
}

/** A cluster of the user's. We add only what it lacks, and remove only what we added. */
export class BorrowedScratch extends Scratch {
  /** The keys of the Namespaces, CRDs and the like that it had before. */
  private readonly own = new Set<string>();
  private readonly fenced = new Set<string>();
  private fit = false;

  constructor(
    source: TargetRelease,
    sourceState: SourceState,
    private readonly options: { on: string; createsNamespace: boolean },
  ) {
    super(source, sourceState);
  }

  async start(): Promise<void> {
    const { rendered, originals, supporting, history, formers, limits } = this.sourceState;
    this.source.cluster.context.progress(`Checking context "${this.options.on}"`);
    const listed = [...(history ? [history] : []), ...formers]
      .flatMap(listedInCurrent)
      .filter((ref) => !gapFor(ref, limits));
    const named = [...rendered, ...originals, ...listed];
    await this.refuseHeld(named, await this.heldReleases());

    const homes = [this.source.release, ...named].flatMap(({ namespace }) =>
      namespace ? namespaceRef(namespace) : [],
    );
    for (const found of await readFormer(this.open(), uniqueByKey([...supporting, ...homes]), 'metadata')) {
      if (found.live) this.own.add(keyOf(found));
      if (found.live?.metadata.deletionTimestamp)
        throw this.refusal(`is still deleting ${nameOf(found)}`, 'Wait until it is gone, then run this again.');
    }
    if (limits.pods === 'forbidden')
      await this.refuseUnfenceable([...rendered, ...this.sourceState.stored, ...originals, ...supporting]);
    this.fit = true;
  }

  async admit(objects: Located[]): Promise<void> {
    // A later render may hold objects that the first one did not.
    const added = objects.filter((object) => !this.observer.isTracked(object));
    await this.refuseHeld(added, []);
    const fences = this.sourceState.limits.pods === 'forbidden';
    if (fences) await this.refuseUnfenceable(added);
    this.observer.track(added);
    if (fences) await this.fence(podNamespaces(objects).filter((namespace) => !this.fenced.has(namespace)));
  }

  async close(keep: boolean): Promise<Leftovers> {
    if (keep || !this.fit) return {};
    // The observer's client outlasts a signal.
    const { cluster } = this.observer;
    const records = (await this.heldRevisions(cluster)).map(({ record }) => record);
    const seen = [...(await this.observer.snapshot()).values(), ...records];
    const quotas = await readFormer(
      cluster,
      [...this.fenced].map(podQuota).filter((quota) => this.hasOwn(namespaceRef(quota.namespace))),
      'metadata',
    );
    const stages = removalStages(
      [...seen, ...quotas.filter((quota): quota is Whole => Boolean(quota.live))],
      this.controllers,
    );
    const { abandoned } = await runPlan(cluster, stages);
    if (this.controllers) await this.awaitGone(seen.filter(holdsOthers));
    return { objects: abandoned.filter(({ type }) => type === 'delete').map(({ target }) => target) };
  }

  protected connection(): ConnectionOptions {
    return borrowedConnection(this.source.cluster, this.options.on);
  }

  protected findControllers(): Promise<boolean> {
    return this.hasDefaultAccount();
  }

  protected override hasOwn(object: ObjectRef): boolean {
    return this.own.has(keyOf(object));
  }

  /** Controllers put an account and a ConfigMap into each new namespace. */
  protected mayOverwrite({ namespace }: Located): boolean {
    return namespace !== '' && !this.hasOwn(namespaceRef(namespace));
  }

  /** So that the next rehearsal finds them gone. They go in any case, so a signal or a slow cluster ends the wait. */
  private async awaitGone(holders: Located[]): Promise<void> {
    const { client } = this.observer.cluster;
    await this.until('the clean-up', async () => (await readMany(client, holders, 'metadata')).size === 0).catch(
      () => {},
    );
  }

  private refusal(problem: string, remedy: string): Refusal {
    return new Refusal(`context "${this.options.on}" ${problem}`, remedy);
  }

  /** Our own copy of the revision "as found" outlasts an uninstall, so it is read by itself. */
  private async heldRevisions({ storage }: Cluster): Promise<Revision[]> {
    const releases = [this.source.release, ...this.sourceState.histories.map(({ release }) => release)];
    const held = distinctReleases(releases).map(async (release) => {
      const histories = await Promise.all(
        storage.drivers.map((driver) => storage.list(driver, release.namespace, release.name)),
      );
      const { asFound } = await storage.records(release);
      return [...histories.flat().flatMap(({ revisions }) => revisions), asFound ?? []].flat();
    });
    return (await Promise.all(held)).flat();
  }

  private async heldReleases(): Promise<string[]> {
    return (await this.heldRevisions(this.open())).map(({ release }) => describeRelease(release));
  }

  private async refuseHeld(refs: ObjectRef[], releases: string[]): Promise<void> {
    const found = await readFormer(this.open(), uniqueByKey(refs), 'metadata');
    const held = unique([...releases, ...found.filter(({ live }) => live).map(nameOf)]);
    if (held.length === 0) return;
    throw this.refusal(
      `already holds what the rehearsal would write and delete:\n\n${indent(held)}`,
      'Use a cluster without them, or drop --on to have a scratch cluster started.',
    );
  }

  private async refuseUnfenceable(objects: Located[]): Promise<void> {
    const { history, rendered } = this.sourceState;
    const namespaces = podNamespaces(objects).filter((namespace) => !this.fenced.has(namespace));
    await this.refuseHeld(namespaces.map(podQuota), []);
    for (const namespace of namespaces) {
      const home = namespaceRef(namespace);
      // The rollback would bring it back, with its workloads and without the quota.
      if (listingIn(history, home) === 'deletable' && !rendered.some((object) => keyOf(object) === keyOf(home))) {
        throw this.refusal(
          `cannot keep pods out of namespace "${namespace}", which the upgrade deletes`,
          `Drop --on, ${ALLOW_PODS}.`,
        );
      }
      if ((await listObjects(this.open().client, PODS, { namespace, depth: 'metadata' })).length > 0) {
        throw this.refusal(
          `runs pods in namespace "${namespace}", and the quota that keeps the copies from starting any would hold those up too`,
          `Use a cluster where that namespace is free, ${ALLOW_PODS}.`,
        );
      }
    }
  }

  private async fence(wanted: string[]): Promise<void> {
    const { release } = this.source;
    const cluster = this.open();
    const namespaces: string[] = [];
    const creations: Action[] = [];
    for (const home of wanted.map(namespaceRef)) {
      const rendered = this.sourceState.rendered.some((object) => keyOf(object) === keyOf(home));
      // The quota must be there before the workloads, so a namespace that Helm would create is created for it.
      if (!(await readObject(cluster.client, home, 'metadata'))) {
        if (!rendered && !(this.options.createsNamespace && home.name === release.namespace)) continue;
        creations.push(creationOf(home, rendered ? helmMarks(release) : {}));
      }
      namespaces.push(home.name);
      this.fenced.add(home.name);
    }
    await this.execute([writeStage('namespaces', creations)]);
    const quotas = await this.execute([writeStage('quotas', namespaces.map(createQuota))]);
    const actions = quotas.map(({ action, live }) => enforceQuota(action.target, live?.metadata.uid ?? ''));
    await this.execute([writeStage('enforce', actions)]);
    for (const namespace of namespaces)
      await this.until(`a quota to keep pods out of namespace "${namespace}"`, () =>
        this.rejectsPods(cluster, namespace),
      );
  }

  private async rejectsPods(cluster: Cluster, namespace: string): Promise<boolean> {
    try {
      await dryRunAction(cluster, probePod(namespace));
      return false;
    } catch (error) {
      if (!hasCode(error, 400, 403, 422)) throw error;
      // Admission asks for the pod's account before the quota. Where controllers run, that account is on its way.
      return !/service ?account/i.test(error.detail) || !(await this.hasDefaultAccount());
    }
  }
}
