import { Overrides } from '../../adoption/overrides.js';
import { Planner } from '../../adoption/planner.js';
import type { AdoptionStep } from '../../adoption/step.js';
import { helmApplyMode } from '../../cluster/apply-mode.js';
import type { Cluster, TargetRelease } from '../../cluster/cluster.js';
import { dryRun } from '../../cluster/dry-run.js';
import type { Source } from '../../cluster/source.js';
import { type Difference, differences } from '../../compare/compare.js';
import { liveOnlyFields } from '../../compare/fields.js';
import { contentOf } from '../../compare/normalise.js';
import { jsonPointer, valueAt } from '../../compare/path.js';
import type { HelmArguments } from '../../helm/arguments.js';
import { ApiError } from '../../kube/api-error.js';
import type { CheckOptions } from '../../model/options.js';
import { type AdoptionOutcome, outcomeOf } from '../../report/outcome.js';
import { mapLimited } from '../../system/async.js';

export type DiffStep = AdoptionStep & { liveOnly: Difference[] };

/** The plan of the next upgrade, field by field, whoever owns the objects now. Every request that could write is a dry run. */
export async function diff(
  target: TargetRelease,
  source: Source,
  helmFlags: HelmArguments,
  options: CheckOptions,
): Promise<AdoptionOutcome<DiffStep>> {
  const { cluster } = target;
  // Here --fail-on decides the exit code alone, so it is only checked.
  new Overrides(options);
  const mode = helmApplyMode(target, helmFlags);
  const plan = await new Planner(target, source, {
    ...options,
    failOn: undefined,
    route: 'diff',
    dryRun: true,
    detail: true,
    mode,
  }).plan();
  const steps = await mapLimited(plan.steps, cluster.client.concurrency, async (step) => ({
    ...step,
    liveOnly: await liveOnly(cluster, step),
  }));
  return outcomeOf(target, true, { ...plan, steps });
}

/** Removes the candidates in a dry run: those that come back are defaults, of a CRD's schema or of a webhook. */
async function liveOnly({ client }: Cluster, step: AdoptionStep): Promise<Difference[]> {
  if (!step.prediction?.effect) return [];
  const { before, changes, write } = step.prediction.effect;
  const fields = liveOnlyFields(step, before, contentOf(step, write.desired), changes, write.schema);
  const probed = fields.filter(({ path }) => typeof path.at(-1) === 'string');
  if (probed.length === 0) return fields;
  const body = probed.map(({ path }) => ({ op: 'remove', path: jsonPointer(path) }));
  const reply = await dryRun(client, step, { type: 'json', body, query: {}, depth: 'whole' });
  if (!reply || reply instanceof ApiError) return fields;
  return fields.filter(
    (field) => !probed.includes(field) || differences(field.before, valueAt(reply, field.path)).length > 0,
  );
}
