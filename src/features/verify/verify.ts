import type * as v from 'valibot';
import type { TargetRelease } from '../../helm/cluster.js';
import { targetRelease } from '../../helm/cluster.js';
import { troubleOf } from '../../helm/history-trouble.js';
import { isAsFound } from '../../helm/releases/as-found.js';
import { repairAdvice } from '../../helm/releases/busy.js';
import { wordingFor } from '../../helm/wording.js';
import { requireNamespace } from '../../kube/namespace.js';
import { keyOf } from '../../objects/kubernetes.js';
import { resultOf } from '../../report/build.js';
import { outcomeOf } from '../../report/outcome.js';
import { anyDiffers, releasesReport } from '../../report/releases.js';
import { readJsonFile } from '../../system/files.js';
import { checkEveryRelease } from '../../task/every-release.js';
import { openSource } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import { Failure } from '../../util/errors.js';
import { warning } from '../../util/findings.js';
import { indent } from '../../util/text.js';
import { parseCapture } from './capture-file.js';
import { sayUnfinished, unfinishedIn } from './fresh.js';
import { releaseFailures, verifyObjects } from './objects.js';
import type { VerifySettings } from './options.js';
import { verifyAllOptions, verifyOptions } from './options.js';
import { verifyReport } from './report.js';
import { RunningReader } from './running.js';
import type { VerifyAllReport, VerifyReport } from './schema.js';
import { VERIFY_ALL_VIEWS, VERIFY_VIEWS } from './views.js';

export const verifyTask: Task<typeof verifyOptions, VerifyReport> = {
  options: verifyOptions,
  run: (cluster, options) => verifyRelease(targetRelease(cluster, options.release), options),
  emptyReport: (call) => verifyReport({ ...call, dryRun: true }, [], {}, { failures: [], isComplete: false }),
  views: VERIFY_VIEWS,
  checks: checksOf,
  differs: hasFailures,
};

export const verifyAllTask: Task<typeof verifyAllOptions, VerifyAllReport> = {
  options: verifyAllOptions,
  run: (cluster, options) =>
    checkEveryRelease(cluster, options, {
      check: (target) =>
        verifyRelease(target, { release: target.release.name, deployed: true, healthy: options.healthy }, false),
      differs: hasFailures,
      emptyReport: verifyTask.emptyReport,
    }),
  emptyReport: ({ cluster }) => releasesReport(cluster, undefined, []),
  views: VERIFY_ALL_VIEWS,
  checks: ({ healthy }) => checksOf({ deployed: true, healthy }),
  differs: anyDiffers,
};

function checksOf({ anyOwner, deployed, healthy, since }: VerifySettings): string[] {
  return [
    anyOwner
      ? 'no owner, and not the release (--any-owner)'
      : "the release's status, that it owns each object, and that what it deployed exists",
    deployed && 'that each object is deployed and guarded (--deployed)',
    healthy && 'rollouts, and the endpoints of each port (--healthy)',
    since !== undefined && 'what was lost since the capture (--since)',
  ].filter((check) => typeof check === 'string');
}

function hasFailures({ summary }: VerifyReport): boolean {
  return summary.failed > 0;
}

async function verifyRelease(
  named: TargetRelease,
  options: v.InferOutput<typeof verifyOptions>,
  comparesWithFresh = true,
) {
  const { cluster } = named;
  const { since: file } = options;
  const capture = file === undefined ? undefined : parseCapture(await readJsonFile(file), file);
  const { target, source } = await openSource(cluster, options, named);
  const reader = new RunningReader(cluster);
  const objects = await verifyObjects(target, source, capture, options, reader);
  const history = options.anyOwner ? undefined : await target.history();
  const trouble = history && (await troubleOf(cluster, history));
  const stuck =
    trouble &&
    `Helm cannot work on this release as it should: ${trouble}. ${repairAdvice(wordingFor(cluster), history)}`;
  // Only what has been deployed can be compared with a fresh install.
  const isDeployed =
    !trouble && objects.some(({ deployed }) => deployed) && objects.every(({ state }) => state !== 'conflict');
  const unfinished =
    comparesWithFresh &&
    isDeployed &&
    history &&
    (history.asFound || history.revisions.some(isAsFound) || objects.some(({ adoptedBy }) => adoptedBy))
      ? await unfinishedIn(target, source)
      : undefined;
  const compared = objects.map((object) => {
    const notFresh = unfinished?.fields.get(keyOf(object));
    return notFresh?.length ? { ...object, notFresh } : object;
  });
  const leftOver = unfinished?.leftOver.length ? unfinished.leftOver : undefined;
  // That is so after a bare command with nothing to adopt, but also under a mistyped -n.
  const isNowhere =
    !history &&
    !capture &&
    objects.length > 0 &&
    objects.every(({ state }) => state === 'absent' || state === 'skipped');
  if (isNowhere) await requireNamespace(cluster, cluster.namespace);
  const report = verifyReport(outcomeOf(target, true, { chart: source.chart }), compared, options, {
    failures: await releaseFailures(cluster, history),
    isComplete: reader.lacks.size === 0,
  });
  const incomplete = new Failure(
    `the verdict is incomplete, because these credentials may not:\n\n${indent([...reader.lacks])}`,
    'Grant that, and run this again.',
  );
  return resultOf(
    { ...report, leftOver },
    {
      failure: report.verdict === 'incomplete' ? incomplete : undefined,
      advice: unfinished && sayUnfinished(unfinished, source, target.release, wordingFor(cluster)),
      findings: [
        isNowhere && warning('unchecked', 'neither the release nor any of its objects exists: check its name and -n'),
        stuck && warning('open-step', stuck, { trouble }),
      ],
    },
  );
}
