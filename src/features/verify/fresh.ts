/** What an adoption has left that a fresh install would not have. */

import { restOfApp } from '../../adopt/checks/left-behind.js';
import type { RunFacts } from '../../adopt/checks/run-facts.js';
import { unpruned } from '../../adopt/plan/planner.js';
import { isAdopted, liveOnlyOf, supersededOf } from '../../adopt/plan/step.js';
import { supersededIn } from '../../adopt/prune/plan.js';
import { readFacts } from '../../adopt/read/facts.js';
import { adoptionOf, answer } from '../../adopt/run.js';
import { helmApplyMode } from '../../helm/apply-mode.js';
import { HelmArguments } from '../../helm/arguments.js';
import type { Source } from '../../helm/charts/chart-source.js';
import type { TargetRelease } from '../../helm/cluster.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { formatPath } from '../../objects/compare/path.js';
import { keyOf, refOf } from '../../objects/kubernetes.js';
import type { Release } from '../../objects/refs.js';
import { groupBy } from '../../util/collections.js';
import { all } from '../../util/unread.js';
import type { Wording } from '../../util/wording.js';
import type { VerifyReport } from './schema.js';

export interface Unfinished {
  /** By key, the fields that only --exact removes. */
  fields: Map<string, string[]>;
  leftOver: NonNullable<VerifyReport['leftOver']>;
}

/** Undefined where the run has no whole release to compare, or may not read it. */
export async function unfinishedIn(target: TargetRelease, source: Source): Promise<Unfinished | undefined> {
  if (source.origin !== 'stored' && source.origin !== 'chart') return undefined;
  // What this cannot check is no fault of the release.
  const quiet = { ...target, cluster: { ...target.cluster, context: { ...target.cluster.context, warn: () => {} } } };
  const mode = helmApplyMode(target, new HelmArguments(['upgrade'], []));
  const options = { route: 'preview', dryRun: true, detail: true, preflight: false, exact: true, mode } as const;
  const adoption = adoptionOf(quiet, source, options);
  const compared = readFacts(adoption).then((facts) => answer(adoption, () => compare(unpruned(facts))));
  return compared.catch(unlessForbidden);
}

function compare(run: RunFacts): Unfinished {
  const adopted = run.objects.filter((step) => step.state === 'owned' && isAdopted(step));
  const [superseded, rest] = all(
    () => supersededIn(run),
    () => restOfApp(adopted, run),
  );
  const leftOver = [
    ...superseded.map((step) => ({ ...refOf(step), successor: supersededOf(step)?.successor })),
    ...rest,
  ];
  return {
    fields: new Map(adopted.map((step) => [keyOf(step), liveOnlyOf(step).map(({ path }) => formatPath(path))])),
    leftOver: groupBy(leftOver, keyOf).map(([first]) => first),
  };
}

export function sayUnfinished(
  { fields, leftOver }: Unfinished,
  source: Source,
  release: Release,
  { ours }: Wording,
): string | undefined {
  const flags = [
    ...([...fields.values()].some(({ length }) => length > 0) ? ['--exact'] : []),
    ...(leftOver.some(({ successor }) => successor) ? ['--prune'] : []),
  ];
  if (flags.length === 0) return undefined;
  const lead = 'The release still differs from a fresh install. To finish the adoption,';
  return source.origin === 'chart'
    ? `${lead} give your usual values to:\n  ${ours('upgrade', release.name, ...source.cliArgs, '-n', release.namespace, ...flags)}`
    : `${lead} add ${flags.join(' ')} to your next \`kubectl adopt upgrade\`.`;
}
