import { editedRevision, portableRecord, type RevisionEdit } from '../helm/releases/codec.js';
import { type History, listingMatcher, revisionsListing } from '../helm/releases/history.js';
import type { Revision } from '../helm/releases/revision.js';
import { locatedOf, refOf, type StringMap, someNames } from '../objects/kubernetes.js';
import { omitObjects } from '../objects/manifests/edit.js';
import { type Rendered, readObjects } from '../objects/manifests/objects.js';
import { describeRelease } from '../objects/marks.js';
import type { ObjectRef } from '../objects/refs.js';
import { count } from '../util/text.js';
import type { Wording } from '../util/wording.js';
import { type Action, asRead } from './action.js';
import { type Backup, type ConfirmHistory, type WriteStage, writeStage } from './plan.js';

/**
 * Takes the objects out of every revision. Helm deletes what the revision that it starts from has and the one that it
 * goes to lacks, so those it can start from come first: a run that is killed leaves no new way to lose an object.
 */
export function removeFromHistory(history: History, refs: ObjectRef[], annotations?: StringMap): WriteStage[] {
  const isNamed = listingMatcher(refs);
  const revisions = revisionsListing(history, refs);
  const listed = refs.filter((ref) =>
    revisions.some((revision) => revision.copiesOf(ref).length > 0 || revision.hasHook(ref)),
  );
  const summary = `take ${someNames(listed)} out of the history of ${describeRelease(history.release)}`;
  const ownCopy = history.asFound?.objects.some((object) => history.asFound && isNamed(history.asFound, object));
  return latestFirst(history, summary, ownCopy ? withOwnCopy(history, revisions) : revisions, (revision) => {
    const omit = (text: string, objects: Rendered[]) =>
      omitObjects(
        text,
        objects,
        objects.filter((object) => isNamed(revision, object)),
      );
    return rewrite(revision, {
      manifest: omit(revision.manifest, revision.objects),
      hook: (text) => omit(text, readObjects({ file: 'a stored hook', text }, { trusted: true })),
      annotations,
    });
  });
}

/** These revisions, and our own copy of the one "as found". */
export function withOwnCopy({ asFound }: History, revisions: Revision[]): Revision[] {
  return asFound ? [...revisions, asFound] : revisions;
}

/**
 * Leaves the release as `helm uninstall --keep-history` would, without touching an object. From then on an uninstall
 * only removes the records, and an upgrade fails; the manifests remain, for a rerun to finish from.
 */
export function retire(history: History, description: string, annotations: StringMap): WriteStage[] {
  const { latest, revisions } = history;
  const active = revisions.filter((revision) =>
    revision === latest ? revision.status !== 'uninstalled' : revision.status === 'deployed',
  );
  return latestFirst(history, `mark ${describeRelease(history.release)} as uninstalled`, active, (revision) =>
    rewrite(
      revision,
      revision === latest
        ? { info: { status: 'uninstalled', description }, annotations }
        : { info: { status: 'superseded' } },
    ),
  );
}

/** The latest revision goes last: without it an older one would stand for the release, and could be uninstalled. */
export function deleteHistory(history: History): WriteStage[] {
  return latestFirst(
    history,
    `delete the history of ${describeRelease(history.release)}`,
    withOwnCopy(history, history.revisions),
    deleteRecord,
  ).reverse();
}

/** Follows `removeFromHistory` of these objects, or without any `retire`, before anything relies on that edit. */
export function confirmHistory({ release, driver, latest }: History, unlisted?: ObjectRef[]): ConfirmHistory {
  return {
    type: 'confirm-history',
    summary: `confirm that ${describeRelease(release)} ${unlisted ? 'no longer lists them' : 'is still uninstalled'}`,
    objects: (unlisted ?? []).map(refOf),
    release,
    driver,
    latest: { number: latest.number, status: latest.status },
    expects: unlisted ? 'unlisted' : 'uninstalled',
  };
}

/** `earlier` is the file in which a run that was stopped saved the history while it was whole. */
export function backUpHistory(revisions: Revision[], file: string, { command }: Wording, earlier?: string): Backup {
  const saved = earlier
    ? `Saved what is left of the history in ${file}. The run that was stopped saved all of it in ${earlier}.`
    : `Saved the history in ${file}. It holds the release's values and Secrets.`;
  // A client-side apply would copy each record into an annotation, which has no room for it.
  const restore = command('kubectl', 'apply', '--server-side', '--force-conflicts', '-f', earlier ?? file);
  return {
    type: 'backup',
    summary: `save ${count(revisions.length, 'stored revision')} in a file`,
    objects: revisions.map((revision) => ({ ...refOf(revision.record), content: portableRecord(revision) })),
    file,
    notice: `${saved}\nTo restore it (the next upgrade then marks the objects again):\n  ${restore}\n`,
  };
}

export function rewrite(revision: Revision, edit: RevisionEdit): Action {
  return store(editedRevision(revision, edit), revision);
}

/** Writes a revision's record, over the `stored` one if there is one. That may be one which the same plan creates. */
export function store(revision: Revision, stored: Revision | undefined): Action {
  const write = { target: locatedOf(revision.record), body: portableRecord(revision) };
  return stored ? { type: 'replace', ...write, precondition: preconditionOf(stored) } : { type: 'create', ...write };
}

export function deleteRecord(revision: Revision): Action {
  return { type: 'delete', target: locatedOf(revision.record), precondition: preconditionOf(revision) };
}

function preconditionOf({ record: { live } }: Revision) {
  return live.metadata.uid ? asRead(live.metadata) : undefined;
}

/** Stages for the latest revision, the deployed one and the others. */
export function latestFirst(
  history: History,
  summary: string,
  among: Revision[],
  act: (revision: Revision) => Action | Action[],
): WriteStage[] {
  const rank = (revision: Revision) => (revision === history.latest ? 0 : revision === history.deployed ? 1 : 2);
  return [0, 1, 2]
    .map((turn) => writeStage('history', among.filter((revision) => rank(revision) === turn).flatMap(act), { summary }))
    .filter(({ actions }) => actions.length > 0);
}
