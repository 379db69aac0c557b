import type { Secrecy } from '../../objects/secrets/secrecy.js';
import type { FailedCall } from '../../task/task.js';
import type { JsonMap } from '../../util/json.js';
import type { TriedDeploy } from './deploy.js';
import type { Comparison } from './plan/distance.js';
import type { LiveCopy } from './plan/objects.js';
import type { Assignment, Setting } from './plan/settings.js';

export interface ValuesOutcome {
  call: Pick<FailedCall, 'release' | 'cluster'>;
  given: JsonMap;
  /** The given values that stay out of the file. */
  withheld: Assignment[];
  settings: Setting[];
  state: Comparison;
  /** What a deploy with these values would do. */
  tried: TriedDeploy;
  live: LiveCopy[];
  fills: Map<string, Set<string>>;
  secrecy: Secrecy;
  renders: number;
  file: string | null;
}
