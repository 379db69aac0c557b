import { clientPatch } from '../compare/client-patch.js';
import { ApiError, type Cause, hasCode, isNotFound } from '../kube/api-error.js';
import { SCHEMA_MISMATCH } from '../kube/client.js';
import { type Depth, type Write, writeObject } from '../kube/objects.js';
import { groupBy } from '../model/collections.js';
import { asMap, type JsonMap } from '../model/json.js';
import { isCustomResource, type LiveObject } from '../model/kubernetes.js';
import { FIELD_MANAGER, HELM_FIELD_MANAGER } from '../model/marks.js';
import type { Method } from './apply-method.js';
import type { Observed, Present } from './observe.js';
import type { Session } from './session.js';

/** What the server says to one of Helm's writes, sent as a dry run. */
export interface Rehearsal {
  /** The object as it would be, when the server accepts it. */
  after?: LiveObject | undefined;
  failures: string[];
}

export interface Script {
  method: Method;
  desired: JsonMap;
  /** The object in the release's stored manifest. */
  previous?: JsonMap | undefined;
  /** How much of the live object we hold, and want back. */
  depth: Depth;
  /** Whether a conflict with this manager over this field will be gone by the time Helm applies. */
  yields(manager: string, field: string): boolean;
  /** The claims that stand under Helm's name will be released first, so the rehearsal must not count them as its own. */
  helmReleased: boolean;
}

export async function rehearse(session: Session, object: Present, script: Script): Promise<Rehearsal> {
  const { desired, depth, method } = script;
  const send = (type: Write['type'], body: unknown, query: Write['query'] = {}) =>
    dryRun(session, object, { type, body, query, depth });

  if (method === 'replace') {
    const { resourceVersion } = object.live.metadata;
    const reply = await send('replace', { ...desired, metadata: { ...asMap(desired.metadata), resourceVersion } });
    // A changed resourceVersion is a race, which the stamp will meet and handle.
    return verdict(hasCode(reply, 409) ? undefined : reply);
  }
  if (method === 'client') {
    const strategic = !isCustomResource(object);
    const patch = depth === 'whole' ? clientPatch(object.live, desired, script.previous ?? {}, strategic) : desired;
    return verdict(await send(strategic ? 'strategic' : 'merge', patch));
  }

  const query = {
    fieldValidation: 'Strict',
    ...(script.helmReleased ? { fieldManager: `${FIELD_MANAGER}-preflight` } : {}),
  };
  const reply = await send('apply', desired, query);
  if (!hasCode(reply, 409)) return verdict(reply);
  const conflicts = (reply.status?.causes ?? [])
    .map(conflictOf)
    .filter(({ manager, field }) => !script.yields(manager, field));
  const forced = verdict(await send('apply', desired, { ...query, force: 'true' }));
  const failures = groupBy(conflicts, ({ manager }) => manager).map((fields) => {
    return `${fields.map(({ field }) => field.replace(/^\./, '')).join(', ')}: conflict with field manager "${fields[0].manager}"`;
  });
  return { after: forced.after, failures: [...forced.failures, ...failures] };
}

/** Only what is wrong with the object itself counts: its namespace or its account may well arrive with it. */
export async function rehearseCreate(
  session: Session,
  object: Observed,
  desired: JsonMap,
  method: Method,
): Promise<string[]> {
  const query: Write['query'] = method === 'server' ? { fieldValidation: 'Strict' } : {};
  const reply = await dryRun(session, object, { type: 'create', body: desired, query, depth: 'metadata' });
  return hasCode(reply, 400, 422) ? [reply.detail] : [];
}

/** The object, the server's refusal of it, or undefined when it is gone. Any other trouble is thrown. */
export async function dryRun(
  session: Session,
  object: Observed,
  write: Write,
): Promise<LiveObject | ApiError | undefined> {
  try {
    return await writeObject(session.client, object, {
      ...write,
      query: { fieldManager: HELM_FIELD_MANAGER, ...write.query, dryRun: 'All' },
    });
  } catch (error) {
    if (isNotFound(error)) return undefined;
    if (!(error instanceof ApiError) || !error.status) throw error;
    if ([400, 403, 409, 413, 422].includes(error.code) || SCHEMA_MISMATCH.test(error.status.message)) return error;
    throw error;
  }
}

function verdict(reply: LiveObject | ApiError | undefined): Rehearsal {
  if (!(reply instanceof ApiError)) return { after: reply, failures: [] };
  // That is about us, not about the object.
  if (isUnauthorised(reply)) throw reply;
  return { failures: [reply.detail] };
}

export function isUnauthorised(error: unknown): boolean {
  return (
    hasCode(error, 403) &&
    /User ".*" cannot \w+ resource|attempting to grant RBAC permissions/.test(error.status?.message ?? '')
  );
}

function conflictOf({ message, field }: Cause): { manager: string; field: string } {
  return { manager: /^conflict with "(.*?)"/.exec(message)?.[1] ?? message, field };
}
