import { asMap, type JsonMap } from '../../util/json.js';
import type { StringMap } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import { workloadSpec } from '../typed.js';
import { podLabelsOf, selectorKeys } from './workloads.js';

export type LabelPatch = Record<string, string | null>;

export function withLabels(labels: JsonMap | undefined, patch: LabelPatch): StringMap {
  return Object.fromEntries(Object.entries({ ...labels, ...patch }).filter(([, value]) => value !== null)) as StringMap;
}

export function withPodLabels(template: JsonMap, labels: JsonMap): JsonMap {
  return { ...template, metadata: { ...asMap(template.metadata), labels } };
}

/** What the pods of `from` need, so that `to` and what selects its pods select them. Null removes a label. */
export function relabelling(ref: ObjectRef, from: JsonMap, to: JsonMap): LabelPatch {
  const [old, wanted] = [podLabelsOf(ref, from), podLabelsOf(ref, to)];
  const keys = [
    ...selectorKeys(workloadSpec(to).selector),
    ...Object.keys(wanted).filter((key) => wanted[key] !== old[key]),
  ];
  return Object.fromEntries(keys.map((key) => [key, wanted[key] ?? null]));
}
