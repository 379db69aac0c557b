import { randomBytes } from 'node:crypto';
import { CAPTURE_KIND, CAPTURE_VERSION, type Capture, captureObject } from '../compare/capture.js';
import type { Plan } from '../model/report.js';
import { count } from '../model/text.js';
import { classify } from '../ownership/classify.js';
import { writeAtomically } from '../system/files.js';
import { planOf, policyFor } from './adopt.js';
import { isPresent, isSkipped, observe } from './observe.js';
import type { Outcome, Session } from './session.js';
import type { Source } from './source.js';

export async function capture(session: Session, source: Source, file: string): Promise<Outcome<Plan>> {
  const observed = await observe(session, source, 'whole');
  const salt = randomBytes(32).toString('hex');
  // Helm replaces hooks on every run, so theirs would be recreates that prove nothing.
  const objects = observed
    .filter(isPresent)
    .filter((object) => !isSkipped(object))
    .map((object) => captureObject(object, object.live, salt));
  const { release, cluster } = session;
  const saved: Capture = {
    kind: CAPTURE_KIND,
    version: CAPTURE_VERSION,
    at: new Date().toISOString(),
    release,
    cluster,
    salt,
    objects,
  };
  writeAtomically(file, `${JSON.stringify(saved)}\n`, 0o600);

  const policy = policyFor(session, {});
  const steps = observed.map((object) => ({ ...object, ...classify(object, policy) }));
  return {
    report: planOf(session, steps, true),
    advice: `Captured ${count(objects.length, 'live object')} in ${file}.`,
  };
}
