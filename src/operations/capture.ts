import { randomBytes } from 'node:crypto';
import type { TargetRelease } from '../engine/cluster.js';
import { observe } from '../engine/observe.js';
import { type Outcome, outcomeOf } from '../engine/outcome.js';
import type { Source } from '../engine/source.js';
import { type AdoptionStep, classified, policyFor } from '../plan/adoption.js';
import { CAPTURE_KIND, CAPTURE_VERSION, type Capture, captureObject } from '../plan/capture.js';
import { isPresent, isSkipped } from '../plan/observed.js';
import { writeAtomically } from '../system/files.js';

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
