import type { Cluster, TargetRelease } from '../../cluster/cluster.js';
import { FormerReleases } from '../../cluster/former-releases.js';
import { repairAdvice, troubleOf } from '../../cluster/history.js';
import { ManagerReader } from '../../cluster/manager-resources.js';
import { observe, readFormer } from '../../cluster/observe.js';
import type { Source } from '../../cluster/source.js';
import { wordingFor } from '../../cluster/wording.js';
import { isRollingWorkload, isService } from '../../compare/workloads.js';
import { decode } from '../../manifests/decode.js';
import { LIMITS } from '../../manifests/limits.js';
import { isPresent, isSkipped } from '../../manifests/observed.js';
import { keyOf, refOf } from '../../model/kubernetes.js';
import { formerUids } from '../../model/marks.js';
import { handoversOf } from '../../ownership/handover.js';
import { openSteps, sayCommands, sayOpenStep } from '../../ownership/open-steps.js';
import { withMarksOfCopy } from '../../releases/history.js';
import { resultOf } from '../../report/build.js';
import { outcomeOf } from '../../report/outcome.js';
import { warningLines } from '../../report/text.js';
import { mapLimited } from '../../system/async.js';
import { readFileBounded } from '../../system/files.js';
import { openSource } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import { type Capture, captureObject, parseCapture, sinceCapture, withoutDigests } from './capture-file.js';
import { type VerifySettings, verifyOptions } from './options.js';
import { verifyReport } from './report.js';
import { verifyMarkdown, verifyPage } from './review.js';
import { isSwitchedOff, RunningReader, runningSince } from './running.js';
import type { VerifyObject, VerifyReport } from './schema.js';
import { verifyView } from './text.js';
import { verifyObject } from './verification.js';

export const verifyTask: Task<typeof verifyOptions, VerifyReport> = {
  options: verifyOptions,
  async run(cluster, options) {
    const { since: file } = options;
    const capture =
      file === undefined
        ? undefined
        : parseCapture(decode(await readFileBounded(file, 4 * LIMITS.inputBytes), file), file);
    const { target, source } = await openSource(cluster, options);
    const objects = await verifyObjects(target, source, capture, options);
    const history = options.anyOwner ? undefined : await target.history();
    const trouble = history && (await troubleOf(cluster, history));
    const warning =
      trouble && `Helm cannot work on this release as it should: ${trouble}. ${repairAdvice(cluster, history)}`;
    return resultOf(verifyReport(outcomeOf(target, true, {}), objects, options), { warnings: [warning] });
  },
  emptyReport: (call) => verifyReport({ ...call, dryRun: true }, [], {}),
  views: {
    text: verifyView,
    markdown: verifyMarkdown,
    html: verifyPage,
    warnings: ({ objects }) => warningLines(objects, ({ code }) => code !== 'unguarded'),
  },
  differs: ({ summary }) => summary.failed > 0,
};

async function verifyObjects(
  target: TargetRelease,
  source: Source,
  capture: Capture | undefined,
  options: VerifySettings,
): Promise<VerifyObject[]> {
  const { cluster, release } = target;
  if (capture && capture.cluster.server !== cluster.ref.server)
    cluster.context.warn(
      `the capture was taken through ${capture.cluster.server}; if that is another cluster, every object shows as recreated`,
    );
  const [observed, history] = await Promise.all([
    observe(target, await inServedVersions(cluster, source), capture || options.healthy ? 'whole' : 'metadata'),
    options.anyOwner ? undefined : target.history(),
  ]);
  const rendered = new Set(observed.filter((object) => !isSkipped(object)).map(keyOf));
  const unrendered =
    source.origin === 'named' ? [] : (capture?.objects ?? []).filter((object) => !rendered.has(keyOf(object)));
  const former = await readFormer(cluster, unrendered.map(refOf), 'whole');
  const subjects = [
    ...observed.map((object) => ({ ...withMarksOfCopy(object, history), inRender: true })),
    ...former.map((object) => ({ ...object, rendered: { hook: false, generated: false }, inRender: false })),
  ];
  const formerReleases = new FormerReleases(cluster);
  const reader = new RunningReader(cluster);
  const [managers, wording] = [new ManagerReader(cluster), wordingFor(cluster)];
  const holdings = await mapLimited(subjects, cluster.client.concurrency, async ({ live, resource, ...subject }) =>
    options.anyOwner || !live || !resource
      ? []
      : managers.formers(handoversOf(subject, live.metadata), { ...subject, resource }, (ref) =>
          rendered.has(keyOf(ref)),
        ),
  );
  const open = new Map(openSteps(holdings).map((steps, index) => [subjects[index], steps]));
  const workloads = observed.filter(isPresent).filter(isRollingWorkload);
  const captured = new Map(capture?.objects.map((object) => [keyOf(object), object]));
  return mapLimited(subjects, cluster.client.concurrency, async (subject) => {
    const { live, resource } = subject;
    const now = capture && live && captureObject(subject, live, capture.salt);
    const schema = now && resource && (await cluster.openApi.schemaOf({ ...subject, resource }));
    const before = subject.rendered.hook ? undefined : captured.get(keyOf(subject));
    const wasRunning = before?.pods !== undefined || before?.endpoints !== undefined;
    const judged = options.healthy && subject.inRender && !subject.rendered.hook;
    const running = live && (wasRunning || (judged && isService(subject))) ? await reader.read(subject, live) : {};
    const then = capture && before && withoutDigests(before, now, capture.salt);
    const changes = subject.rendered.hook ? undefined : sinceCapture(then, now, schema);
    const since =
      changes && before && live
        ? {
            ...changes,
            askedFor: changes.fate === 'recreated' ? formerUids(live.metadata).includes(before.uid) : undefined,
            ...runningSince(before, running, before.volumes?.length ? await reader.claimsIn(subject.namespace) : []),
          }
        : changes;
    const isOff = live !== undefined && isSwitchedOff(subject, live, workloads);
    const problem = judged && live && !isOff ? await reader.problemOf(subject, live, running) : undefined;
    const unhealthy = problem && `is not healthy: ${problem}`;
    const listedBy = options.anyOwner || !live ? [] : await formerReleases.stillListing({ ...subject, live }, release);
    const steps = open.get(subject) ?? [];
    const verified = verifyObject({ ...subject, since, listedBy, isOff, unhealthy }, release, history, options);
    if (steps.length === 0) return verified;
    const stillToDo = steps.map(({ who, text, commands }) => ({
      manager: who,
      step: text,
      command: sayCommands(commands, wording),
    }));
    return {
      ...verified,
      stillToDo,
      warnings: [...verified.warnings, ...steps.map((step) => sayOpenStep(step, wording))],
    };
  });
}

/** A stored manifest may name an API that has been removed since. The object is the same in any version. */
async function inServedVersions({ discovery }: Cluster, source: Source): Promise<Source> {
  if (source.origin !== 'stored') return source;
  const objects = source.objects.map(async (object) => {
    const resource =
      (await discovery.find(object.apiVersion, object.kind)) ??
      (await discovery.findSuccessor(object.apiVersion, object.kind));
    return resource ? [{ ...object, apiVersion: resource.apiVersion }] : [];
  });
  return { ...source, objects: (await Promise.all(objects)).flat() };
}
