import type { AdoptionReport } from '../../adopt/schema.js';
import type { WithFindings } from '../../report/schema.js';
import { call } from '../../task/call.js';
import type { CallOptions } from '../../task/options.js';
import { captureTask } from './capture.js';
import type { captureOptions, verifyOptions } from './options.js';
import type { VerifyReport } from './schema.js';
import { verifyTask } from './verify.js';

export type { SinceCapture, VerifyObject, VerifyReport } from './schema.js';
export type VerifyOptions = CallOptions<typeof verifyOptions>;

/** Saves the live objects in the file `to`, for `verify`. */
export const capture = (options: CallOptions<typeof captureOptions>) =>
  call(captureTask, options) as Promise<WithFindings<AdoptionReport>>;

/** Reads the cluster back. It resolves also when a check fails: see `summary.failed`. */
export const verify = (options: VerifyOptions) => call(verifyTask, options) as Promise<WithFindings<VerifyReport>>;
