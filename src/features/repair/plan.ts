/** What is wrong with each record of a history, and the write that mends it. */

import type { RevisionEdit } from '../../helm/releases/codec.js';
import { type History, RESTORED_FROM } from '../../helm/releases/history.js';
import type { Revision } from '../../helm/releases/revision.js';
import { locatedOf } from '../../objects/kubernetes.js';
import { type Edit, editStream } from '../../objects/manifests/edit.js';
import { type Rendered, readObjects } from '../../objects/manifests/objects.js';
import { type Action, asRead } from '../../plan/action.js';
import { rewrite } from '../../plan/history.js';
import { unique } from '../../util/collections.js';
import { asList, asMap, asText, dig } from '../../util/json.js';

export interface ClusterFacts {
  /** For a kind that the cluster no longer serves: the API version that has it now, or null if none does. */
  successorOf(object: Rendered): string | null | undefined;
  /** A restored copy lists it, and it is the original's, as a cluster-scoped object is. */
  isOriginals(object: Rendered, revision: Revision): boolean;
}

export interface Repair {
  revision: Revision;
  reasons: string[];
  action: Action | undefined;
}

const statusOf = ({ body }: Revision) => asText(dig(body, 'info', 'status')) ?? 'unknown';
const isUnfinished = (status: string) => status.startsWith('pending') || status === 'uninstalling';

/** When the unfinished operation of this history last showed a sign of life. Undefined when it has none. */
export function lastActivity({ revisions }: History): { status: string; at: number } | undefined {
  const newest = revisions.find(({ isDamaged }) => !isDamaged);
  if (!newest || !isUnfinished(statusOf(newest))) return undefined;
  const { info, hooks } = newest.body;
  const times = [
    dig(info, 'last_deployed'),
    dig(info, 'deleted'),
    ...asList(hooks).flatMap((hook) => Object.values(asMap(dig(hook, 'last_run')))),
  ];
  return { status: statusOf(newest), at: Math.max(0, ...times.map((time) => Date.parse(String(time)) || 0)) };
}

export function planRepair({ revisions }: History, facts: ClusterFacts): Repair[] {
  const readable = revisions.filter(({ isDamaged }) => !isDamaged);
  const [newest] = readable;
  // Helm passes over a damaged record, but cannot create its next revision under that record's name.
  const isInTheWay = (revision: Revision) =>
    revision.isDamaged && (revision.number > (newest?.number ?? 0) || revision.status === 'deployed');
  const hasNoneDeployed = !readable.some((revision) => statusOf(revision) === 'deployed');

  return revisions.map((revision): Repair => {
    const { record } = revision;
    if (isInTheWay(revision))
      return {
        revision,
        reasons: ['is damaged, so it is deleted'],
        action: { type: 'delete', target: locatedOf(record), precondition: asRead(record.live.metadata) },
      };
    if (revision.isDamaged) return { revision, reasons: [], action: undefined };

    const status = repairedStatus(revision, revision === newest && hasNoneDeployed);
    const reasons = status ? [status.reason] : [];
    const { restoredFrom } = revision;
    if (restoredFrom) reasons.push(`names the namespace "${restoredFrom}" of its original, and gets its own`);
    const mend = (text: string, objects: Rendered[]) => {
      const edits = objects.flatMap((object) =>
        repairedObject(object, revision, facts).map(({ edit, reason }) => {
          reasons.push(reason);
          return [object, edit] as const;
        }),
      );
      if (edits.length > 0 && edits.filter(([, edit]) => edit === 'omit').length === objects.length) return '';
      return editStream(text, objects, new Map(edits));
    };
    const action = rewrite(revision, {
      info: status?.info,
      release: restoredFrom ? revision.release : undefined,
      annotations: restoredFrom ? { [RESTORED_FROM]: restoredFrom } : undefined,
      manifest: mend(revision.manifest, revision.objects),
      hook: (text) => mend(text, readObjects({ file: 'a stored hook', text }, { trusted: true })),
    });
    return { revision, reasons: unique(reasons), action: reasons.length > 0 ? action : undefined };
  });
}

/** Helm upgrades from a failed revision as from any other. `standsAlone` says that no record is left that is deployed. */
function repairedStatus(
  revision: Revision,
  standsAlone: boolean,
): { info: RevisionEdit['info']; reason: string } | undefined {
  const status = statusOf(revision);
  if (isUnfinished(status))
    return {
      info: { status: 'failed', description: `Left ${status}, and marked as failed by kubectl-adopt repair` },
      reason: `was left ${status}, and is marked as failed`,
    };
  if (standsAlone && status === 'superseded')
    return { info: { status: 'deployed' }, reason: 'is the newest that is left, and is marked as deployed' };
  return status === revision.status
    ? undefined
    : { info: { status }, reason: `is labelled ${revision.status}, and gets its true status ${status}` };
}

function repairedObject(object: Rendered, revision: Revision, facts: ClusterFacts): { edit: Edit; reason: string }[] {
  const { apiVersion, kind, name } = object;
  const successor = facts.successorOf(object);
  if (successor === null)
    return [{ edit: 'omit', reason: `loses its ${kind} objects, since the cluster no longer serves that kind` }];
  if (facts.isOriginals(object, revision))
    return [{ edit: 'omit', reason: `loses ${kind}/${name}, which is the original's` }];
  const moves = revision.restoredFrom !== undefined && object.namespace === revision.restoredFrom;
  if (!successor && !moves) return [];
  const edit = {
    content: { ...object.content(), apiVersion: successor ?? apiVersion },
    ...(moves && { namespace: revision.record.namespace }),
  };
  return [
    {
      edit,
      reason: successor
        ? `has ${kind} in ${apiVersion}, which becomes ${successor}`
        : 'has objects that name that namespace too',
    },
  ];
}
