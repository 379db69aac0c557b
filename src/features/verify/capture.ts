import { randomBytes } from 'node:crypto';
import { type AdoptionStep, classified, policyFor } from '../../adoption/step.js';
import type { TargetRelease } from '../../cluster/cluster.js';
import { observe } from '../../cluster/observe.js';
import type { Source } from '../../cluster/source.js';
import { isPresent, isSkipped } from '../../manifests/observed.js';
import { type Outcome, outcomeOf } from '../../report/outcome.js';
import { writeAtomically } from '../../system/files.js';
import { CAPTURE_KIND, CAPTURE_VERSION, type Capture, captureObject } from './capture-file.js';

export async function capture(
  target: TargetRelease,
  source: Source,
  file: string,
): Promise<Outcome<AdoptionStep> & { captured: number }> {
  const { release, cluster } = target;
  const observed = await observe(target, source, 'whole');
  const salt = randomBytes(32).toString('hex');
  // Helm replaces hooks on every run, so theirs would be recreates that prove nothing.
  const objects = observed
    .filter(isPresent)
    .filter((object) => !isSkipped(object))
    .map((object) => captureObject(object, object.live, salt));
  const at = new Date().toISOString();
  const saved: Capture = {
    kind: CAPTURE_KIND,
    version: CAPTURE_VERSION,
    at,
    release,
    cluster: { ...cluster.ref },
    salt,
    objects,
  };
  writeAtomically(file, `${JSON.stringify(saved)}\n`, 0o600);
  const steps = observed.map((object) => classified(object, policyFor(release)));
  return outcomeOf(target, true, { steps, captured: objects.length });
}
