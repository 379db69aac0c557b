import { changesOf } from '../../adopt/changes.js';
import { adoptedObject } from '../../adopt/report.js';
import { formatPath } from '../../objects/compare/path.js';
import { isSecret, keyOf, nameOf } from '../../objects/kubernetes.js';
import { isCredentialName } from '../../objects/secrets/password-text.js';
import { buildReport } from '../../report/build.js';
import { groupBy } from '../../util/collections.js';
import type { ValuesOutcome } from './outcome.js';
import type { Comparison } from './plan/distance.js';
import type { Site } from './plan/objects.js';
import { holdsPassword } from './plan/secrecy.js';
import { type Assignment, dotted, leavesOf, withAssignments } from './plan/settings.js';
import { behaviourOf, remainderOf, unmatchedOf } from './remainder.js';
import type { Supply, ValuesReport } from './schema.js';

export function emptyValuesReport({ release, cluster }: ValuesOutcome['call']): ValuesReport {
  const summary = { values: 0, equal: 0, remainder: 0, restart: 0, supply: 0, renders: 0 };
  return {
    ...buildReport({ release, cluster, dryRun: true }, summary, []),
    values: {},
    origins: [],
    file: null,
    remainder: [],
    restarts: false,
    supply: [],
  };
}

export function valuesReport(outcome: ValuesOutcome): ValuesReport {
  const { tried, renders, file, withheld } = outcome;
  const given = leavesOf(outcome.given).filter(
    ({ path }) => !withheld.some((one) => dotted(one.path) === dotted(path)),
  );
  const found = outcome.settings.flatMap(({ assignments, sites, isPlaceholder }) =>
    (isPlaceholder ? [] : assignments).map((assignment) => ({
      ...assignment,
      from: sites[0] ? saySite(sites[0], outcome.state) : '',
      // The sites of several values do not say which of them renders which.
      isPassword: holdsPassword(assignment, assignments.length === 1 ? sites : [], outcome.secrecy),
    })),
  );
  const all = [
    ...given.map((assignment) => ({ ...assignment, from: 'given' })),
    ...found.filter(({ isPassword }) => !isPassword),
  ];
  const origins = [...new Map(all.map(({ path, from }) => [dotted(path), { key: path, from }])).values()];
  const objects = tried.planned.steps.map((step) => ({ ...adoptedObject(step), ...changesOf(step) }));
  const remainder = remainderOf(outcome);
  const supply = supplyOf(
    outcome,
    found.filter(({ isPassword }) => isPassword),
  );
  const differing = new Set(remainder.map(keyOf));
  const summary = {
    values: origins.length,
    equal: objects.filter((object) => object.state !== 'skipped' && !differing.has(keyOf(object))).length,
    remainder: remainder.length,
    restart: objects.filter(({ restarts }) => restarts).length,
    supply: supply.length,
    renders,
  };
  const values = withAssignments({}, all);
  return {
    ...emptyValuesReport(outcome.call),
    summary,
    objects,
    values,
    origins,
    file,
    remainder,
    unmatched: unmatchedOf(outcome),
    behaviour: behaviourOf(outcome),
    refusals: tried.refusals.map(({ step, finding }) => `${nameOf(step)}: ${finding.message} [${finding.code}]`),
    restarts: summary.restart > 0,
    supply,
  };
}

function saySite({ object, path }: Site, { objects }: Comparison): string {
  if (path.length > 0) return `${nameOf(object)}: ${formatPath(path)}`;
  if ('live' in object)
    return `${nameOf(object)} is live${objects.some((one) => keyOf(one) === keyOf(object)) ? '' : ', and stays as it is'}`;
  return `${nameOf(object)} is not live`;
}

function supplyOf(
  { tried: { planned }, fills, settings, withheld }: ValuesOutcome,
  passwords: (Assignment & { from: string })[],
): Supply[] {
  const ofSecrets = planned.steps.filter(isSecret).flatMap((step) =>
    (step.prediction?.effect?.changes ?? []).flatMap(({ path: [field, name], before }) => {
      const keys = field === 'data' && before !== undefined ? [...(fills.get(`${keyOf(step)} ${name}`) ?? [])] : [];
      const likeliest = keys.filter(isCredentialName);
      return (likeliest.length > 0 ? likeliest : keys).map((key) => ({
        key,
        reason: `it goes into the key ${name} of ${nameOf(step)}, and must be the live value`,
      }));
    }),
  );
  const all = [
    ...ofSecrets,
    ...passwords.map(({ path, from }) => ({
      key: dotted(path),
      reason: `it holds a password, and must be the live value of ${from}`,
    })),
    ...settings
      .filter(({ isPlaceholder }) => isPlaceholder)
      .map(({ group }) => ({ key: group, reason: 'the chart requires it' })),
    ...withheld.map(({ path }) => ({
      key: dotted(path),
      reason: 'you gave it, and it may be a secret, so it is left out',
    })),
  ];
  return groupBy(all, ({ key }) => key).map(([first]) => first);
}
