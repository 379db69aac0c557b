/** Reads each object of a release back, with what runs behind it. */

import type { Source } from '../../helm/charts/chart-source.js';
import type { Cluster, TargetRelease } from '../../helm/cluster.js';
import { removedApis } from '../../helm/history-trouble.js';
import { observe } from '../../helm/observe.js';
import type { History } from '../../helm/releases/history.js';
import { withMarksOfCopy } from '../../helm/releases/history.js';
import { wordingFor } from '../../helm/wording.js';
import { readFormer } from '../../kube/read-many.js';
import { keyOf, refOf } from '../../objects/kubernetes.js';
import { isSkipped, wholeOf } from '../../objects/manifests/observed.js';
import { formerUids } from '../../objects/marks.js';
import { isRollingWorkload, isService } from '../../objects/workloads/workloads.js';
import { FormerReleases } from '../../ownership/former-releases.js';
import { handoversOf } from '../../ownership/handover.js';
import { ManagerReader } from '../../ownership/manager-resources.js';
import { openSteps, sayCommands, sayOpenStep } from '../../ownership/open-steps.js';
import { reportedFindings } from '../../report/build.js';
import { findingsIn } from '../../report/schema.js';
import { mapLimited } from '../../system/async.js';
import { warning } from '../../util/findings.js';
import { type Capture, captureObject, sinceCapture, withoutDigests } from './capture-file.js';
import type { VerifySettings } from './options.js';
import { isSwitchedOff, type RunningReader, runningSince } from './running.js';
import type { VerifyObject } from './schema.js';
import { verifyObject } from './verification.js';

export async function verifyObjects(
  target: TargetRelease,
  source: Source,
  capture: Capture | undefined,
  options: VerifySettings,
  reader: RunningReader,
): Promise<VerifyObject[]> {
  const { cluster, release } = target;
  if (capture && capture.cluster.server !== cluster.ref.server)
    cluster.context.warn(
      warning(
        'assumed',
        `the capture was taken through ${capture.cluster.server}; if that is another cluster, every object shows as recreated`,
      ),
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
    ...former.map((object) => ({
      ...object,
      whole: object.live,
      rendered: { hook: false, generated: false },
      inRender: false,
    })),
  ];
  const formerReleases = new FormerReleases(cluster);
  const [managers, wording] = [new ManagerReader(cluster), wordingFor(cluster)];
  const holdings = await mapLimited(subjects, cluster.client.concurrency, async ({ live, resource, ...subject }) =>
    options.anyOwner || !live || !resource
      ? []
      : managers.formers(handoversOf(subject, live.metadata), { ...subject, resource }, (ref) =>
          rendered.has(keyOf(ref)),
        ),
  );
  const open = new Map(openSteps(holdings).map((steps, index) => [subjects[index], steps]));
  const workloads = observed.flatMap(wholeOf).filter(isRollingWorkload);
  const captured = new Map(capture?.objects.map((object) => [keyOf(object), object]));
  return mapLimited(subjects, cluster.client.concurrency, async (subject) => {
    const { live, whole, resource } = subject;
    const now = capture && live && whole && captureObject(subject, { ...whole, metadata: live.metadata }, capture.salt);
    const schema = now && resource && (await cluster.openApi.schemaOf({ ...subject, resource }));
    const before = subject.rendered.hook ? undefined : captured.get(keyOf(subject));
    const wasRunning = before?.pods !== undefined || before?.endpoints !== undefined;
    const judged = options.healthy && subject.inRender && !subject.rendered.hook;
    const running = whole && (wasRunning || (judged && isService(subject))) ? await reader.read(subject, whole) : {};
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
    const isOff = whole !== undefined && isSwitchedOff(subject, whole, workloads);
    const problem = judged && whole && !isOff ? await reader.problemOf(subject, whole, running) : undefined;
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
      ...reportedFindings([
        ...findingsIn(verified),
        ...steps.map((step) => warning('open-step', sayOpenStep(step, wording))),
      ]),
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

/** What is wrong with the release as a whole. */
export async function releaseFailures({ discovery }: Cluster, history: History | undefined): Promise<string[]> {
  if (!history) return [];
  const { latest, deployed } = history;
  const gone = [];
  for (const { apiVersion, kind } of await removedApis({ discovery }, deployed?.objects ?? []))
    if (!(await discovery.findSuccessor(apiVersion, kind)))
      gone.push(`the cluster no longer has the kind ${kind}, so the release's objects of that kind are gone`);
  return [
    ...(latest.status === 'deployed' ? [] : [`its last revision, ${latest.number}, is ${latest.status}`]),
    ...gone,
  ];
}
