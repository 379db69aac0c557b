import { claimTemplatesOf, isStatefulSet, replicasOf } from '../compare/workloads.js';
import { dig } from '../model/json.js';
import { count } from '../model/text.js';
import type { Check } from './check.js';
import { effectOn } from './pod-changes.js';

export const losesVolume: Check<'loses-volume', { from: number; to: number }> = {
  code: 'loses-volume',
  severity: 'refuse',
  rule: {
    rendered(object) {
      const effect = isStatefulSet(object) ? effectOn(object) : undefined;
      if (!effect || claimTemplatesOf(effect.after).length === 0) return [];
      const [from, to] = [replicasOf(effect.before), replicasOf(effect.after)];
      if (to >= from || dig(effect.after, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenScaled') !== 'Delete')
        return [];
      // A routine upgrade that scales down does what its chart says.
      return [{ from, to, severity: object.firstWrite || object.replacement || object.merged ? undefined : 'warn' }];
    },
  },
  message: ({ from, to }) =>
    `it goes from ${from} replicas to ${to}, and under whenScaled: Delete its controller deletes the claims of ${count(from - to, 'pod')}`,
  remedy: ({ from }) => [{ text: `Give the chart ${from} replicas, or set whenScaled: Retain in it.` }],
  allowWhen: 'where that data is no longer needed',
};
