import { policyFor } from '../../adoption/step.js';
import type { TargetRelease } from '../../cluster/cluster.js';
import { FormerReleases } from '../../cluster/former-releases.js';
import { observe, readFormer } from '../../cluster/observe.js';
import type { Source } from '../../cluster/source.js';
import { decode } from '../../manifests/decode.js';
import { LIMITS } from '../../manifests/limits.js';
import { isSkipped } from '../../manifests/observed.js';
import { keyOf, refOf } from '../../model/kubernetes.js';
import { type Outcome, outcomeOf } from '../../report/outcome.js';
import { mapLimited } from '../../system/async.js';
import { readFileBounded } from '../../system/files.js';
import { type Capture, captureObject, parseCapture, sinceCapture } from './capture-file.js';
import { type Verification, type VerifyOptions, verifyObject } from './verification.js';

export async function readCapture(file: string): Promise<Capture> {
  return parseCapture(decode(await readFileBounded(file, 4 * LIMITS.inputBytes), file), file);
}

export async function verify(
  target: TargetRelease,
  source: Source,
  { capture, ...options }: VerifyOptions & { capture: Capture | undefined },
): Promise<Outcome<Verification>> {
  const { cluster, release } = target;
  if (capture && capture.cluster.server !== cluster.ref.server)
    cluster.context.notify({ code: 'other-server', server: capture.cluster.server });
  const [observed, history] = await Promise.all([
    observe(target, source, capture ? 'whole' : 'metadata'),
    options.anyOwner ? undefined : target.history(),
  ]);
  const rendered = new Set(observed.filter((object) => !isSkipped(object)).map(keyOf));
  const unrendered = (capture?.objects ?? []).filter((object) => !rendered.has(keyOf(object)));
  const former = await readFormer(cluster, unrendered.map(refOf), 'whole');
  const subjects = [
    ...observed.map((object) => ({ ...object, inRender: true })),
    ...former.map((object) => ({ ...object, rendered: { hook: false, generated: false }, inRender: false })),
  ];

  const formerReleases = new FormerReleases(cluster, policyFor(release));
  const captured = new Map(capture?.objects.map((object) => [keyOf(object), object]));
  const steps = await mapLimited(subjects, cluster.client.concurrency, async (subject) => {
    const { live, resource } = subject;
    const now = capture && live && captureObject(subject, live, capture.salt);
    const schema = now && resource && (await cluster.openApi.schemaOf({ ...subject, resource }));
    const fate = subject.rendered.hook ? undefined : sinceCapture(captured.get(keyOf(subject)), now, schema);
    const listedBy = options.anyOwner || !live ? [] : await formerReleases.stillListing(subject, live.metadata);
    return verifyObject({ ...subject, since: fate, listedBy }, release, history, options);
  });
  return outcomeOf(target, true, { steps });
}
