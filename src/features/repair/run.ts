import { existsSync } from 'node:fs';
import { finishEarlierRun } from '../../adopt/apply/unfinished.js';
import { type Cluster, noSuchRelease, targetRelease } from '../../helm/cluster.js';
import { repairCommand } from '../../helm/releases/busy.js';
import { type History, listedObjects } from '../../helm/releases/history.js';
import { wordingFor } from '../../helm/wording.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { readFormer } from '../../kube/read-many.js';
import { refOf, uniqueByKey } from '../../objects/kubernetes.js';
import type { Rendered } from '../../objects/manifests/objects.js';
import { describeRelease } from '../../objects/marks.js';
import { refuseIfManagerRuns } from '../../ownership/manager-resources.js';
import { runEdit } from '../../plan/edit.js';
import { backUpHistory } from '../../plan/history.js';
import { type Plan, withoutIdle, writeStage } from '../../plan/plan.js';
import { runPlan } from '../../plan/runner/run-plan.js';
import { buildReport, countStates, reportedObject, resultOf } from '../../report/build.js';
import { outcomeOf } from '../../report/outcome.js';
import { TABLE_VIEWS } from '../../report/views.js';
import { mapLimited } from '../../system/async.js';
import { defaultBackupPath, freePath } from '../../system/backup-path.js';
import { checkWritable } from '../../system/files.js';
import type { Task } from '../../task/task.js';
import { groupBy } from '../../util/collections.js';
import { parseDuration } from '../../util/duration.js';
import { Refusal } from '../../util/errors.js';
import { count } from '../../util/text.js';
import type { Wording } from '../../util/wording.js';
import { repairOptions } from './options.js';
import { type ClusterFacts, lastActivity, planRepair, type Repair } from './plan.js';
import { REPAIR_STATES, type RepairReport } from './schema.js';

/** Three times Helm's usual --timeout: for the hooks before, the wait, and the hooks after. */
const DEAD_AFTER = '15m';

export const repairTask: Task<typeof repairOptions, RepairReport> = {
  options: repairOptions,
  async run(cluster, { release: name, backup, olderThan = DEAD_AFTER, dryRun = false }) {
    const target = targetRelease(cluster, name);
    const { release } = target;
    if (backup) checkWritable(backup);
    const first = await finishEarlierRun(target, { dryRun, reverts: true });
    const { history } = await target.records();
    if (first.length > 0 && (dryRun || !history))
      return resultOf(buildReport(outcomeOf(target, dryRun, { plan: first }), countStates(REPAIR_STATES, []), []));
    if (!history) throw noSuchRelease(target, 'Check the name and -n.');
    refuseIfRunning(cluster, history, parseDuration(olderThan));

    const repairs = planRepair(history, await factsFor(cluster, history));
    const file = backup
      ? freePath(backup)
      : defaultBackupPath(`${release.namespace}.${name}-history.yaml`, cluster.context.env);
    const plan = repairs.some(({ action }) => action) ? planOf(history, repairs, file, wordingFor(cluster)) : [];
    if (plan.length > 0) await refuseIfManagerRuns(cluster, history);
    const { denied, result } = await runEdit(cluster, { plan, dryRun, write: () => runPlan(cluster, plan) });
    const { written = [], failure = denied } = result ?? {};

    const objects = repairs.map(({ revision, reasons, action }) => {
      const state = !action
        ? 'unchanged'
        : written.some((write) => write.action === action)
          ? 'repaired'
          : 'repairable';
      const fine = revision.isDamaged ? 'is damaged, and Helm passes over it' : `is ${revision.status}`;
      return reportedObject({ ...revision.record, state, findings: [] } as const, reasons.join('; ') || fine);
    });
    const report = {
      ...buildReport(
        outcomeOf(target, dryRun, { plan: [...first, ...plan] }),
        countStates(REPAIR_STATES, objects),
        objects,
      ),
      backup: written.length > 0 && existsSync(file) ? file : undefined,
    };
    return resultOf(report, {
      failure,
      advice: failure ? undefined : adviceAfter(history, [...first, ...plan], dryRun),
    });
  },
  emptyReport: (call) => buildReport(call, countStates(REPAIR_STATES, []), []),
  views: TABLE_VIEWS,
};

/** Helm holds no lease, so only time tells a killed run from a slow one. */
function refuseIfRunning(cluster: Cluster, history: History, limitMs: number): void {
  const activity = lastActivity(history);
  const age = activity && Date.now() - activity.at;
  if (age === undefined || limitMs === 0 || age >= limitMs) return;
  throw new Refusal(
    `${describeRelease(history.release)} has been ${activity?.status} for only ${count(Math.max(0, Math.round(age / 1000)), 'second')}, so Helm may still be at work. Nothing was changed.`,
    `Wait ${count(Math.ceil((limitMs - age) / 60_000), 'minute')}, and run this again. If you know that Helm has ended, run:\n  ${repairCommand(wordingFor(cluster), history)} --older-than 0s`,
  );
}

/** The newest record goes last, so that Helm stays stopped, and a rerun is advised, until every other one is mended. */
function planOf(history: History, repairs: Repair[], file: string, wording: Wording): Plan {
  const actions = repairs.flatMap(({ action }) => action ?? []);
  const stages = [actions.slice(1), actions.slice(0, 1)].map((some) =>
    writeStage('history', some, { summary: 'mend the records' }),
  );
  return withoutIdle([backUpHistory(history.revisions, file, wording), ...stages]);
}

async function factsFor(cluster: Cluster, history: History): Promise<ClusterFacts> {
  const { discovery } = cluster;
  const revisions = history.revisions.filter(({ isDamaged }) => !isDamaged);
  const typeOf = ({ apiVersion, kind }: Rendered) => `${apiVersion} ${kind}`;
  const types = groupBy(
    revisions.flatMap((revision) => [...revision.objects, ...revision.hooks]),
    typeOf,
  ).map(([first]) => first);
  // An API that fails to answer is an error here, since we would take its objects out of the history.
  const successors = await mapLimited(types, cluster.client.concurrency, async (type) => {
    const isServed = await discovery.find(type.apiVersion, type.kind);
    return [
      typeOf(type),
      isServed ? undefined : ((await discovery.findSuccessor(type.apiVersion, type.kind))?.apiVersion ?? null),
    ] as const;
  });

  const copies = revisions.filter(({ restoredFrom }) => restoredFrom);
  const original = copies[0]?.restoredFrom;
  const listed = await readFormer(cluster, uniqueByKey(listedObjects(copies, { hooks: false }).map(refOf)), 'metadata');
  const originalLives =
    original !== undefined &&
    (await cluster.storage
      .read({ ...history.release, namespace: original })
      .then(Boolean, (error: unknown) => unlessForbidden(error) ?? true));
  const shared = listed.filter(
    ({ namespace, live }) => originalLives && namespace !== history.release.namespace && live,
  );
  const byType = new Map(successors);
  return {
    successorOf: (object) => byType.get(typeOf(object)),
    isOriginals: (object, revision) =>
      revision.restoredFrom !== undefined && shared.some((ref) => revision.copiesOf(ref).includes(object)),
  };
}

function adviceAfter({ revisions }: History, plan: Plan, dryRun: boolean): string | undefined {
  if (plan.length === 0) return 'The history needs no repair.';
  if (dryRun) return undefined;
  return revisions.every(({ isDamaged }) => isDamaged)
    ? 'No record could be kept. Deploy the chart with `kubectl adopt upgrade --install`, which takes the live objects as they are.'
    : 'Helm can work on the release again. No object was changed, so deploy the chart to bring them up to date.';
}
