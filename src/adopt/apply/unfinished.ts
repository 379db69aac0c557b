/** What an earlier run left half done when it was killed. A workload may be missing until that is dealt with. */

import { recordsIfReadable, type TargetRelease } from '../../helm/cluster.js';
import { editedRevision } from '../../helm/releases/codec.js';
import { type History, hasSucceeded, historyOf } from '../../helm/releases/history.js';
import { leaseAnnotation, leaseOn } from '../../helm/releases/lease.js';
import type { Revision } from '../../helm/releases/revision.js';
import { wordingFor } from '../../helm/wording.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { listRevisions } from '../../kube/neighbours.js';
import { readObject } from '../../kube/objects.js';
import { readMany } from '../../kube/read-many.js';
import { locatedOf, type Whole } from '../../objects/kubernetes.js';
import type { Observed } from '../../objects/manifests/observed.js';
import { BRIDGE, EDIT_FIELD_MANAGER, OUR_RECORDS } from '../../objects/marks.js';
import { isRollingWorkload, selectorOf } from '../../objects/workloads/workloads.js';
import type { Action } from '../../plan/action.js';
import { takeLease, underLease } from '../../plan/lease.js';
import { type Plan, SETTLE, withoutIdle, writeStage } from '../../plan/plan.js';
import { runPlan } from '../../plan/runner/run-plan.js';
import { notice } from '../../util/findings.js';
import { isEmpty, type JsonMap } from '../../util/json.js';
import type { Adoption } from '../adoption.js';
import type { Overrides } from '../plan/overrides.js';
import { deleteJournal, journalOf, readJournal, resumingFirstVersion } from '../replace/journal.js';
import { swapPlan } from '../replace/swap.js';
import { can } from '../route.js';
import { adoptionHooks } from './operations.js';
import { isRevertible, REVERT } from './revert.js';

export interface Meeting {
  dryRun?: boolean | undefined;
  /** Bring the old objects back, where a deploy would finish their replacement. */
  reverts?: boolean;
  /** Send no request for a journal of release 0.1, which nothing in the history points to. */
  isRoutine?: boolean;
}

/** Every command that writes calls this before it renders or reads anything else. It gives the steps that this took. */
export async function finishEarlierRun(target: TargetRelease, meeting: Meeting): Promise<Plan> {
  const plan = await unfinishedPlan(target, meeting);
  await runUnfinished(target, plan, meeting);
  return plan;
}

export async function runUnfinished(target: TargetRelease, plan: Plan, { dryRun }: Meeting): Promise<void> {
  if (plan.length === 0) return;
  const { cluster } = target;
  if (dryRun)
    return cluster.context.warn(
      notice(
        'earlier-run',
        'an earlier run has not ended its work. A real run deals with that first, so the rest of its plan may differ',
      ),
    );
  const { failure } = await runPlan(cluster, plan, adoptionHooks(target));
  target.forgetHistory();
  if (failure) throw failure;
  cluster.context.warn(
    notice('earlier-run', 'an earlier run was stopped half-way, and this run has dealt with that first'),
  );
}

async function unfinishedPlan(target: TargetRelease, { reverts, isRoutine }: Meeting): Promise<Plan> {
  const { cluster, release } = target;
  const journal = journalOf(release);
  const read = () => readObject(cluster.client, journal, 'whole').catch(unlessForbidden);
  const [records, unlabelled] = await Promise.all([recordsIfReadable(target), isRoutine ? undefined : read()]);
  const latest = records?.history?.latest;
  const mark = latest && leaseOn(latest.record.live.metadata);
  const live = records?.journal ?? unlabelled ?? (mark && isRoutine ? await read() : undefined);
  if (!latest || !mark) return live ? journalPlan(target, { ...journal, live }, latest) : [];

  const swap = live && readJournal({ ...journal, live }, wordingFor(cluster));
  const pending = latest.status.startsWith('pending') ? latest.status : 'pending-upgrade';
  return [
    { type: 'await-lease', summary: 'make sure that the earlier run has ended, by', objects: [latest.record] },
    takeLease(underLease(latest, pending, mark.status), latest, 'take over its pending revision'),
    ...(!live || !swap
      ? []
      : reverts && isRevertible(swap)
        ? [REVERT]
        : [...swapPlan(swap), deleteJournal(journal, live.metadata.uid)]),
    SETTLE,
  ];
}

