import { changesOf } from '../../adopt/changes.js';
import { remediesFor } from '../../adopt/checks/remedies.js';
import { type AdoptionStep, refusedAmong } from '../../adopt/plan/step.js';
import { dryRun } from '../../adopt/read/dry-run.js';
import { adoptedObject } from '../../adopt/report.js';
import { adoptionOf, readAndPlan } from '../../adopt/run.js';
import { helmApplyMode } from '../../helm/apply-mode.js';
import type { Cluster } from '../../helm/cluster.js';
import { wordingFor } from '../../helm/wording.js';
import { ApiError } from '../../kube/api-error.js';
import { type Difference, differences } from '../../objects/compare/compare.js';
import { liveOnlyFields } from '../../objects/compare/fields.js';
import { contentOf } from '../../objects/compare/normalise.js';
import { jsonPointer, valueAt } from '../../objects/compare/path.js';
import { resultOf } from '../../report/build.js';
import { outcomeOf } from '../../report/outcome.js';
import { mapLimited } from '../../system/async.js';
import { helmArgumentsOf, openSource } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import { diffOptions } from './options.js';
import { diffReport, hasDifferences } from './report.js';
import type { DiffReport } from './schema.js';
import { DIFF_VIEWS } from './text.js';

/** The plan of the next upgrade, field by field, whoever owns the objects now. Every request that could write is a dry run. */
export const diffTask: Task<typeof diffOptions, DiffReport> = {
  options: diffOptions,
  async run(cluster, options) {
    const { target, source } = await openSource(cluster, options);
    const mode = helmApplyMode(target, helmArgumentsOf('upgrade', options));
    // Here --fail-on decides the exit code alone.
    const settings = { ...options, failOn: undefined, route: 'preview', dryRun: true, detail: true, mode } as const;
    const planned = await readAndPlan(adoptionOf(target, source, settings));
    const rendered = await mapLimited(planned.steps, cluster.client.concurrency, async (step) => ({
      ...adoptedObject(step),
      ...changesOf(step, await liveOnly(cluster, step)),
    }));
    const dropped = planned.dropped.map((step) => ({ ...adoptedObject(step), ...changesOf(step) }));
    const advice = remediesFor(refusedAmong(planned), { ...wordingFor(cluster), deploys: true }).join('\n\n');
    return resultOf(diffReport(outcomeOf(target, true, {}), rendered, dropped), { advice, findings: planned.findings });
  },
  emptyReport: (call) => diffReport({ ...call, dryRun: true }),
  views: DIFF_VIEWS,
  differs: (report, { failOn }) => hasDifferences(report, failOn),
};

/** Removes the candidates in a dry run: those that come back are defaults, of a CRD's schema or of a webhook. */
async function liveOnly({ client }: Cluster, step: AdoptionStep): Promise<Difference[]> {
  if (!step.prediction?.effect) return [];
  const { before, changes, write } = step.prediction.effect;
  const fields = liveOnlyFields(step, before, contentOf(step, write.desired), changes, write.schema);
  const probed = fields.filter(({ path }) => typeof path.at(-1) === 'string');
  if (probed.length === 0) return fields;
  const body = probed.map(({ path }) => ({ op: 'remove', path: jsonPointer(path) }));
  const reply = await dryRun(client, step, { type: 'json', body, query: {}, depth: 'whole' });
  if (!reply || reply instanceof ApiError) return fields;
  return fields.filter(
    (field) => !probed.includes(field) || differences(field.before, valueAt(reply, field.path)).length > 0,
  );
}
