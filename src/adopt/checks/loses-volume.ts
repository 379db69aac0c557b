import type { Effect } from '../../objects/compare/prediction.js';
import { isVolume } from '../../objects/kubernetes.js';
import { statusOf, volumeSpec } from '../../objects/typed.js';
import { claimTemplatesOf, podNamesOf, retentionOf } from '../../objects/workloads/set-claims.js';
import { isStatefulSet } from '../../objects/workloads/workloads.js';
import type { JsonMap } from '../../util/json.js';
import { count } from '../../util/text.js';
import { effectOn } from '../plan/step.js';
import type { Check } from './check.js';
import { isAdoptedNow } from './outlook.js';

type Loss = { by: 'scale'; from: number; pods: number } | { by: 'policy'; field: string; value: string };

export const losesVolume: Check<'loses-volume', Loss> = {
  code: 'loses-volume',
  severity: 'refuse',
  rule: {
    rendered(object, run) {
      const effect = isStatefulSet(object) || isVolume(object) ? effectOn(object) : undefined;
      if (!effect || (isStatefulSet(object) && claimTemplatesOf(effect.after).length === 0)) return [];
      const scaled = isStatefulSet(object) ? byScaling(effect) : [];
      return scaled.length > 0 ? scaled : byPolicy(effect, isAdoptedNow(object, run));
    },
  },
  message: (loss) =>
    loss.by === 'scale'
      ? `under whenScaled: Delete, its controller deletes the claims of ${count(loss.pods, 'pod')}, of the ${loss.from} that it has now`
      : `its ${loss.field} would go from Retain to ${loss.value}, and a controller may then delete the data`,
  remedy: (loss) => [
    {
      text:
        loss.by === 'scale'
          ? `Give the chart the ${loss.from} replicas that run now, or set whenScaled: Retain in it.`
          : `Set ${loss.field}: Retain in the chart.`,
    },
  ],
  allowWhen: 'where that data is no longer needed',
};

function byScaling({ before, after }: Effect): Loss[] {
  const [old = [], next = []] = [before, after].map((set) => podNamesOf('', set));
  const pods = old.filter((pod) => !next.includes(pod)).length;
  return pods > 0 && retentionOf(after, 'whenScaled') === 'Delete' ? [{ by: 'scale', from: old.length, pods }] : [];
}

/** A chart that changes its own policy is obeyed, unless a released volume would be deleted at once. */
function byPolicy({ write, before, after }: Effect, adopts: boolean): Loss[] {
  const policies = (object: JsonMap | undefined): Record<string, string> =>
    isVolume(write.ref)
      ? { persistentVolumeReclaimPolicy: volumeSpec(object).persistentVolumeReclaimPolicy ?? 'Retain' }
      : { whenDeleted: retentionOf(object, 'whenDeleted'), whenScaled: retentionOf(object, 'whenScaled') };
  const isUnasked = (field: string) =>
    adopts || policies(write.previous)[field] !== 'Retain' || statusOf(write.live).phase === 'Released';
  return Object.entries(policies(after)).flatMap(([field, value]): Loss[] =>
    value !== 'Retain' && policies(before)[field] === 'Retain' && isUnasked(field)
      ? [{ by: 'policy', field, value }]
      : [],
  );
}
