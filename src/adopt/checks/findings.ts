import type { CheckCode, Finding } from '../../util/findings.js';
import type { Check, Found } from './check.js';
import type { CheckedObject, DroppedObject, RunFacts } from './facts.js';
import { CHECKS } from './index.js';

const checks: readonly Check<CheckCode>[] = CHECKS;

export function finding<D extends object>(check: Check<CheckCode, D>, details: Found<D>): Finding {
  return { code: check.code, severity: details.severity ?? check.severity, message: check.message(details), details };
}

/** A warning has no check, and no remedy beyond its message. */
export function checkOf({ code }: Finding): Pick<Check, 'remedy' | 'allowWhen'> {
  return checks.find((check) => check.code === code) ?? { remedy: () => [] };
}

export function detailsOf<D>(check: Check<CheckCode, D>, findings: Finding[]): D[] {
  return findings.filter(({ code }) => code === check.code).map(({ details }) => details as D);
}

/** The findings that take only this one object to see. */
export function checkObject(object: CheckedObject, run: RunFacts): Finding[] {
  return checks.flatMap((check) => check.rule.rendered?.(object, run).map((found) => finding(check, found)) ?? []);
}

/** Runs every check, and gives the findings of each object. */
export async function runChecks(
  run: RunFacts,
  chosen = checks,
): Promise<(object: CheckedObject | DroppedObject) => Finding[]> {
  const deleted = run.dropped.filter((object) => object.deleted);
  const answers = chosen.map(async (check) => {
    const { rule } = check;
    const found: [object, Found<object>][] = [...((await rule.release?.(run)) ?? [])];
    for (const object of run.objects) for (const one of rule.rendered?.(object, run) ?? []) found.push([object, one]);
    for (const object of deleted)
      for (const one of (await rule.deleted?.(object, run)) ?? []) found.push([object, one]);
    return found.map(([object, details]) => [object, finding(check, details)] as const);
  });
  const byObject = new Map<object, Finding[]>();
  for (const [object, found] of (await Promise.all(answers)).flat())
    byObject.set(object, [...(byObject.get(object) ?? []), found]);
  return (object) => byObject.get(object) ?? [];
}
