import { dig, type JsonMap } from '../../util/json.js';
import { groupOf } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import { HIDDEN } from '../secrets/secrecy.js';
import { type Difference, differences } from './compare.js';
import { isServerDefault } from './defaults.js';
import { isSecretField } from './normalise.js';
import { formatPath, type Path, shapeOf } from './path.js';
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
  const isChanged = (path: string) =>
    changed.some((other) => path === other || /^[.[]/.test(path.startsWith(other) ? path.slice(other.length) : ''));
  return differences(live, desired, schema).filter(
    ({ path, before, after }) =>
      after === undefined && !isChanged(formatPath(path)) && !isServerDefault(ref.kind, path, before),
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
  const rolls = groupOf(ref.apiVersion) === 'apps' && ['Deployment', 'StatefulSet', 'DaemonSet'].includes(ref.kind);
  const held = dig(after, 'spec', 'paused') === true || dig(after, 'spec', 'updateStrategy', 'type') === 'OnDelete';
  return rolls && !held && touchesPodTemplate(changes);
}
