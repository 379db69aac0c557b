import { type Capture, captureObject, parseCapture, since } from '../compare/capture.js';
import type { Revision } from '../helm/storage.js';
import { decode } from '../manifests/decode.js';
import { LIMITS } from '../manifests/limits.js';
import { keyOf, type LiveObject, refOf } from '../model/kubernetes.js';
import { sparedByUpgrade } from '../model/marks.js';
import type { SinceCapture, VerifyObject, VerifyReport } from '../model/report.js';
import { classify, type Facts } from '../ownership/classify.js';
import { requireRecord } from '../ownership/record.js';
import { readFileBounded } from '../system/files.js';
import { policyFor, STATES } from './adopt.js';
import { isSkipped, observe, readFormer } from './observe.js';
import { buildReport, countStates, type Outcome, type Session } from './session.js';
import type { Source } from './source.js';

export interface VerifyOptions {
  deployed: boolean;
  anyOwner: boolean;
  capture: Capture | undefined;
}

type Subject = Facts & { live: LiveObject | undefined; inRender: boolean };

export async function readCapture(file: string): Promise<Capture> {
  return parseCapture(decode(await readFileBounded(file, 4 * LIMITS.inputBytes), file), file);
}

/** Judges by what the cluster holds now, never by what an earlier run reported. */
export async function verify(session: Session, source: Source, options: VerifyOptions): Promise<Outcome<VerifyReport>> {
  const { capture, anyOwner } = options;
  if (capture && capture.cluster.server !== session.cluster.server) {
    session.warn(
      `the capture was taken through ${capture.cluster.server}; if that is another cluster, every object shows as recreated`,
    );
  }
  const [observed, stored] = await Promise.all([
    observe(session, source, capture ? 'whole' : 'metadata'),
    anyOwner ? undefined : session.stored(),
  ]);
  const rendered = new Set(observed.filter((object) => !isSkipped(object)).map(keyOf));
  const former = await readFormer(
    session,
    (capture?.objects ?? []).filter((object) => !rendered.has(keyOf(object))).map(refOf),
    'whole',
  );
  const subjects: Subject[] = [
    ...observed.map((object) => ({ ...object, inRender: true })),
    ...former.map((object) => ({ ...object, rendered: { hook: false, generated: false }, inRender: false })),
  ];

  const captured = new Map(capture?.objects.map((object) => [keyOf(object), object]));
  const objects = subjects.map((subject) => {
    const now = capture && subject.live && captureObject(subject, subject.live, capture.salt);
    const history = subject.rendered.hook ? undefined : since(captured.get(keyOf(subject)), now);
    return judge(session, subject, stored?.deployed, history, options);
  });
  return { report: buildReport(session, true, summarise(objects, options), objects) };
}

function judge(
  session: Session,
  subject: Subject,
  revision: Revision | undefined,
  history: SinceCapture | undefined,
  options: VerifyOptions,
): VerifyObject {
  const decision = classify(subject, policyFor(session, {}));
  const { state } = decision;
  const metadata = state === 'skipped' ? undefined : subject.live?.metadata;
  const copies = revision?.copiesOf(subject) ?? [];
  const deployed = copies.length > 0;
  const inManifest = deployed && copies.every(({ keep }) => keep);
  const guard =
    metadata && sparedByUpgrade(metadata) ? (inManifest ? 'both' : 'live') : inManifest ? 'manifest' : 'none';

  const record = metadata && requireRecord(subject, metadata);
  const failures: string[] = [];
  const warnings = state === 'owned' || state === 'skipped' ? [...decision.warnings] : [];
  const strict = options.deployed ? failures : warnings;
  if (history?.fate === 'deleted' || history?.fate === 'recreated')
    failures.push(`was ${history.fate} since the capture`);
  if (subject.inRender && state === 'absent' && options.deployed) failures.push('does not exist');
  if (subject.inRender && metadata && !options.anyOwner) {
    if (state !== 'owned')
      failures.push(`is not owned by the release: it ${state === 'adoptable' ? 'has no owner' : decision.reason}`);
    else if (!deployed) strict.push("is stamped, but not yet deployed: it is not in the release's stored manifest");
    else if (guard === 'live') strict.push('is guarded on the live side only: an uninstall would delete it');
    else if (guard === 'manifest') strict.push('is guarded in the stored manifest only: a rollback would delete it');
    else if (guard === 'none' && record?.guard === 'ours')
      strict.push('has lost its guard: an upgrade ran without the post-renderer');
    if (state === 'owned' && !deployed && guard === 'live')
      warnings.push('is guarded on the live side only: a failed atomic install would delete it');
  }
  const reason = subject.inRender ? decision.reason : 'is in the capture, and no longer rendered';
  const adoptedBy = record?.by ?? null;
  return { ...refOf(subject), state, reason, warnings, deployed, guard, adoptedBy, failures, since: history };
}

function summarise(objects: VerifyObject[], { capture, anyOwner }: VerifyOptions): Record<string, number> {
  const total = (matches: (object: VerifyObject) => unknown) => objects.filter(matches).length;
  const ours = (object: VerifyObject) => object.state === 'owned' && !anyOwner;
  return {
    ...countStates(STATES, objects),
    notDeployed: total((object) => ours(object) && !object.deployed),
    halfGuarded: total((object) => ours(object) && ['live', 'manifest'].includes(object.guard)),
    ...(capture && {
      deleted: total(({ since }) => since?.fate === 'deleted'),
      recreated: total(({ since }) => since?.fate === 'recreated'),
      changed: total(({ since }) => since?.changedFields.length),
      podTemplatesChanged: total(({ since }) => since?.podTemplateChanged),
    }),
    failed: total(({ failures }) => failures.length),
  };
}
