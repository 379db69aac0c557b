/** Makes one refusal name every flag that the run needs, by facts again with the flags that it would print. */

import type { RemedyFlag } from '../../objects/compare/prediction.js';
import { nameOf } from '../../objects/kubernetes.js';
import { type Finding, refuses } from '../../util/findings.js';
import { dig } from '../../util/json.js';
import { type AdoptionStep, blockIfRefused, type Planned } from './step.js';

const MOST_TRIALS = 3;

type PlanWith = (flags: Record<RemedyFlag, string[]>) => Planned | undefined;

const flagOf = ({ details }: Finding) => dig(details, 'flag') as RemedyFlag | undefined;

export function withEveryFlag(planned: Planned, planWith: PlanWith): Planned {
  const flags: Record<RemedyFlag, string[]> = { exact: [], recreate: [] };
  let [result, last] = [planned, planned.steps];
  for (let trials = 0; trials < MOST_TRIALS; trials++) {
    const offered = last.flatMap((step) =>
      step.findings.filter(refuses).flatMap((found) => {
        const flag = flagOf(found);
        return flag && !flags[flag].includes(nameOf(step)) ? [{ flag, name: nameOf(step) }] : [];
      }),
    );
    if (offered.length === 0) break;
    for (const { flag, name } of offered) flags[flag].push(name);
    const tried = planWith(flags)?.steps;
    if (!tried) break;
    last = tried;
    result = { ...result, steps: result.steps.map((step, index) => withTrial(step, tried[index] ?? step)) };
  }
  return result;
}

function withTrial(step: AdoptionStep, tried: AdoptionStep): AdoptionStep {
  const remaining = tried.findings.filter(refuses);
  const isSame = (a: Finding, b: Finding) => refuses(a) && a.code === b.code && flagOf(a) === flagOf(b);
  // We never advise a flag that only leads to another refusal of the same object.
  const isNews = (found: Finding) => !step.findings.some((known) => isSame(known, found));
  // Only a replacement can give a StatefulSet other claims, so the flag would be what abandons them.
  const leadsNowhere = remaining.some((found) => !flagOf(found) && (isNews(found) || found.code === 'abandons-volume'));
  const known = step.findings.map((found): Finding => {
    if (flagOf(found)) return leadsNowhere ? { ...found, details: { ...found.details, flag: undefined } } : found;
    return refuses(found) && !remaining.some(({ code }) => code === found.code) ? { ...found, isCovered: true } : found;
  });
  const added = remaining.filter((found) => !known.some((other) => isSame(other, found)));
  const flag = step.findings.filter(refuses).map(flagOf).find(Boolean);
  // The remedy of `not-exact` stays, since it names the route on which the flag does work.
  const further = added.map((found) =>
    leadsNowhere && flag
      ? { ...found, message: `--${flag} is no way: ${found.message}`, isCovered: found.code !== 'not-exact' }
      : found,
  );
  return blockIfRefused({
    ...step,
    findings: [
      ...known.filter((found) => refuses(found) || !further.some(({ code }) => code === found.code)),
      ...further,
    ],
  });
}
