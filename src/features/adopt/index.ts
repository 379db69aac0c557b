import type { AdoptionReport } from '../../adopt/schema.js';
import type { WithFindings } from '../../report/schema.js';
import { call } from '../../task/call.js';
import type { CallOptions } from '../../task/options.js';
import { applyTask } from './apply.js';
import { installTask, upgradeTask } from './deploy.js';
import type { applyOptions, installOptions, upgradeOptions } from './options.js';

export type AdoptOptions = CallOptions<typeof applyOptions>;
export type DeployOptions = CallOptions<typeof installOptions>;
type Adopted = Promise<WithFindings<AdoptionReport>>;

/** Stamps the release's ownership on the live objects that nobody owns, as the bare command does. */
export const adopt = (options: AdoptOptions) => call(applyTask, options) as Adopted;

/** Checks, adopts, runs `helm install` with the guard, and reads the result back. */
export const install = (options: DeployOptions) => call(installTask, options) as Adopted;

/** The same with `helm upgrade`. */
export const upgrade = (options: CallOptions<typeof upgradeOptions>) => call(upgradeTask, options) as Adopted;
