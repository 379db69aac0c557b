import type { Cluster } from '../../helm/cluster.js';
import { wordingFor } from '../../helm/wording.js';
import type { Unreadable } from '../../kube/inventory.js';
import { refOf } from '../../objects/kubernetes.js';
import { isSameRelease } from '../../objects/marks.js';
import type { ClusterRef, Release } from '../../objects/refs.js';
import type { Ownership } from '../../ownership/survey/ownership.js';
import { nameOfUnreadable, reportUnreadable, sayOwner } from '../../ownership/survey/sentences.js';
import { type Result, reportedFindings, resultOf } from '../../report/build.js';
import { unique } from '../../util/collections.js';
import { UsageError } from '../../util/errors.js';
import { type Finding, warning } from '../../util/findings.js';
import { indent, some } from '../../util/text.js';
import type { Wording } from '../../util/wording.js';
import type { CheckedReference, Described } from './describe.js';
import type { SplitRelease } from './plan/helmfile.js';
import { HELMFILE } from './plan/helmfile.js';
import type { LeftOut } from './plan/selection.js';
import { valuesFileOf } from './plan/values-files.js';
import type { Environment } from './plan/variants.js';
import { helmfileCommands } from './readme.js';
import type { ExportReport } from './schema.js';
import { sayCaveat, sayLeftOut, sayOwned } from './sentences.js';

export interface ExportOutcome {
  cluster: ClusterRef;
  /** Empty for the whole cluster. */
  namespace: string;
  chart: { name: string; path: string };
  /** The name under which the chart is to be installed. */
  release?: string;
  /** Under --split, in the order of helmfile.yaml. */
  releases?: (SplitRelease & { size: number; needs: string[] })[];
  /** Under --update, the files that were there and have been added to. */
  edited: string[] | undefined;
  wording: Wording;
  environments: (Environment & { cluster: Cluster })[] | undefined;
  dryRun: boolean;
  /** Empty when nothing was selected; then no chart is written. */
  objects: (Described & { file: string; environment?: number })[];
  leftOut: LeftOut[];
  references: CheckedReference[];
  unreadable: Unreadable[];
  /** The files that hold Secret values. */
  secretFiles: string[];
}

export function exportResult(outcome: ExportOutcome): Result<ExportReport> {
  const { wording, edited } = outcome;
  const { cluster, namespace, chart, dryRun, references, unreadable, environments, releases, secretFiles } = outcome;
  const found = (ownership: Ownership) => ({
    ...refOf(ownership.object),
    state: ownership.state,
    owner: sayOwner(ownership),
  });
  const objects = outcome.objects.map(({ ownership, file, caveats, environment = 0 }) => ({
    ...found(ownership),
    file,
    environment: environments?.[environment]?.name,
    ...reportedFindings([
      ...(ownership.state === 'unmanaged' ? [] : [warning('doubtful-owner', sayOwned(ownership))]),
      ...caveats.map((caveat) => warning('not-exported', sayCaveat(caveat), { caveat })),
    ]),
  }));
  const leftOut = outcome.leftOut.map((entry) => ({ ...found(entry.ownership), reason: sayLeftOut(entry) }));
  const summary = {
    exported: objects.length,
    leftOut: leftOut.length,
    references: references.length,
    unreadable: unreadable.length,
  };
  const report: ExportReport = {
    schemaVersion: 1,
    cluster,
    namespace,
    chart,
    releases: releases?.map((release) => {
      const { name, namespace: where, type, folder, size, needs } = release;
      return { name, namespace: where, type, folder, size, needs, environments: release.environments };
    }),
    edited,
    environments: environments?.map((one) => ({
      name: one.name,
      namespace: one.namespace,
      cluster: one.cluster.ref,
      file: valuesFileOf(one),
    })),
    dryRun,
    summary,
    objects,
    leftOut,
    references,
    unreadable: unreadable.map(reportUnreadable),
  };
  const findings = [
    ...unreadableWarnings(outcome),
    secretFiles.length === 1 &&
      warning('to-clean-up', `${secretFiles[0]} holds the values of Secrets: keep it out of version control`, {
        files: secretFiles,
      }),
    secretFiles.length > 1 &&
      warning('to-clean-up', `${some(secretFiles)} hold the values of Secrets: keep them out of version control`, {
        files: secretFiles,
      }),
  ];
  if (objects.length > 0 || edited)
    return resultOf(report, {
      findings,
      advice: dryRun || objects.length === 0 ? undefined : nextSteps(outcome, wording),
    });
  const [where, scope] = namespace ? [`namespace "${namespace}"`, ['-n', namespace]] : ['the cluster', ['-A']];
  const failure = new UsageError(
    `nothing to export in ${where}, so no chart was written`,
    `Name what has another owner as TYPE/NAME. To see what is there: ${wording.ours('scan', ...scope)}`,
  );
  return resultOf(report, { findings, failure });
}

function unreadableWarnings({ unreadable }: ExportOutcome): Finding[] {
  if (unreadable.length === 0) return [];
  const names = unique(unreadable.map(nameOfUnreadable));
  return [
    warning('unchecked', `cannot read ${some(names, 8)}, so the chart may lack objects`, { kinds: names }),
    ...(names.includes('HorizontalPodAutoscaler')
      ? [warning('unchecked', 'the chart sets replicas even where an autoscaler may')]
      : []),
  ];
}

function nextSteps(outcome: ExportOutcome, wording: Wording): string {
  const { chart, namespace, objects, environments, releases, release = chart.name } = outcome;
  // Helm would take a bare word for a chart in a repository.
  const path = /^(?:\.{0,2}\/|\.{1,2}$)/.test(chart.path) ? chart.path : `./${chart.path}`;
  if (releases) {
    const commands = helmfileCommands(['--file', `${path}/${HELMFILE}`], environments);
    return `Register the post-renderer, which Helm 4 needs, and then adopt the objects:\n${indent(['kubectl adopt setup', ...commands])}`;
  }
  const pair = ({ ours }: Wording, where: string, index: number, ...more: string[]) => {
    const owners = ownerFlags(
      objects.filter(({ environment }) => environment === index),
      { name: release, namespace: where },
    );
    const words = [release, path, '-n', where, ...more, ...owners];
    return `\n  ${ours('diff', ...words)}\n  ${ours('upgrade', '--install', ...words)}`;
  };
  const commands = environments?.map((one, index) =>
    pair(wordingFor(one.cluster), one.namespace, index, '-f', `${path}/${valuesFileOf(one)}`),
  );
  const values = outcome.edited ? ', with any values that you usually give' : '';
  return `Compare it with the cluster, then adopt the objects${values}:${commands?.join('') ?? pair(wording, namespace, 0)}`;
}

function ownerFlags(objects: ExportOutcome['objects'], target: Release): string[] {
  const owners = objects.flatMap(({ ownership }) => {
    const { state, releases, object } = ownership;
    const others = releases.filter((release) => !isSameRelease(release, target));
    const takes = state === 'orphaned' ? '--from-release' : '--move-from';
    return [
      ...others.map((release) => `${takes}=${release.namespace}/${release.name}`),
      ...(object.marks ?? []).map(({ manager }) => `--from=${manager.name}`),
    ];
  });
  return unique(owners);
}