/** For a journal that no pending revision protects. If Helm has deployed since, its old objects must not come back. */
async function journalPlan({ cluster }: TargetRelease, journal: Whole, latest: Revision | undefined): Promise<Plan> {
  const swap = readJournal(journal, wordingFor(cluster));
  const end = deleteJournal(locatedOf(journal), journal.live.metadata.uid);
  const [deployedAt = '', writtenAt = ''] = [latest?.record.live, journal.live].map(
    (live) => live?.metadata.creationTimestamp,
  );
  if (deployedAt <= writtenAt || (latest && !hasSucceeded(latest))) return [...swapPlan(swap), end];

  const services = await readMany(
    cluster.client,
    swap.services.map(({ target, to }) => ({ ...target, to })),
    'whole',
  );
  const bridges = (keys: JsonMap) =>
    Object.fromEntries(
      Object.keys(keys)
        .filter((key) => key.startsWith(BRIDGE))
        .map((key) => [key, null]),
    );
  const actions = [...services].flatMap(([{ to, ...target }, live]): Action[] => {
    const [now, gone] = [selectorOf(live), bridges(selectorOf(live))];
    const selector = { ...(Object.keys(now).every((key) => key in gone) && to), ...gone };
    const precondition = { uid: live.metadata.uid };
    return isEmpty(gone)
      ? []
      : [{ type: 'patch', target, precondition, patch: { spec: { selector } }, fieldManager: EDIT_FIELD_MANAGER }];
  });
  return withoutIdle([
    writeStage('swap', actions, { summary: 'stop selecting the pods by a temporary label in' }),
    { type: 'set-claims', summary: 'give the field claims back', objects: actions.map(({ target }) => target) },
    end,
  ]);
}

/** The journals of release 0.1 show only in the objects. A routine deploy shows no such sign, and sends no request for them. */
export async function earlierJournals(
  { target, options, overrides }: Pick<Adoption, 'target' | 'options'> & { overrides: Overrides },
  observed: Observed[],
): Promise<Plan> {
  const { cluster, release } = target;
  const named = observed.filter((object) => overrides.names('recreate', object));
  const isSign = (object: Observed) =>
    object.live
      ? object.live.metadata.managedFields?.some(({ manager }) => manager === EDIT_FIELD_MANAGER)
      : isRollingWorkload(object);
  if (!can(options.route, 'edit-render') || options.started || !(named.length > 0 || observed.some(isSign))) return [];

  const journal = journalOf(release);
  const [live, records, ...first] = await Promise.all([
    readObject(cluster.client, journal, 'whole').catch(unlessForbidden),
    recordsIfReadable(target),
    ...named
      .filter(isRollingWorkload)
      .map(async (workload) =>
        resumingFirstVersion(workload, (await listRevisions(cluster, workload, 'whole').catch(unlessForbidden)) ?? []),
      ),
  ]);
  // A journal with our label is that of a run which has started since this one did.
  const isEarlier = live && (live.metadata.labels?.owner !== OUR_RECORDS || records?.journal);
  return [
    ...(isEarlier ? await journalPlan(target, { ...journal, live }, records?.history?.latest) : []),
    ...first.flat(),
  ];
}

/** The history as it will be once the earlier run's lease has ended, for a dry run. Undefined when it has no lease. */
export function settledHistory(history: History | undefined): { history: History | undefined } | undefined {
  const mark = history && leaseOn(history.latest.record.live.metadata);
  if (!mark) return undefined;
  const settled = mark.status
    ? [editedRevision(history.latest, { info: { status: mark.status }, annotations: leaseAnnotation(undefined) })]
    : [];
  const [first, ...others] = [...settled, ...history.revisions.slice(1)];
  return { history: first && { ...historyOf(history.driver, [first, ...others]), asFound: history.asFound } };
}
