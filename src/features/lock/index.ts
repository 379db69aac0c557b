import { targetRelease } from '../../cluster/cluster.js';
import { wordingFor } from '../../cluster/wording.js';
import type { LockOptions } from '../../model/options.js';
import type { WithFindings } from '../../report/schema.js';
import { call } from '../../task/call.js';
import type { ReleaseOptions } from '../../task/options.js';
import { lockResult } from './report.js';
import { lock as lockRelease } from './run.js';
import type { LockReport } from './schema.js';

export type { LockState } from './plan.js';
export type { LockOptions, LockReport };

/** Has the API server refuse to delete the release's adopted objects, and resolves once it does. */
export async function lock(options: ReleaseOptions & LockOptions): Promise<WithFindings<LockReport>> {
  return call(options, async (cluster) =>
    lockResult(await lockRelease(targetRelease(cluster, options.release), options), wordingFor(cluster)),
  );
}
