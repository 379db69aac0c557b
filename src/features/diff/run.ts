import type * as v from 'valibot';
import { changesOf } from '../../adopt/changes.js';
import { remediesFor } from '../../adopt/checks/remedies.js';
import { type AdoptionStep, refusedAmong } from '../../adopt/plan/step.js';
import { adoptedObject, deployChecks } from '../../adopt/report.js';
import { adoptionOf, readAndPlan } from '../../adopt/run.js';
import { helmApplyMode } from '../../helm/apply-mode.js';
import type { TargetRelease } from '../../helm/cluster.js';
import { targetRelease } from '../../helm/cluster.js';
import { wordingFor } from '../../helm/wording.js';
import { expires } from '../../objects/workloads/workloads.js';
import { resultOf } from '../../report/build.js';
import { outcomeOf } from '../../report/outcome.js';
import { anyDiffers, releasesReport } from '../../report/releases.js';
import { mapLimited } from '../../system/async.js';
import { checkEveryRelease } from '../../task/every-release.js';
import { helmArgumentsOf, openSource } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import { unique } from '../../util/collections.js';
import { addedByHand, liveOnly } from './live-only.js';
import { diffAllOptions, diffOptions } from './options.js';
import { asDrift, diffReport, hasDifferences } from './report.js';
import type { DiffAllReport, DiffObject, DiffReport } from './schema.js';
import { DIFF_ALL_VIEWS, DIFF_VIEWS } from './text.js';

type DiffRequest = v.InferOutput<typeof diffOptions> & { preflight?: boolean; findsDrift?: boolean };

/** The plan of the next upgrade, field by field, whoever owns the objects now. Every request that could write is a dry run. */
export const diffTask: Task<typeof diffOptions, DiffReport> = {
  options: diffOptions,
  run: (cluster, options) => diffRelease(targetRelease(cluster, options.release), options, liveOnly),
  emptyReport: (call) => diffReport({ ...call, dryRun: true }),
  views: DIFF_VIEWS,
  checks: deployChecks,
  differs: (report, { failOn }) => hasDifferences(report, failOn),
};

export const diffAllTask: Task<typeof diffAllOptions, DiffAllReport> = {
  options: diffAllOptions,
  run(cluster, { failOn, ...options }) {
    const differs = (report: DiffReport) => hasDifferences(report, failOn) || (!failOn && report.summary.liveOnly > 0);
    return checkEveryRelease(cluster, options, {
      differs,
      emptyReport: diffTask.emptyReport,
      async check(target) {
        const compare = async (preflight: boolean) => {
          const request = { release: target.release.name, preflight, findsDrift: true };
          const { report } = await diffRelease(target, request, async (_, step) => addedByHand(step));
          return { report: failOn ? report : asDrift(report) };
        };
        // A dry run of every object would take most of the time, so the server is asked only to confirm a difference.
        const guessed = await compare(false);
        return hasDifferences(guessed.report, undefined) || differs(guessed.report) ? compare(true) : guessed;
      },
    });
  },
  emptyReport: ({ cluster }) => releasesReport(cluster, undefined, []),
  views: DIFF_ALL_VIEWS,
  checks: () => ["each release's status, and its live objects against its stored manifest"],
  differs: anyDiffers,
};

async function diffRelease(named: TargetRelease, options: DiffRequest, liveOnlyIn: typeof liveOnly) {
  const { cluster } = named;
  const { target, source } = await openSource(cluster, options, named);
  const mode = helmApplyMode(target, helmArgumentsOf('upgrade', options));
  // Here --fail-on decides the exit code alone.
  const settings = { ...options, failOn: undefined, route: 'preview', dryRun: true, detail: true, mode } as const;
  const planned = await readAndPlan(adoptionOf(target, source, settings));
  const hasExpired = (step: AdoptionStep) => step.state === 'absent' && expires(step, () => step.rendered.content());
  const steps = planned.steps.filter((step) => !options.findsDrift || !hasExpired(step));
  const rendered = await mapLimited(steps, cluster.client.concurrency, async (step) => ({
    ...adoptedObject(step),
    ...changesOf(step, await liveOnlyIn(cluster, step)),
    ...managersOf(step),
  }));
  const dropped = planned.dropped.map((step) => ({ ...adoptedObject(step), ...changesOf(step) }));
  const advice = remediesFor(refusedAmong(planned), { ...wordingFor(cluster), deploys: true }).join('\n\n');
  return resultOf(diffReport(outcomeOf(target, true, { chart: source.chart }), rendered, dropped), {
    advice,
    findings: planned.findings,
  });
}

function managersOf({ state, owners }: AdoptionStep): Pick<DiffObject, 'managers'> {
  return state === 'conflict' && owners?.marks.length
    ? { managers: unique(owners.marks.map(({ manager }) => manager.name)) }
    : {};
}
