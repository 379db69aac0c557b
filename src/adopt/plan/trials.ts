/** Makes one refusal show every cause and every flag that the run needs, by planning again with the flags that it would print. */

import { flagsWith } from '../../helm/flags.js';
import type { Flag } from '../../helm/pflag.js';
import { flag } from '../../helm/pflag.js';
import type { RemedyFlag } from '../../objects/compare/prediction.js';
import { keyOf, nameOf } from '../../objects/kubernetes.js';
import { documentKey } from '../../objects/manifests/observed.js';
import type { Release } from '../../objects/refs.js';
import { policyFor } from '../../ownership/classify.js';
import { unique } from '../../util/collections.js';
import { type Finding, refuses } from '../../util/findings.js';
import { dig, toJson } from '../../util/json.js';
import { oneLine } from '../../util/text.js';
import { all, remembered } from '../../util/unread.js';
import { checkOf } from '../checks/findings.js';
import type { Facts } from '../facts.js';
import { can } from '../route.js';
import { exactNames, Overrides } from './overrides.js';
import type { Attempt, WayOut } from './step.js';
import {
  type AdoptionStep,
  blockIfRefused,
  chartCrdOf,
  type DroppedStep,
  goesAhead,
  isRefused,
  type Planned,
  refusedAmong,
} from './step.js';

const MOST_TRIALS = 5;

type RefusedStep = AdoptionStep | DroppedStep;

export function withWayOut(facts: Facts, planned: Planned, plan: (facts: Facts) => Planned | undefined): Planned {
  const planWith = (attempt: Attempt) => plan(withAttempt(facts, attempt));
  let attempt: Attempt = { flags: [], deploys: false };
  let [result, last] = [planned, planned];
  for (let trials = 0; trials < MOST_TRIALS; trials++) {
    const next = extended(facts, attempt, refusedAmong(last));
    const tried = toJson(next) === toJson(attempt) ? undefined : planWith(next);
    if (!tried) break;
    const [steps, dropped] = [byDocument(tried.steps), new Map(tried.dropped.map((step) => [keyOf(step), step]))];
    [attempt, last] = [next, tried];
    result = {
      ...result,
      steps: result.steps.map((step) => blockIfRefused(withTrial(step, steps.get(documentKey(step)) ?? step))),
      dropped: result.dropped.map((step) => withTrial(step, dropped.get(keyOf(step)) ?? step)),
    };
  }
  const [command, useless] = all(
    () => commandFor(attempt, last, planWith),
    () => uselessFlags(planned, attempt, last, planWith),
  );
  return { ...result, wayOut: { command, useless } };
}

const byDocument = (steps: AdoptionStep[]) => new Map(steps.map((step) => [documentKey(step), step]));
const flagOf = ({ details }: Finding) => dig(details, 'flag') as RemedyFlag | undefined;
const isSameFlag = (a: Flag, b: Flag) => a.name === b.name && a.value === b.value;

function extended(
  { release, options: { route, mode } }: Facts,
  { flags, deploys }: Attempt,
  refused: RefusedStep[],
): Attempt {
  const offered = refused.flatMap((step) => [
    ...takingFlags(step, release),
    ...step.findings.filter(refuses).flatMap((found) => {
      const own = flagOf(found);
      return own ? flag(own, nameOf(step)) : (checkOf(found).through?.(found.details, step) ?? []);
    }),
  ]);
  const more = offered.filter((one) => one !== 'deploy');
  const needsDeploy = offered.includes('deploy') || more.some(({ name }) => name === 'recreate' || name === 'prune');
  const joined = [...flags, ...more];
  // Helm 4 takes --force-conflicts only while it applies server-side.
  const consistent = joined.some(({ name }) => name === 'server-side')
    ? [
        ...joined.filter(({ name }) => name !== 'force-conflicts'),
        ...(mode.forceConflicts ? [flag('force-conflicts', 'false')] : []),
      ]
    : joined;
  return {
    flags: consistent.filter((one, index, list) => list.findIndex((other) => isSameFlag(one, other)) === index),
    deploys: deploys || (needsDeploy && !can(route, 'follow-helm')),
  };
}

/** The flags that take an object from its owners. */
function takingFlags(step: RefusedStep, ours: Release): Flag[] {
  if (step.state !== 'conflict' || !('owners' in step)) return [];
  const other = formerReleaseOf(step, ours);
  const isGone = 'gone' in step.reason && step.reason.gone;
  return [
    ...(step.owners?.marks ?? []).map(({ manager }) => flag('from', manager.name)),
    ...(other ? [flag(isGone ? 'from-release' : 'move-from', other)] : []),
  ];
}

/** The release that has a refused object, as a flag names it. */
export function formerReleaseOf(step: RefusedStep, ours: Release): string | undefined {
  const other = step.reason.code === 'still-listed' ? step.reason.release : 'owners' in step && step.owners?.release;
  return other ? oneLine(`${other.namespace ?? ours.namespace}/${other.name ?? ours.name}`) : undefined;
}

