import { hasCode } from '../../kube/api-error.js';
import { groupOf, nameOf } from '../../objects/kubernetes.js';
import { describeRelease, isReleaseName, isSameRelease } from '../../objects/marks.js';
import type { ClusterRef, Release } from '../../objects/refs.js';
import { sayMissingGuard } from '../../ownership/guard.js';
import { MANAGERS } from '../../ownership/managers/index.js';
import { type OpenStep, sayCommands, sayOpenStep } from '../../ownership/open-steps.js';
import { type Ownership, releaseProblem, type ScanFact } from '../../ownership/survey/ownership.js';
import type { ReleaseStatus } from '../../ownership/survey/release-contents.js';
import type { OwnershipScan } from '../../ownership/survey/scan-ownership.js';
import { nameOfUnreadable, sayOwner } from '../../ownership/survey/sentences.js';
import { groupBy, unique } from '../../util/collections.js';
import { count, some } from '../../util/text.js';
import type { Wording } from '../../util/wording.js';
import type { NextCommand, Problem } from './schema.js';

export interface ScanOutcome extends OwnershipScan {
  cluster: ClusterRef | null;
  /** Undefined for the whole cluster. */
  namespace: string | undefined;
  /** The one that was asked about. */
  release: Release | undefined;
}

/** Worst first. */
const ORDER: Problem['code'][] = [
  'stuck',
  'unfinished',
  'contested',
  'missing',
  'orphaned',
  'unguarded',
  'unmarked',
  'failed',
];
const NAMES_IN_A_COMMAND = 8;

export function sayScanFact(fact: ScanFact, ownership: Ownership): string {
  const release = describeRelease(ownership.releases[0] ?? {});
  switch (fact.code) {
    case 'contested':
      return fact.former
        ? `an older revision of ${describeRelease(fact.former)} lists it, so a rollback would take it back`
        : `claimed by ${sayOwner(ownership)}`;
    case 'missing':
      return `deployed by ${release}, and no longer there`;
    case 'orphaned':
      return `marked for ${release}, which ${fact.gone ? 'is gone or was never installed' : 'does not list it'}`;
    case 'unguarded':
      return sayMissingGuard(fact.missing);
    case 'unfinished':
      return sayOpenStep(fact.step);
    case 'unmarked':
      return `listed by ${release}, but without Helm's label and annotations`;
    case 'unverified':
      return `marked for ${release}, whose records cannot be read`;
    case 'terminating':
      return 'is being deleted';
  }
}

export function sayReleaseProblem({ revision, status, updated, trouble }: ReleaseStatus): string {
  if (trouble) return trouble;
  if (status === 'failed') return `revision ${revision} failed`;
  const since = updated && status !== 'uninstalling' ? ` since ${updated.replace(/\.\d+/, '')}` : '';
  return `revision ${revision} has been ${status}${since}, which blocks upgrades`;
}

export function problemsOf(outcome: ScanOutcome, wording: Wording): Problem[] {
  const ofReleases = outcome.releases.flatMap((release): Problem[] => {
    const code = releaseProblem(release);
    if (!code) return [];
    return [
      {
        code,
        subject: describeRelease(release),
        message: sayReleaseProblem(release),
        ...releaseStep(release, wording),
      },
    ];
  });
  const facts = outcome.ownerships.flatMap((ownership) =>
    ownership.facts
      .filter(({ code }) => ORDER.includes(code))
      .map((fact) => ({ ownership, fact, message: sayScanFact(fact, ownership) })),
  );
  const ofObjects = groupBy(facts, ({ ownership, message }) => `${message} ${sayOwner(ownership)}`).map((group) => {
    const [{ fact, message, ownership }] = group;
    const names = group.map((one) => nameOf(one.ownership.object));
    const steps = group.flatMap((one) => (one.fact.code === 'unfinished' ? [one.fact.step] : []));
    return {
      code: fact.code,
      subject: some(names, 3),
      message,
      ...(steps.length > 0
        ? nextOfSteps(steps, ownership, wording)
        : objectStep(fact, ownership, names, outcome, wording)),
    };
  });
  const sorted = [...ofReleases, ...ofObjects].sort((a, b) => ORDER.indexOf(a.code) - ORDER.indexOf(b.code));
  // These come first, because they qualify all the rest.
  return [...unreadableProblems(outcome, wording), ...sorted];
}

/** A command of Helm's on this release, wherever that is stored. */
function helmOn({ name, record }: ReleaseStatus, { command }: Wording, verb: string, ...operands: string[]): string {
  const driver = record.kind === 'ConfigMap' ? 'HELM_DRIVER=configmap ' : '';
  return driver + command('helm', verb, name, ...operands, '-n', record.namespace);
}

function releaseStep(release: ReleaseStatus, wording: Wording): NextCommand {
  if (releaseProblem(release) === 'failed') return { purpose: 'See why', command: helmOn(release, wording, 'history') };
  return {
    purpose: release.trouble ? 'Mend its history' : 'If no Helm is at work on it, mend its history',
    command: wording.ours('repair', release.name, '-n', release.record.namespace),
  };
}

