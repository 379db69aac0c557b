import { captureResult } from '../cli/reports/adoption.js';
import { diffResult } from '../cli/reports/diff.js';
import { verifyResult } from '../cli/reports/verify.js';
import type { CheckOptions } from '../model/options.js';
import type { WithFindings } from '../model/report.js';
import type { AdoptionReport } from '../model/reports/adoption.js';
import type { DiffReport } from '../model/reports/diff.js';
import type { VerifyReport } from '../model/reports/verify.js';
import { capture as captureObjects } from '../operations/capture.js';
import { diff as predictUpgrade } from '../operations/diff.js';
import { readCapture, verify as verifyRelease } from '../operations/verify.js';
import { callOnSource, helmArgumentsOf } from './call.js';
import type { SourceOptions } from './options.js';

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
