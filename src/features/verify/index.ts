import type { AdoptionReport } from '../../adopt/schema.js';
import type { WithFindings } from '../../report/schema.js';
import { call } from '../../task/call.js';
import { asksForAll } from '../../task/every-release.js';
import type { CallOptions } from '../../task/options.js';
import { captureTask } from './capture.js';
import type { captureOptions, verifyAllOptions, verifyOptions } from './options.js';
import type { VerifyAllReport, VerifyReport } from './schema.js';
import { verifyAllTask, verifyTask } from './verify.js';

export type { SinceCapture, VerifyAllReport, VerifyObject, VerifyReport } from './schema.js';
export type VerifyOptions = CallOptions<typeof verifyOptions>;
export type VerifyAllOptions = CallOptions<typeof verifyAllOptions> & { all: true };

/** Saves the live objects in the file `to`, for `verify`. */
export const capture = (options: CallOptions<typeof captureOptions>) =>
  call(captureTask, options) as Promise<WithFindings<AdoptionReport>>;

/** Reads the cluster back. It resolves also when a check fails: see `summary.failed`. */
export function verify(options: VerifyAllOptions): Promise<VerifyAllReport>;
export function verify(options: VerifyOptions): Promise<WithFindings<VerifyReport>>;
export function verify(options: VerifyOptions | VerifyAllOptions): Promise<VerifyReport | VerifyAllReport> {
  return asksForAll(options) ? call(verifyAllTask, options) : call(verifyTask, options);
}