function nextOfSteps(steps: OpenStep[], { releases: [release], object }: Ownership, wording: Wording): NextCommand {
  const commands = unique(steps.flatMap((step) => sayCommands(step.commands, wording) ?? []));
  if (commands.length > 0)
    return { purpose: steps[0]?.needsWord ? 'Once it is done' : 'Command', command: commands.join(' && ') };
  return { purpose: 'Then look again', command: wording.ours('scan', '-n', release?.namespace ?? object.namespace) };
}

function objectStep(
  fact: ScanFact,
  ownership: Ownership,
  names: string[],
  outcome: ScanOutcome,
  wording: Wording,
): NextCommand {
  const { object, releases, marks } = ownership;
  const [release] = releases;
  const statusOf = (one: Release) => outcome.releases.find((stored) => isSameRelease(stored, one));
  const on = (one: Release) => [one.name, '-n', statusOf(one)?.record.namespace ?? one.namespace];
  const disown = (purpose: string, from: Release): NextCommand =>
    names.length > NAMES_IN_A_COMMAND && !outcome.release
      ? { purpose: 'See them all', command: wording.ours('scan', '--release', `${from.namespace}/${from.name}`, '-A') }
      : { purpose, command: wording.ours('disown', ...on(from).toSpliced(1, 0, ...names)) };

  const { code } = fact;
  const rival = code === 'contested' ? (fact.former ?? releases[1]) : undefined;
  if (rival) return disown(`Take it out of ${describeRelease(rival)}`, rival);
  // Anyone can write an annotation, and a name such as "--flag" must not end up in a command.
  if (!release || !isReleaseName(release.name)) {
    const type = [object.kind.toLowerCase(), groupOf(object.apiVersion)].filter(Boolean).join('.');
    const where = object.namespace ? ['-n', object.namespace] : [];
    const words = ['get', `${type}/${object.name}`, ...where, '-o', 'yaml', '--show-managed-fields'];
    return { purpose: 'See who writes what', command: wording.command('kubectl', ...words) };
  }
  const stored = statusOf(release);
  if ((code === 'missing' || code === 'unmarked') && stored) {
    return stored.revision === stored.deployed
      ? {
          purpose: 'Apply its deployed revision again',
          command: helmOn(stored, wording, 'rollback', String(stored.revision)),
        }
      : { purpose: 'See what came after', command: helmOn(stored, wording, 'history') };
  }
  switch (code) {
    case 'contested': {
      const advice = marks
        .map(({ manager }) => MANAGERS.find(({ name }) => name === manager.name)?.afterwards)
        .join('; ');
      return disown(`To keep it in Helm: ${advice}. To leave it to the other`, release);
    }
    case 'orphaned':
      return disown('Deploy a chart that renders it, or remove the marks', release);
    default:
      return {
        purpose: `Complete it, with the chart of ${release.name}`,
        command: wording.ours('upgrade', ...on(release).toSpliced(1, 0, 'CHART'), '--reuse-values'),
      };
  }
}

function unreadableProblems({ unreadable, namespace }: ScanOutcome, { command }: Wording): Problem[] {
  const forbidden = unreadable.filter(({ failure }) => hasCode(failure, 403));
  const others = unreadable.filter((entry) => !forbidden.includes(entry));
  const problems = others.map((entry): Problem => {
    const [version, group = ''] = entry.apiVersion.split('/').reverse();
    return {
      code: 'unreadable',
      subject: nameOfUnreadable(entry),
      message: entry.failure.message,
      ...(entry.onlyRecords
        ? { purpose: 'See what Helm reads', command: command('helm', 'list', '-n', entry.namespace ?? '') }
        : { purpose: 'Check that API', command: command('kubectl', 'get', 'apiservice', `${version}.${group}`) }),
    };
  });
  if (forbidden.length === 0) return problems;
  const names = unique(forbidden.map(nameOfUnreadable));
  return [
    {
      code: 'unreadable',
      subject: some(names, 6),
      message: `${count(names.length, 'kind')} forbidden to these credentials, and so not known to be empty`,
      purpose: 'See what they may read',
      command: command('kubectl', 'auth', 'can-i', '--list', ...(namespace ? ['-n', namespace] : [])),
    },
    ...problems,
  ];
}

/** The command that turns what nobody owns into a chart. */
export function exportAdvice({ ownerships }: ScanOutcome, selector: string | undefined, wording: Wording) {
  const namespaces = groupBy(
    ownerships.filter(({ state, object }) => state === 'unmanaged' && object.namespace),
    ({ object }) => object.namespace,
  );
  const [largest] = namespaces.sort((a, b) => b.length - a.length);
  if (!largest) return undefined;
  const { namespace } = largest[0].object;
  const words = ['export', '-n', namespace, ...(selector ? ['-l', selector] : []), '--to', `./${namespace}`];
  return { purpose: `Make a chart of what is unmanaged in ${namespace}`, command: wording.ours(...words) };
}
