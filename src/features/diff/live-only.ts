/** The fields that only the live object has, and that the upgrade leaves. */

import type { AdoptionStep } from '../../adopt/plan/step.js';
import { dryRun } from '../../adopt/read/dry-run.js';
import type { Cluster } from '../../helm/cluster.js';
import { ApiError } from '../../kube/api-error.js';
import { FieldOwners } from '../../objects/authored/field-owners.js';
import type { Difference } from '../../objects/compare/compare.js';
import { differences } from '../../objects/compare/compare.js';
import { liveOnlyFields } from '../../objects/compare/fields.js';
import { contentOf } from '../../objects/compare/normalise.js';
import type { Path } from '../../objects/compare/path.js';
import { jsonPointer, valueAt } from '../../objects/compare/path.js';
import { isKubectl } from '../../objects/managed-fields.js';

function candidatesIn(step: AdoptionStep): Difference[] {
  if (!step.prediction?.effect) return [];
  const { before, changes, write } = step.prediction.effect;
  return liveOnlyFields(step, before, contentOf(step, write.desired), changes, write.schema);
}

/** Removes the candidates in a dry run: those that come back are defaults, of a CRD's schema or of a webhook. */
export async function liveOnly({ client }: Cluster, step: AdoptionStep): Promise<Difference[]> {
  const fields = candidatesIn(step);
  const probed = fields.filter(({ path }) => typeof path.at(-1) === 'string');
  if (probed.length === 0) return fields;
  const body = probed.map(({ path }) => ({ op: 'remove', path: jsonPointer(path) }));
  const reply = await dryRun(client, step, { type: 'json', body, query: {}, depth: 'whole' });
  if (!reply || reply instanceof ApiError) return fields;
  return fields.filter(
    (field) => !probed.includes(field) || differences(field.before, valueAt(reply, field.path)).length > 0,
  );
}

/** Those that kubectl has set, as in a hotfix. A restart is none, and neither is a label or a note on the object. */
export function addedByHand(step: AdoptionStep): Difference[] {
  const { before, write } = step.prediction?.effect ?? {};
  const isByHand = (manager: string) => isKubectl(manager) && !/^(?:kubectl-rollout|before-first-apply)$/.test(manager);
  const ownersOf = (path: Path) =>
    path.reduce(
      (owners, segment, index) =>
        typeof segment === 'string' ? owners.field(segment) : owners.item(valueAt(before, path.slice(0, index + 1))),
      FieldOwners.of(write?.live.metadata.managedFields),
    );
  if (!ownersOf([]).managers.some(isByHand)) return [];
  return candidatesIn(step).filter(({ path }) => path[0] !== 'metadata' && ownersOf(path).managers.some(isByHand));
}
