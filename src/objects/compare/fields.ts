import type { JsonMap } from '../../util/json.js';
import { isServerDefault } from '../defaults.js';
import type { ObjectRef } from '../refs.js';
import { HIDDEN } from '../secrets/secrecy.js';
import { workloadSpec } from '../typed.js';
import { isRollingWorkload, updatesOnDelete } from '../workloads/workloads.js';
import { type Difference, differences } from './compare.js';
import { isSecretField } from './normalise.js';
import { formatPath, isWithin, type Path, shapeOf } from './path.js';
import type { Schema } from './schema.js';

/** Fields of `live` that `desired` does not set, that the upgrade leaves alone, and that are no known default. */
export function liveOnlyFields(
  ref: ObjectRef,
  live: JsonMap,
  desired: JsonMap,
  changes: Difference[],
  schema: Schema,
): Difference[] {
  const changed = changes.map(({ path }) => formatPath(path));
  const isChanged = (path: string) => changed.some((other) => isWithin(path, other));
  return differences(live, desired, schema).filter(
    ({ path, after }) => after === undefined && !isChanged(formatPath(path)) && !isServerDefault(ref, live, path),
  );
}

export function showValue(ref: ObjectRef, path: Path, value: unknown): unknown {
  if (value === undefined) return undefined;
  return isSecretField(ref, shapeOf(path)) ? HIDDEN : value;
}

export function showChange(ref: ObjectRef, { path, before, after }: Difference) {
  return { path: formatPath(path), live: showValue(ref, path, before), rendered: showValue(ref, path, after) };
}

export function touchesPodTemplate(changes: Difference[]): boolean {
  return changes.some(({ path }) => /^spec\.(?:jobTemplate\.spec\.)?template\b/.test(shapeOf(path)));
}

/** A stamp raises a workload's generation too, so only the pod template tells whether pods are replaced. */
export function willRestart(ref: ObjectRef, after: JsonMap, changes: Difference[]): boolean {
  return (
    isRollingWorkload(ref) && !workloadSpec(after).paused && !updatesOnDelete(after) && touchesPodTemplate(changes)
  );
}
