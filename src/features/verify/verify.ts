import type * as v from 'valibot';
import type { TargetRelease } from '../../helm/cluster.js';
import { targetRelease } from '../../helm/cluster.js';
import { troubleOf } from '../../helm/history-trouble.js';
import { isAsFound } from '../../helm/releases/as-found.js';
import { repairAdvice } from '../../helm/releases/busy.js';
import { wordingFor } from '../../helm/wording.js';
import { keyOf } from '../../objects/kubernetes.js';
import { decode } from '../../objects/manifests/decode.js';
import { LIMITS } from '../../objects/manifests/limits.js';
import { resultOf } from '../../report/build.js';
import { outcomeOf } from '../../report/outcome.js';
import { anyDiffers, releasesReport } from '../../report/releases.js';
import { readFileBounded } from '../../system/files.js';
import { checkEveryRelease } from '../../task/every-release.js';
import { openSource } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import { warning } from '../../util/findings.js';
import { parseCapture } from './capture-file.js';
import { sayUnfinished, unfinishedIn } from './fresh.js';
import { verifyObjects } from './objects.js';
import { verifyAllOptions, verifyOptions } from './options.js';
import { verifyReport } from './report.js';
import type { VerifyAllReport, VerifyReport } from './schema.js';
import { VERIFY_ALL_VIEWS, VERIFY_VIEWS } from './views.js';

export const verifyTask: Task<typeof verifyOptions, VerifyReport> = {
  options: verifyOptions,
  run: (cluster, options) => verifyRelease(targetRelease(cluster, options.release), options),
  emptyReport: (call) => verifyReport({ ...call, dryRun: true }, [], {}),
  views: VERIFY_VIEWS,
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
  differs: anyDiffers,
};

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
  const capture =
    file === undefined
      ? undefined
      : parseCapture(decode(await readFileBounded(file, 4 * LIMITS.inputBytes), file), file);
  const { target, source } = await openSource(cluster, options, named);
  const objects = await verifyObjects(target, source, capture, options);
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
  return resultOf(
    { ...verifyReport(outcomeOf(target, true, {}), compared, options), leftOver },
    {
      advice: unfinished && sayUnfinished(unfinished, source, target.release, wordingFor(cluster)),
      findings: [stuck && warning('open-step', stuck, { trouble })],
    },
  );
}