const withAttempt = remembered((facts: Facts, { flags, deploys }: Attempt): Facts => {
  const { options: given, source } = facts;
  const more = (name: string, known: string[] = []) => [
    ...known,
    ...flags.flatMap((one) => (one.name === name && one.value) || []),
  ];
  const route = deploys ? 'deploy' : given.route;
  const { mode = given.mode, ...predictions } = facts.under(
    route,
    flags.filter(({ name }) => flagsWith('method').includes(name)),
  );
  const options = {
    ...given,
    exact: more('exact', exactNames(given.exact)),
    recreate: more('recreate', given.recreate),
    prune: given.prune || flags.some(({ name }) => name === 'prune'),
    from: more('from', given.from),
    fromRelease: more('from-release', given.fromRelease),
    moveFrom: more('move-from', given.moveFrom),
    skip: more('skip', given.skip),
    allow: more('allow', given.allow),
    route,
    mode,
    dryRun: true,
  };
  return {
    ...facts,
    ...predictions,
    options,
    overrides: new Overrides(options),
    policy: policyFor(facts.release, options),
    source: flags.some(({ name }) => name === 'skip-crds') ? { ...source, crds: () => [], chartCrds: [] } : source,
  };
});

/** What no flag cures, the user has to accept. That is no way where Helm would fail. */
function commandFor(
  attempt: Attempt,
  last: Planned,
  planWith: (attempt: Attempt) => Planned | undefined,
): WayOut['command'] {
  const left = refusedAmong(last).flatMap((step) =>
    step.findings.filter(refuses).map(({ code }) => ({ code, name: nameOf(step) })),
  );
  const accepts = unique(left.map(({ code }) => code));
  if (accepts.includes('helm-fails')) return undefined;
  const allowing = {
    ...attempt,
    flags: [
      ...attempt.flags,
      ...unique(left.map(({ code, name }) => `${code}=${name}`)).map((one) => flag('allow', one)),
    ],
  };
  const final = left.length > 0 ? planWith(allowing) : last;
  return final && goesAhead(final) ? { ...allowing, accepts } : undefined;
}

function uselessFlags(
  planned: Planned,
  attempt: Attempt,
  last: Planned,
  planWith: (attempt: Attempt) => Planned | undefined,
): string[] {
  const refused = planned.steps.filter(isRefused);
  const cures = (flags: Flag[], steps: AdoptionStep[]) => {
    const tried = steps.length > 0 ? planWith({ flags, deploys: false }) : undefined;
    return tried && refusedAmong(tried);
  };
  const moving = refused.filter((step) =>
    takingFlags(step, { name: '', namespace: '' }).some(({ name }) => name === 'move-from'),
  );
  const moves = attempt.flags
    .filter(({ name }) => name === 'move-from')
    .map(({ value }) => flag('from-release', value));
  const failing = refused.filter(
    ({ state, findings }) => state === 'conflict' || findings.some(({ code }) => code === 'helm-fails'),
  );
  const skippable = failing.filter((step) => !chartCrdOf(step));
  const [taken, skipped] = all(
    () => cures(moves, moving),
    () =>
      cures(
        skippable.map((step) => flag('skip', nameOf(step))),
        skippable,
      ),
  );
  const wasRefused = (step: RefusedStep) => refusedAmong(planned).some((known) => keyOf(known) === keyOf(step));
  // An object that is left out is not created, and so cannot take the place of one that goes.
  const leavesNone = skippable.some(
    ({ state, kind }) => state === 'absent' && planned.dropped.some((old) => old.deleted && old.kind === kind),
  );
  const helmStillFails = refusedAmong(last).some(({ findings }) =>
    findings.some((found) => refuses(found) && found.code === 'helm-fails'),
  );
  return [
    ...(taken?.some(({ state }) => state === 'conflict') ? ['from-release'] : []),
    ...(leavesNone || skipped?.some((step) => !wasRefused(step)) ? ['skip'] : []),
    ...(helmStillFails
      ? attempt.flags.map(({ name }) => name).filter((name) => flagsWith('method').includes(name))
      : []),
  ];
}

function withTrial<T extends RefusedStep>(step: T, tried: T): T {
  const remaining = tried.findings.filter(refuses);
  const isSame = (a: Finding, b: Finding) => refuses(a) && a.code === b.code && flagOf(a) === flagOf(b);
  // We never advise a flag that only leads to another refusal of the same object.
  const isNews = (found: Finding) => !step.findings.some((known) => isSame(known, found));
  // Only a replacement can give a StatefulSet other claims, so the flag would be what abandons them.
  const leadsNowhere = remaining.some((found) => !flagOf(found) && (isNews(found) || found.code === 'abandons-volume'));
  const known = step.findings.map((found): Finding => {
    if (flagOf(found)) return leadsNowhere ? { ...found, details: { ...found.details, flag: undefined } } : found;
    const isOwnWay = checkOf(found).through?.(found.details, step) !== undefined;
    return refuses(found) && !isOwnWay && !remaining.some(({ code }) => code === found.code)
      ? { ...found, isCovered: true }
      : found;
  });
  const added = remaining.filter((found) => !known.some((other) => isSame(other, found)));
  const flag = step.findings.filter(refuses).map(flagOf).find(Boolean);
  // The remedy of `not-exact` stays, since it names the route on which the flag does work.
  const further = added.map((found) =>
    leadsNowhere && flag
      ? { ...found, message: `--${flag} is no way: ${found.message}`, isCovered: found.code !== 'not-exact' }
      : found,
  );
  return {
    ...step,
    findings: [
      ...known.filter((found) => refuses(found) || !further.some(({ code }) => code === found.code)),
      ...further,
    ],
  };
}
