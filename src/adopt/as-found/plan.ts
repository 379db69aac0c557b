/** The writes that store a revision "as found", and that keep the release pending around a run's other writes. */

import { blankRevision } from '../../helm/releases/as-found.js';
import { isNoRelease, StorageUnsupported } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { hasCode } from '../../kube/api-error.js';
import { asHelmSends } from '../../objects/compare/normalise.js';
import { isNamespace, namespaceRef } from '../../objects/kubernetes.js';
import { HELM_FIELD_MANAGER } from '../../objects/marks.js';
import type { Action } from '../../plan/action.js';
import { rewrite, store } from '../../plan/history.js';
import { endLease, leaseOnLatest, type PendingStatus, takeLease, underLease } from '../../plan/lease.js';
import { actionsOf, type Plan, type WriteStage, writeStage } from '../../plan/plan.js';
import { Failure } from '../../util/errors.js';
import { type Finding, warning } from '../../util/findings.js';
import { dig } from '../../util/json.js';
import { orFailure } from '../../util/unread.js';
import type { Facts } from '../facts.js';
import type { AdoptionStep } from '../plan/step.js';
import type { AsFound } from './decision.js';
import { foundRevisions } from './revisions.js';

export interface AroundWrites {
  /** Before the first stamp. */
  opening: Plan;
  /** After the last write before Helm. */
  closing: Plan;
  finding?: Finding | undefined;
}

const NO_GUARD = 'To adopt with no way back, and with no guard against deletion, add --no-guard.';

/** `needsLease` says that the run passes through states that nobody else may act on. */
export function aroundWrites(facts: Facts, asFound: AsFound, needsLease: boolean): AroundWrites {
  const { release, home, now, source, options } = facts;
  if (!asFound.stores && !needsLease) return { opening: [], closing: [] };
  if (!asFound.records) return withoutHistory(facts, asFound);

  const { history } = asFound.records;
  const { driver, namespace } = home;
  const blank = () => blankRevision(release, driver, 1, now);
  const pending =
    options.route === 'rollback' ? 'pending-rollback' : isNoRelease(history) ? 'pending-install' : 'pending-upgrade';
  const leaseOnly = (): AroundWrites => {
    const [take, end] = needsLease ? leaseOnLatest(history?.latest, blank, pending) : [];
    return { opening: take ? [take] : [], closing: end ? [end] : [] };
  };
  if (!asFound.stores) return leaseOnly();

  const made = foundRevisions(asFound, {
    release: { name: release.name, namespace },
    driver,
    now,
    serverSide: options.mode.major() < 4 ? undefined : options.mode.actual() === 'server',
    defaults: asFound.hasChart ? undefined : dig(source.storedRelease(), 'chart', 'values'),
  });
  const copy = writeStage('history', made.copy ? [store(made.copy, asFound.records.asFound)] : [], {
    summary: 'keep a copy of the objects as found, which --history-max does not remove',
  });
  const { opening, closing } =
    made.revision && (made.revision !== made.replaces || asFound.verb === 'install')
      ? storing(made.revision, made.replaces, asFound, pending)
      : leaseOnly();
  return { opening: [...opening, copy], closing, finding: made.finding };
}

function storing(
  revision: Revision,
  replaces: Revision | undefined,
  asFound: AsFound,
  pending: PendingStatus,
): AroundWrites {
  const summary = `store the objects as found, in revision ${revision.number}`;
  const stage = (actions: Action[], more: Partial<WriteStage> = {}) =>
    writeStage('history', actions, { summary, ...more });
  if (asFound.stores === 'record') return { opening: [stage([store(revision, replaces)])], closing: [] };

  const { latest, revisions = [] } = asFound.records?.history ?? {};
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
  if (asFound.verb !== 'install')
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

function withoutHistory({ recordsFailure, options }: Facts, { stores }: AsFound): AroundWrites {
  // Under --no-guard, a replacement goes on without the pending revision.
  if (!stores) return { opening: [], closing: [] };
  const cause = recordsFailure();
  const failure = new Failure(
    `the objects as they are now cannot be stored as a revision: ${cause?.message}. Nothing was changed`,
    `${cause instanceof StorageUnsupported ? cause.remedy : '`kubectl adopt rbac` prints the rights that this needs.'}\n${NO_GUARD}`,
  );
  // With read-only credentials, this kind of dry run says what a real run lacks.
  if (options.dryRun && options.preflight === false)
    return { opening: [], closing: [], finding: warning('unchecked', failure.message) };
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
export function withNamespace(facts: Facts, steps: AdoptionStep[], opening: Plan): Plan {
  const {
    release,
    home: { namespace },
    wording,
    options: { mode, preflight = true },
  } = facts;
  const first = opening.find((operation) => actionsOf([operation]).some(({ type }) => type === 'create'));
  const [record] = first ? actionsOf([first]) : [];
  if (first?.type !== 'write' || !record) return opening;
  const isMissing = () => {
    const reply = orFailure(() => facts.dryRunAction(record));
    // The write itself tells of another run.
    if (hasCode(reply, 404, 409)) return reply.code === 404;
    if (reply instanceof Failure) throw orNoGuard(reply);
    return !reply;
  };
  if (!(preflight ? isMissing() : mode.createsNamespace)) return opening;
  if (!mode.createsNamespace)
    throw new Failure(
      `the namespace "${namespace}" does not exist, and the release's first revision must be stored there. Nothing was changed`,
      `Create it first:\n  ${wording.command('kubectl', 'create', 'namespace', namespace)}`,
    );
  const own = steps.find((step) => step.state === 'absent' && isNamespace(step) && step.name === namespace);
  const body = own
    ? asHelmSends(own, own.rendered.content(), release)
    : { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels: { name: namespace } } };
  const create: Action = { type: 'create', target: namespaceRef(namespace), body, fieldManager: HELM_FIELD_MANAGER };
  const more = { summary: "create the release's Namespace", skipsChanged: true };
  return [writeStage('home', [create], more), ...opening];
}
