/** Makes one refusal name every flag that the run needs, by planning again with the flags that it would print. */

import { nameOf } from '../../objects/kubernetes.js';
import type { Finding } from '../../util/findings.js';
import { refuses } from '../../util/findings.js';
import { dig } from '../../util/json.js';
import type { WayThrough } from '../checks/facts.js';
import type { AdoptionStep, Planned } from './step.js';
import { blockIfRefused } from './step.js';

const MOST_TRIALS = 3;

type PlanWith = (flags: Record<WayThrough, string[]>) => Promise<Planned>;

const wayOf = ({ details }: Finding) => dig(details, 'way') as WayThrough | undefined;

export async function withEveryWay(planned: Planned, planWith: PlanWith): Promise<Planned> {
  const flags: Record<WayThrough, string[]> = { exact: [], recreate: [] };
  let [result, last] = [planned, planned];
  for (let trials = 0; trials < MOST_TRIALS; trials++) {
    const offered = last.steps.flatMap((step) =>
      step.findings.filter(refuses).flatMap((found) => {
        const way = wayOf(found);
        return way && !flags[way].includes(nameOf(step)) ? [{ way, name: nameOf(step) }] : [];
      }),
    );
    if (offered.length === 0) break;
    for (const { way, name } of offered) flags[way].push(name);
    last = await planWith(flags);
    if (last.failure) break;
    const tried = last.steps;
    result = { ...result, steps: result.steps.map((step, index) => withTrial(step, tried[index] ?? step)) };
  }
  return result;
}

function withTrial(step: AdoptionStep, tried: AdoptionStep): AdoptionStep {
  const remaining = tried.findings.filter(refuses);
  const isSame = (a: Finding, b: Finding) => refuses(a) && a.code === b.code && wayOf(a) === wayOf(b);
  // We never advise a flag that only leads to another refusal of the same object.
  const isNews = (found: Finding) => !step.findings.some((known) => isSame(known, found));
  // Only a replacement can give a StatefulSet other claims, so the flag would be what abandons them.
  const leadsNowhere = remaining.some((found) => !wayOf(found) && (isNews(found) || found.code === 'abandons-volume'));
  const known = step.findings.map((found): Finding => {
    if (wayOf(found)) return leadsNowhere ? { ...found, details: { ...found.details, way: undefined } } : found;
    return refuses(found) && !remaining.some(({ code }) => code === found.code) ? { ...found, isCovered: true } : found;
  });
  const added = remaining.filter((found) => !known.some((other) => isSame(other, found)));
  const flag = step.findings.filter(refuses).map(wayOf).find(Boolean);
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
