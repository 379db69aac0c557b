/** The writes that store a revision "as found", and that keep the release pending around a run's other writes. */

import { blankRevision } from '../../helm/releases/as-found.js';
import { isNoRelease } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { StorageUnsupported } from '../../helm/releases/storage.js';
import { wordingFor } from '../../helm/wording.js';
import { hasCode } from '../../kube/api-error.js';
import { asHelmSends } from '../../objects/compare/normalise.js';
import { isNamespace, namespaceRef } from '../../objects/kubernetes.js';
import { HELM_FIELD_MANAGER } from '../../objects/marks.js';
import type { Action } from '../../plan/action.js';
import { rewrite, store } from '../../plan/history.js';
import type { PendingStatus } from '../../plan/lease.js';
import { endLease, leaseOnLatest, takeLease, underLease } from '../../plan/lease.js';
import type { Plan, WriteStage } from '../../plan/plan.js';
import { actionsOf, writeStage } from '../../plan/plan.js';
import { dryRunAction } from '../../plan/send.js';
import { asFailure, Failure } from '../../util/errors.js';
import { dig } from '../../util/json.js';
import type { AdoptionStep } from '../plan/step.js';
import type { Planning } from '../planning.js';
import type { WayBack } from './decision.js';
import { foundRevisions } from './revisions.js';

export interface Enclosing {
  /** Before the first stamp. */
  opening: Plan;
  /** After the last write before Helm. */
  closing: Plan;
  warning?: string | undefined;
}

const NO_GUARD = 'To adopt with no way back, and with no guard against deletion, add --no-guard.';

/** `needsLease` says that the run passes through states that nobody else may act on. */
export async function encloseWrites(planning: Planning, way: WayBack, needsLease: boolean): Promise<Enclosing> {
  const { target, source, options } = planning;
  const { cluster, release } = target;
  if (!way.stores && !needsLease) return { opening: [], closing: [] };
  if (!way.records) return withoutHistory(planning, way);

  const { history } = way.records;
  const [driver, now] = [history?.driver ?? cluster.storage.drivers[0], new Date().toISOString()];
  const blank = () => blankRevision(release, driver, 1, now);
  const pending = options.route.goesBack
    ? 'pending-rollback'
    : isNoRelease(history)
      ? 'pending-install'
      : 'pending-upgrade';
  const leaseOnly = (): Enclosing => {
    const [take, end] = needsLease ? leaseOnLatest(history?.latest, blank, pending) : [];
    return { opening: take ? [take] : [], closing: end ? [end] : [] };
  };
  if (!way.stores) return leaseOnly();

  const made = foundRevisions(way, {
    release: { name: release.name, namespace: cluster.namespace },
    driver,
    now,
    serverSide: (await options.mode.major()) < 4 ? undefined : (await options.mode.actual()) === 'server',
    defaults: way.hasChart ? undefined : dig(await source.storedRelease?.(), 'chart', 'values'),
  });
  const copy = writeStage('history', made.copy ? [store(made.copy, way.records.asFound)] : [], {
    summary: 'keep a copy of the objects as found, which --history-max does not remove',
  });
  const { opening, closing } =
    made.revision && (made.revision !== made.replaces || way.verb === 'install')
      ? storing(made.revision, made.replaces, way, pending)
      : leaseOnly();
  return { opening: [...opening, copy], closing, warning: made.warning };
}

