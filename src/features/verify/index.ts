import { diffResult } from '../../adoption/changes.js';
import { captureResult } from '../../adoption/report.js';
import type { AdoptionReport } from '../../adoption/schema.js';
import type { CheckOptions } from '../../model/options.js';
import type { DiffReport } from '../../report/changes.js';
import type { WithFindings } from '../../report/schema.js';
import { callOnSource, helmArgumentsOf } from '../../task/call.js';
import type { SourceOptions } from '../../task/options.js';
import { diff as predictUpgrade } from '../diff/run.js';
import { capture as captureObjects } from './capture.js';
import { verifyResult } from './report.js';
import type { VerifyReport } from './schema.js';
import { readCapture, verify as verifyRelease } from './verify.js';

export type DiffOptions = SourceOptions & CheckOptions;

export interface VerifyOptions extends SourceOptions {
  /** A file that `capture` wrote. */
  since?: string | undefined;
  deployed?: boolean | undefined;
  anyOwner?: boolean | undefined;
}

/** What the next upgrade would do. It resolves whether or not there are differences. */
export async function diff(options: DiffOptions): Promise<WithFindings<DiffReport>> {
  return callOnSource(options, async (target, source, wording) =>
    diffResult(await predictUpgrade(target, source, helmArgumentsOf('upgrade', options), options), wording),
  );
}

/** Saves the live objects in the file `to`, for `verify`. */
export async function capture(options: SourceOptions & { to: string }): Promise<WithFindings<AdoptionReport>> {
  return callOnSource(options, async (target, source) =>
    captureResult(await captureObjects(target, source, options.to), options.to),
  );
}

/** Reads the cluster back. It resolves also when a check fails: see `summary.failed`. */
export async function verify(options: VerifyOptions): Promise<WithFindings<VerifyReport>> {
  return callOnSource(options, async (target, source) => {
    const saved = options.since === undefined ? undefined : await readCapture(options.since);
    return verifyResult(await verifyRelease(target, source, { ...options, capture: saved }), options);
  });
}
