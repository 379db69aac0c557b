import type { Cluster } from '../helm/cluster.js';
import { asFailure, type Failure, Refusal } from '../util/errors.js';
import { type Attribution, UNKNOWN_IDENTITY } from './record.js';

/** Who is writing, when and why. */
export interface Author {
  attribution: Attribution;
  /** The server named no identity, or `failure` kept us from asking. */
  unknown: boolean;
  failure?: Failure | undefined;
}

/** Plain adoption does not depend on the answer, so no trouble with this one request is thrown. */
export async function identify(cluster: Cluster, reason: string | undefined): Promise<Author> {
  const author = (by: string | undefined, failure?: Failure) => ({
    attribution: { by: by ?? UNKNOWN_IDENTITY, at: new Date().toISOString(), reason },
    unknown: by === undefined,
    failure,
  });
  return cluster.identity().then(author, (error: unknown) => author(undefined, asFailure(error)));
}

/** Why `action` may not go on, when nobody could be named for it. */
export function unattributed({ unknown, failure }: Author, action: string): Failure | undefined {
  if (!unknown) return undefined;
  return (
    failure ??
    new Refusal(
      `${action} must be attributed, and the API server names no identity for these credentials. Nothing was changed.`,
      'Use credentials for which `kubectl auth whoami` prints a user name.',
    )
  );
}
