import type { HelmFailure } from '../objects/compare/prediction.js';
import type { LiveObject } from '../objects/kubernetes.js';
import { unique } from '../util/collections.js';
import { ApiError, hasCode } from './api-error.js';

/** What the server says to one of Helm's writes, sent as a dry run. */
export interface DryRunResult<L = LiveObject> {
  /** The object as it would be, when the server accepts it. */
  after?: L | undefined;
  failures: HelmFailure[];
}

export function dryRunResult<L>(reply: L | ApiError | undefined): DryRunResult<L> {
  if (!(reply instanceof ApiError)) return { after: reply, failures: [] };
  // That is about us, not about the object.
  if (isUnauthorised(reply)) throw reply;
  const fields = unique((reply.status?.causes ?? []).map(({ field }) => field).filter(Boolean));
  return { failures: [{ cause: 'rejected', detail: reply.detail, fields }] };
}

export function isUnauthorised(error: unknown): boolean {
  return (
    hasCode(error, 403) &&
    /User ".*" cannot \w+ resource|attempting to grant RBAC permissions/.test(error.status?.message ?? '')
  );
}
