/** `--plan FILE`: compares today's plan with the one in the report of an earlier dry run. */

import * as v from 'valibot';
import { type AdoptionReport, PlanSchema } from '../../adopt/schema.js';
import { nameOf } from '../../objects/kubernetes.js';
import { decode } from '../../objects/manifests/decode.js';
import { LIMITS } from '../../objects/manifests/limits.js';
import { describeRelease, FIELD_MANAGER } from '../../objects/marks.js';
import { asJson } from '../../report/documents.js';
import { readFileBounded } from '../../system/files.js';
import { unique } from '../../util/collections.js';
import { Refusal, UsageError } from '../../util/errors.js';
import { asList, dig, isMap, mapValues, toJson, tryParseJson, without } from '../../util/json.js';
import { indent } from '../../util/text.js';

export interface ApprovedPlan {
  file: string;
  report: AdoptionReport;
}

const MOST_DIFFERENCES = 30;

export async function readApprovedPlan(file: string): Promise<ApprovedPlan> {
  const report = tryParseJson(decode(await readFileBounded(file, 4 * LIMITS.inputBytes), file));
  const unusable = (why: string) =>
    new UsageError(`${file} ${why}`, 'Pass the file that `install` or `upgrade` wrote with --dry-run --report FILE.');
  if (!v.is(PlanSchema, report)) throw unusable('is damaged, or is not the report of an install or upgrade');
  if (!report.dryRun) throw unusable('is the report of a real run, and not of a dry run');
  if (report.error !== undefined) throw unusable('is the report of a dry run that failed or was refused');
  if (!report.plan?.some(({ type }) => type === 'helm')) throw unusable("holds no plan of Helm's run");
  return { file, report };
}

/** `started` says that Helm has rendered, and so has installed the chart's `crds/`. */
export function refuseIfChanged(
  { file, report }: ApprovedPlan,
  today: AdoptionReport,
  started: boolean,
): Refusal | undefined {
  const [was, now] = [factsOf(report), factsOf(JSON.parse(asJson(today)))];
  const changed = unique([...was.keys(), ...now.keys()]).filter((fact) => was.get(fact) !== now.get(fact));
  if (changed.length === 0) return undefined;
  const lines = changed.map(
    (fact) => `${fact}: ${!was.has(fact) ? 'new' : now.has(fact) ? 'differs' : 'no longer so'}`,
  );
  const rest = lines.length > MOST_DIFFERENCES ? [`and ${lines.length - MOST_DIFFERENCES} more`] : [];
  const effect = started
    ? "Helm has installed the chart's crds/ at most; nothing else was changed."
    : 'Nothing was changed.';
  return new Refusal(
    `the plan is not the one in ${file}. ${effect}\n\n${indent([...lines.slice(0, MOST_DIFFERENCES), ...rest])}`,
    'Make a new dry run with --report, and have that approved. A chart that draws random values renders differently each\n' +
      'time: give it those values.',
  );
}

/** All that a reviewer approves, each under the words that name it in a difference. */
function factsOf({ release, objects, dropped = [], plan = [] }: AdoptionReport): Map<string, string> {
  const facts = new Map<string, string>();
  // A hook may share its name with another object.
  const add = (name: string, value: unknown = true) =>
    facts.set(name, (facts.get(name) ?? '') + toJson(lasting(value)));
  add(`it is for ${describeRelease(release)}`);
  for (const { state, action, changes = [], findings = [], ...object } of [...objects, ...dropped]) {
    add(`${nameOf(object)} is ${state}`);
    if (action !== 'none') add(`${nameOf(object)}, Helm will ${action} it`);
    for (const change of changes) add(`${nameOf(object)}, the change of ${change.path}`, change);
    for (const { code, message } of findings) add(`${nameOf(object)}, the finding ${code}`, message);
  }
  for (const operation of plan) {
    const { summary, meanwhile = [], onFailure = [] } = operation;
    for (const then of meanwhile)
      for (const object of then.objects) add(`${nameOf(object)}, while Helm runs "${then.summary}"`);
    add(`the step "${summary}"`);
    for (const { digests, ...object } of operation.objects) {
      if (!digests) add(`${nameOf(object)}, in the step "${summary}"`, object);
      for (const [path, digest] of Object.entries(digests ?? {}))
        add(`${nameOf(object)}, the rendered ${path}`, digest);
    }
    for (const then of onFailure)
      for (const object of then.objects) add(`${nameOf(object)}, if Helm fails "${then.summary}"`);
  }
  return facts;
}

/** The value without what moves by itself: versions, who manages a status, and who runs the plan at what time. */
function lasting(value: unknown): unknown {
  const parsed = typeof value === 'string' && value.startsWith('{') ? (tryParseJson(value) ?? value) : value;
  if (Array.isArray(parsed)) return parsed.map(lasting);
  if (!isMap(parsed)) return parsed;
  const attribution = 'by' in parsed && 'at' in parsed ? ['by', 'at'] : [];
  const managers = asList(parsed.managedFields)
    .filter((entry) => !dig(entry, 'subresource') && dig(entry, 'manager') !== FIELD_MANAGER)
    .map((entry) => dig(entry, 'manager'));
  return {
    ...mapValues(without(parsed, ['resourceVersion', ...attribution]), lasting),
    managedFields: unique(managers).sort(),
  };
}
