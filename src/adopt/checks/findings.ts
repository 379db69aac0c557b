import { append } from '../../util/collections.js';
import type { CheckCode, Finding } from '../../util/findings.js';
import { all, each, remembered } from '../../util/unread.js';
import type { AdoptionStep, DroppedStep } from '../plan/step.js';
import type { Check, Found } from './check.js';
import { CHECKS } from './index.js';
import type { RunFacts } from './run-facts.js';

const checks: readonly Check<CheckCode>[] = CHECKS;

export function finding<D extends object>(check: Check<CheckCode, D>, details: Found<D>): Finding {
  return { code: check.code, severity: details.severity ?? check.severity, message: check.message(details), details };
}

/** A warning has no check, and no remedy beyond its message. */
export function checkOf({ code }: Finding): Pick<Check, 'remedy' | 'through' | 'allowWhen'> {
  return checks.find((check) => check.code === code) ?? { remedy: () => [] };
}

export function detailsOf<D>(check: Check<CheckCode, D>, findings: Finding[]): D[] {
  return findings.filter(({ code }) => code === check.code).map(({ details }) => details as D);
}

/** The findings that take only this one object to see. */
export function checkObject(object: AdoptionStep, run: RunFacts): Finding[] {
  return checks.flatMap((check) => check.rule.rendered?.(object, run).map((found) => finding(check, found)) ?? []);
}

const findingsBy = remembered((run: RunFacts, code: CheckCode) => {
  const check = checks.find((one) => one.code === code) as Check;
  const { release, rendered, deleted } = check.rule;
  const ofEach = <T>(objects: T[], rule: ((object: T, run: RunFacts) => Found<object>[]) | undefined) =>
    each(rule ? objects : [], (object) => (rule?.(object, run) ?? []).map((found) => [object, found] as const)).flat();
  return all(
    () => release?.(run) ?? [],
    () => ofEach(run.objects, rendered),
    () =>
      ofEach(
        run.dropped.filter((object) => object.deleted),
        deleted,
      ),
  ).flatMap((found) => found.map(([object, details]) => ({ object, found: finding(check, details) })));
});

/** Runs the checks, and gives the findings of each object. */
export function runChecks(run: RunFacts, chosen = checks): (object: AdoptionStep | DroppedStep) => Finding[] {
  const byObject = new Map<object, Finding[]>();
  for (const { object, found } of each(chosen, ({ code }) => findingsBy(run, code)).flat())
    append(byObject, object, found);
  return (object) => byObject.get(object) ?? [];
}
