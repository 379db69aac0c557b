import { unique } from '../../model/collections.js';
import { UsageError } from '../../model/errors.js';
import { refOf } from '../../model/kubernetes.js';
import { some } from '../../model/text.js';
import type { Wording } from '../../model/wording.js';
import type { Ownership } from '../../owners/ownership.js';
import { nameOfUnreadable, reportUnreadable, sayOwner } from '../../owners/sentences.js';
import { type Result, resultOf } from '../../report/build.js';
import type { Caveat } from './plan/caveats.js';
import type { LeftOut } from './plan/selection.js';
import type { ExportOutcome } from './run.js';
import type { ExportReport } from './schema.js';

export function exportResult(outcome: ExportOutcome, wording: Wording): Result<ExportReport> {
  const { cluster, namespace, chart, dryRun, references, unreadable } = outcome;
  const found = (ownership: Ownership) => ({
    ...refOf(ownership.object),
    state: ownership.state,
    owner: sayOwner(ownership),
  });
  const objects = outcome.objects.map(({ ownership, file, caveats }) => ({
    ...found(ownership),
    file,
    warnings: [...(ownership.state === 'unmanaged' ? [] : [sayOwned(ownership)]), ...caveats.map(sayCaveat)],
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
    dryRun,
    summary,
    objects,
    leftOut,
    references,
    unreadable: unreadable.map(reportUnreadable),
  };
  const warnings = [
    ...unreadableWarnings(outcome),
    outcome.wroteSecrets && 'values.yaml holds the values of Secrets: keep it out of version control',
  ];
  if (objects.length > 0)
    return resultOf(report, { warnings, advice: dryRun ? undefined : nextSteps(outcome, wording) });
  const failure = new UsageError(
    `nothing to export in namespace "${namespace}", so no chart was written`,
    `Name what has another owner as TYPE/NAME. To see what is there: ${wording.ours('scan', '-n', namespace)}`,
  );
  return resultOf(report, { warnings, failure });
}

function sayOwned(ownership: Ownership): string {
  const owner = sayOwner(ownership);
  if (ownership.state === 'generated') return `is made by ${owner ?? 'Kubernetes or a controller'}`;
  return `${ownership.state === 'orphaned' ? 'is marked for' : 'belongs to'} ${owner}`;
}

function sayLeftOut({ ownership, why }: LeftOut): string {
  const reasons = { terminating: 'is being deleted', skipped: '--skip', 'cluster-scoped': 'is cluster-scoped' };
  return why === 'owned' ? sayOwned(ownership) : reasons[why];
}

function sayCaveat(caveat: Caveat): string {
  switch (caveat.code) {
    case 'pinned':
      return `keeps ${caveat.values.join(', ')}, set by hand; a second install in this cluster needs another`;
    case 'withheld':
      return `left out the annotation ${caveat.annotations.join(', ')}, which holds its values`;
    case 'client-side-only':
      return 'holds control characters that a server-side apply cannot carry: on Helm 4, pass --server-side=false';
  }
}

function unreadableWarnings({ unreadable }: ExportOutcome): string[] {
  if (unreadable.length === 0) return [];
  const names = unique(unreadable.map(nameOfUnreadable));
  return [
    `cannot read ${some(names, 8)}, so the chart may lack objects`,
    ...(names.includes('HorizontalPodAutoscaler') ? ['the chart sets replicas even where an autoscaler may'] : []),
  ];
}

function nextSteps({ chart, namespace, objects }: ExportOutcome, { ours }: Wording): string {
  const owners = objects.flatMap(({ ownership }) => {
    const { state, releases, object } = ownership;
    const others = releases.filter((release) => release.name !== chart.name || release.namespace !== namespace);
    const takes = state === 'orphaned' ? '--from-release' : '--move-from';
    return [
      ...others.map((release) => `${takes}=${release.namespace}/${release.name}`),
      ...(object.claims ?? []).map(({ manager }) => `--from=${manager.name}`),
    ];
  });
  // Helm would take a bare word for a chart in a repository.
  const path = /^(?:\.{0,2}\/|\.{1,2}$)/.test(chart.path) ? chart.path : `./${chart.path}`;
  const words = [chart.name, path, '-n', namespace, ...unique(owners)];
  return `Compare it with the cluster, then adopt the objects:\n  ${ours('diff', ...words)}\n  ${ours('upgrade', '--install', ...words)}`;
}
