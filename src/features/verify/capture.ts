import { randomBytes } from 'node:crypto';
import { classified } from '../../adopt/plan/step.js';
import { adoptedObject, emptyAdoptionReport } from '../../adopt/report.js';
import type { AdoptionReport } from '../../adopt/schema.js';
import { observe } from '../../helm/observe.js';
import { isSkipped, wholeOf } from '../../objects/manifests/observed.js';
import { policyFor } from '../../ownership/classify.js';
import { STATES } from '../../ownership/reason.js';
import { buildReport, countStates, resultOf } from '../../report/build.js';
import { outcomeOf } from '../../report/outcome.js';
import { TABLE_VIEWS } from '../../report/views.js';
import { checkWritable, writeAtomically } from '../../system/files.js';
import { openSource } from '../../task/sources.js';
import type { Task } from '../../task/task.js';
import { count } from '../../util/text.js';
import { CAPTURE_KIND, CAPTURE_VERSION, type Capture, captureObject, withDigests } from './capture-file.js';
import { captureOptions } from './options.js';
import { RunningReader } from './running.js';

export const captureTask: Task<typeof captureOptions, AdoptionReport> = {
  options: captureOptions,
  async run(cluster, options) {
    checkWritable(options.to);
    const { target, source } = await openSource(cluster, options);
    const { release } = target;
    const observed = await observe(target, source, 'whole');
    const salt = randomBytes(32).toString('hex');
    // Helm replaces hooks on every run, so theirs would be recreates that prove nothing.
    const running = new RunningReader(cluster);
    const objects = await Promise.all(
      observed
        .flatMap(wholeOf)
        .filter((object) => !isSkipped(object))
        .map(async (object) => ({
          ...withDigests(captureObject(object, object.live, salt), cluster.context.secrecy, salt),
          ...(await running.read(object, object.live)),
        })),
    );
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
    writeAtomically(options.to, `${JSON.stringify(saved)}\n`, 0o600);

    const reported = observed.map((object) => adoptedObject(classified(object, policyFor(release))));
    const report = {
      ...buildReport(outcomeOf(target, true, {}), countStates(STATES, reported), reported),
      dropped: [],
    };
    return resultOf(report, { advice: `Captured ${count(objects.length, 'live object')} in ${options.to}.` });
  },
  emptyReport: (call) => emptyAdoptionReport({ ...call, dryRun: true }),
  views: TABLE_VIEWS,
};