function storing(revision: Revision, replaces: Revision | undefined, way: WayBack, pending: PendingStatus): Enclosing {
  const summary = `store the objects as found, in revision ${revision.number}`;
  const stage = (actions: Action[], more: Partial<WriteStage> = {}) =>
    writeStage('history', actions, { summary, ...more });
  if (way.stores === 'record') return { opening: [stage([store(revision, replaces)])], closing: [] };

  const { latest, revisions = [] } = way.records?.history ?? {};
  if (replaces && replaces !== latest) {
    const [take, end] = leaseOnLatest(latest, () => revision, pending);
    return { opening: [take, stage([store(revision, replaces)])], closing: [end] };
  }
  const superseding = stage(
    revisions
      .filter((other) => other !== replaces && other.status === 'deployed')
      .map((other) => rewrite(other, { info: { status: 'superseded' } })),
    { summary: 'mark the revision before it as superseded' },
  );
  // Helm takes whatever a revision lists, so ours is pending until every object has its stamp.
  const leased = underLease(revision, pending, 'deployed');
  if (way.verb !== 'install')
    return { opening: [takeLease(leased, replaces, summary)], closing: [endLease(leased), superseding] };

  // Helm also installs over an uninstalled revision, but so would a plain atomic run, should this one be killed.
  const atStart = replaces && underLease(replaces, 'failed', 'deployed');
  const preparing = stage(atStart ? [store(atStart, replaces)] : [], {
    summary: `let Helm install over revision ${revision.number}`,
    precedesHelm: true,
  });
  // An install supersedes the pending revision by itself, so no other run gets in between.
  return { opening: [preparing, takeLease(leased, atStart, summary), superseding], closing: [] };
}

async function withoutHistory({ target, options }: Planning, { stores }: WayBack): Promise<Enclosing> {
  // Under --no-guard, a replacement goes on without the pending revision.
  if (!stores) return { opening: [], closing: [] };
  const cause = await target.records().then(() => undefined, asFailure);
  const failure = new Failure(
    `the objects as they are now cannot be stored as a revision: ${cause?.message}. Nothing was changed`,
    `${cause instanceof StorageUnsupported ? cause.remedy : '`kubectl adopt rbac` prints the rights that this needs.'}\n${NO_GUARD}`,
  );
  // With read-only credentials, this kind of dry run says what a real run lacks.
  if (options.dryRun && options.preflight === false) return { opening: [], closing: [], warning: failure.message };
  throw failure;
}

/** The remedy for a run that may not write its revision. */
export function orNoGuard({ message, remedy }: Failure): Failure {
  return new Failure(
    message,
    [remedy, `These store the objects as they are now, for a rollback. ${NO_GUARD}`].filter(Boolean).join('\n'),
  );
}

/** Helm creates the release's Namespace only after its post-renderer, and our revision needs it before. */
export async function withNamespace(planning: Planning, steps: AdoptionStep[], opening: Plan): Promise<Plan> {
  const {
    target: { cluster, release },
    options: { mode, preflight = true },
  } = planning;
  const first = opening.find((operation) => actionsOf([operation]).some(({ type }) => type === 'create'));
  const [record] = first ? actionsOf([first]) : [];
  if (first?.type !== 'write' || !record) return opening;
  const isMissing = async () => {
    try {
      return !(await dryRunAction(cluster, record));
    } catch (error) {
      // The write itself tells of another run.
      if (hasCode(error, 404, 409)) return error.code === 404;
      throw orNoGuard(asFailure(error));
    }
  };
  if (!(preflight ? await isMissing() : mode.createsNamespace)) return opening;
  const { namespace } = cluster;
  if (!mode.createsNamespace)
    throw new Failure(
      `the namespace "${namespace}" does not exist, and the release's first revision must be stored there. Nothing was changed`,
      `Create it first:\n  ${wordingFor(cluster).command('kubectl', 'create', 'namespace', namespace)}`,
    );
  const own = steps.find((step) => step.state === 'absent' && isNamespace(step) && step.name === namespace);
  const body = own
    ? asHelmSends(own, own.rendered.content(), release)
    : { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels: { name: namespace } } };
  const create: Action = { type: 'create', target: namespaceRef(namespace), body, fieldManager: HELM_FIELD_MANAGER };
  const more = { summary: "create the release's Namespace", skipsChanged: true };
  return [writeStage('home', [create], more), ...opening];
}
