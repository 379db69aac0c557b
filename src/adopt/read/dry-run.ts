import { ApiError, type Cause, hasCode, isNotFound } from '../../kube/api-error.js';
import { type Client, INVALID_OBJECT } from '../../kube/client.js';
import { type DryRunResult, dryRunResult } from '../../kube/dry-run-reply.js';
import { type Write, writeObject } from '../../kube/objects.js';
import { merge } from '../../objects/compare/merge.js';
import { mergePatch } from '../../objects/compare/merge-patch.js';
import { type HelmFailure, type HelmWrite, type Method, mergeRules } from '../../objects/compare/prediction.js';
import {
  type Depth,
  isCustomResource,
  type Located,
  type PartialObject,
  type ReadAs,
} from '../../objects/kubernetes.js';
import { FIELD_MANAGER, HELM_FIELD_MANAGER } from '../../objects/marks.js';
import { groupBy } from '../../util/collections.js';
import { asMap, dig, type JsonMap } from '../../util/json.js';

/** How the object's field managers will differ from today's by the time Helm applies. */
export interface ManagerChanges {
  /** Whether a conflict with this manager over this field will be gone. */
  yields(manager: string, field: string): boolean;
  /** The fields under Helm's name will be released, so the dry run must not count them as its own. */
  helmReleased: boolean;
}

/** With only the object's metadata at hand, a client-side write is sent whole, and the server merges it. */
type DryWrite = HelmWrite | (Pick<HelmWrite, 'method' | 'desired'> & { live: PartialObject; schema?: undefined });

export async function dryRunUpdate(
  client: Client,
  object: Located,
  write: DryWrite,
  changes: ManagerChanges,
): Promise<DryRunResult> {
  const { desired, live, method } = write;
  const send = async (type: Write['type'], body: unknown, query: Write['query'] = {}) => {
    if (write.schema) return dryRun(client, object, { type, body, query, depth: 'whole' });
    const reply = await dryRun(client, object, { type, body, query, depth: 'metadata' });
    return reply instanceof ApiError ? reply : undefined;
  };

  if (method === 'replace') {
    const { resourceVersion } = live.metadata;
    const reply = await send('replace', { ...desired, metadata: { ...asMap(desired.metadata), resourceVersion } });
    // A changed resourceVersion is a race, which the stamp will meet and handle.
    return dryRunResult(hasCode(reply, 409) ? undefined : reply);
  }
  if (method === 'client') {
    if (!write.schema) return dryRunResult(await send(isCustomResource(object) ? 'merge' : 'strategic', desired));
    const merged = merge(write.live, desired, write.previous, mergeRules(write));
    return dryRunResult(await send('merge', mergePatch(write.live, merged)));
  }

  const query = {
    fieldValidation: 'Strict',
    ...(changes.helmReleased && { fieldManager: `${FIELD_MANAGER}-preflight` }),
  };
  const reply = await send('apply', desired, query);
  if (!hasCode(reply, 409)) return applyResult(reply);
  const conflicts = (reply.status?.causes ?? [])
    .map(conflictOf)
    .filter(({ manager, field }) => !changes.yields(manager, field));
  const forced = dryRunResult(await send('apply', desired, { ...query, force: 'true' }));
  const failures = groupBy(conflicts, ({ manager }) => manager).map(
    (same): HelmFailure => ({
      cause: 'field-conflict',
      manager: same[0].manager,
      fields: same.map(({ field }) => field.replace(/^\./, '')),
    }),
  );
  return { after: forced.after, failures: [...forced.failures, ...failures] };
}

/** Only what is wrong with the object itself counts: its namespace or its account may well arrive with it. */
export async function dryRunCreate(
  client: Client,
  object: Located,
  body: JsonMap,
  method: Method,
): Promise<HelmFailure[]> {
  const applies = method === 'server' && Boolean(dig(body, 'metadata', 'name'));
  const query: Write['query'] = applies ? { fieldValidation: 'Strict' } : {};
  const reply = await dryRun(client, object, { type: applies ? 'apply' : 'create', body, query, depth: 'metadata' });
  const isDenied =
    hasCode(reply, 403) &&
    /exceeded quota|failed quota|denied (?:the )?request|violates PodSecurity/.test(reply.status?.message ?? '');
  if (isDenied) return [{ cause: 'denied', detail: reply.detail }];
  return hasCode(reply, 400, 422, 500) ? applyResult(reply).failures : [];
}

const NOT_APPLICABLE = /field not declared in schema|duplicate entries for key|strict decoding error|omits key field/;

function applyResult<L>(reply: L | ApiError | undefined): DryRunResult<L> {
  return reply instanceof ApiError && NOT_APPLICABLE.test(reply.detail)
    ? { failures: [{ cause: 'not-applicable', detail: reply.detail }] }
    : dryRunResult(reply);
}

/** The object, the server's refusal of it, or undefined when it is gone. Any other trouble is thrown. */
export async function dryRun<D extends Depth>(
  client: Client,
  object: Located,
  write: Write<D>,
): Promise<ReadAs<D> | ApiError | undefined> {
  const query = { fieldManager: HELM_FIELD_MANAGER, ...write.query, dryRun: 'All' };
  try {
    return await writeObject(client, object, { ...write, query });
  } catch (error) {
    if (isNotFound(error)) return undefined;
    if (!(error instanceof ApiError) || !error.status) throw error;
    if ([400, 403, 409, 413, 422].includes(error.code) || INVALID_OBJECT.test(error.status.message)) return error;
    throw error;
  }
}

function conflictOf({ message, field }: Cause): { manager: string; field: string } {
  return { manager: /^conflict with "(.*?)"/.exec(message)?.[1] ?? message, field };
}
