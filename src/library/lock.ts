import { wordingFor } from '../cli/prose/wording.js';
import { lockResult } from '../cli/reports/lock.js';
import { targetRelease } from '../engine/cluster.js';
import type { LockOptions } from '../model/options.js';
import type { WithFindings } from '../model/report.js';
import type { LockReport } from '../model/reports/lock.js';
import { lock as lockRelease } from '../operations/lock.js';
import { call } from './call.js';
import type { ReleaseOptions } from './options.js';

export type { LockState } from '../model/reports/lock-states.js';
export type { LockOptions, LockReport };

/** Has the API server refuse to delete the release's adopted objects, and resolves once it does. */
export async function lock(options: ReleaseOptions & LockOptions): Promise<WithFindings<LockReport>> {
  return call(options, async (cluster) =>
    lockResult(await lockRelease(targetRelease(cluster, options.release), options), wordingFor(cluster)),
  );
}
