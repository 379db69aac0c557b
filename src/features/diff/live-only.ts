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
import { asMap } from '../../util/json.js';

const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';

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
  const isByHand = (manager: string) => isKubectl(manager) && manager !== 'before-first-apply';
  const all = FieldOwners.of(write?.live.metadata.managedFields);
  const wasSetByHand = (path: Path) => {
    let owners = all;
    for (const [index, segment] of path.entries()) {
      // A selector is held as one piece, so its keys have no manager of their own.
      if (index > 0 && owners.managersOfWhole.some(isByHand)) return true;
      owners =
        typeof segment === 'string' ? owners.field(segment) : owners.item(valueAt(before, path.slice(0, index + 1)));
    }
    return owners.managers.some(isByHand);
  };
  const isRestart = ({ path, before: value }: Difference) =>
    path.at(-1) === RESTARTED_AT || String(Object.keys(asMap(value))) === RESTARTED_AT;
  if (!all.managers.some(isByHand)) return [];
  return candidatesIn(step).filter(
    (field) => field.path[0] !== 'metadata' && !isRestart(field) && wasSetByHand(field.path),
  );
}
