import type { Rendered } from '../../objects/manifests/objects.js';
import { GUARD_MARKER, RECORD, RESOURCE_POLICY } from '../../objects/marks.js';
import type { ObjectRef } from '../../objects/refs.js';
import { Failure } from '../../util/errors.js';
import { asList, asText, dig, toJson } from '../../util/json.js';
import type { History } from './history.js';
import type { Revision } from './revision.js';

/** A copy of the object that shows that it was guarded. */
export type GuardMemory = (ref: ObjectRef) => Rendered | undefined;

const memories = new WeakMap<History, GuardMemory>();

/** What the release's revisions remember of the guard, newest first. Helm can erase the live record, but not these. */
export function guardMemory(history: History | undefined): GuardMemory {
  if (!history) return () => undefined;
  const known = memories.get(history);
  if (known) return known;
  const witnesses = history.revisions.flatMap(witness);
  const memory: GuardMemory = (ref) => {
    for (const { revision, showsGuard } of witnesses) {
      const copy = revision.copiesOf(ref).find(showsGuard);
      if (copy) return copy;
    }
    return undefined;
  };
  memories.set(history, memory);
  return memory;
}

function witness(revision: Revision): { revision: Revision; showsGuard(copy: Rendered): boolean }[] {
  // Most revisions guard nothing, and need not be parsed to show it.
  if (!revision.json.includes(RESOURCE_POLICY)) return [];
  try {
    const chartMayKeep = mentionsPolicy(revision);
    // Early releases wrote no marker. A keep that cannot be the chart's came from a post-renderer.
    const wasAdded = ({ keep, document }: Rendered) =>
      keep && !chartMayKeep && !/^# Source: [^/]+\/charts\//m.test(document.text);
    const showsGuard = (copy: Rendered) =>
      copy.annotations[GUARD_MARKER] !== undefined ||
      (copy.keep && copy.annotations[RECORD] !== undefined) ||
      wasAdded(copy);
    return revision.objects.some(showsGuard) ? [{ revision, showsGuard }] : [];
  } catch (error) {
    // Helm passes over a damaged revision too.
    if (error instanceof Failure) return [];
    throw error;
  }
}

/** Helm stores no subcharts, so a chart that has any may get a keep from their named templates. */
function mentionsPolicy({ body }: Revision): boolean {
  const files = [...asList(dig(body, 'chart', 'templates')), ...asList(dig(body, 'chart', 'files'))];
  return (
    asList(dig(body, 'chart', 'metadata', 'dependencies')).length > 0 ||
    toJson([dig(body, 'chart', 'values'), body.config]).includes('resource-policy') ||
    files.some((file) => Buffer.from(asText(dig(file, 'data')) ?? '', 'base64').includes('resource-policy'))
  );
}
