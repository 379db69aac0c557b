import { flag } from '../../helm/pflag.js';
import { signOfAge, staleFields } from '../../objects/crds.js';
import { isCrd } from '../../objects/kubernetes.js';
import { each } from '../../util/unread.js';
import { type Losses, otherOwner, sayLosses, storedLosses } from '../crds/losses.js';
import { type AdoptionStep, chartCrdOf } from '../plan/step.js';
import { SKIP_CRDS } from './advice.js';
import type { Check } from './check.js';
import { outlook } from './outlook.js';

export interface Overwrite extends Losses {
  /** It is in the chart's `crds/`, and not among its templates. */
  inCrds: boolean;
  owner: string | undefined;
  older: string | undefined;
}

/** Helm 4 applies `crds/` server-side over whatever is there, and under its usual name, which takes a release's marks off. */
export const crdOverwrite: Check<'crd-overwrite', Overwrite> = {
  code: 'crd-overwrite',
  severity: 'refuse',
  rule: {
    release(run) {
      return each(run.objects.filter(isCrd), (crd): [AdoptionStep, Overwrite][] => {
        const effect = crd.prediction?.effect;
        if (!effect || chartCrdOf(crd)?.isApplied) return [];
        const inCrds = crd.reason.code === 'chart-crd';
        const owner = inCrds ? otherOwner(effect, run.policy) : undefined;
        const { lost, users } = storedLosses(
          effect,
          (type) => run.list(type.apiVersion, type.kind, '', 'whole') && outlook(run, [type], ''),
        );
        const older =
          inCrds && staleFields(effect).length > 0 ? signOfAge(effect.write.live, effect.write.desired) : undefined;
        return owner || older || lost.length > 0 ? [[crd, { inCrds, owner, older, lost, users }]] : [];
      }).flat();
    },
  },
  message({ inCrds, owner, older, lost, users }) {
    const harms = [
      owner && `belongs to ${owner}`,
      older && `is newer than the chart's (${older})`,
      lost.length > 0 && sayLosses({ lost, users }),
    ];
    const what = inCrds ? "Helm 4 would apply the chart's crds/ over this CRD, which" : 'it';
    return `${what} ${harms.filter(Boolean).join(' and ')}`;
  },
  through: ({ inCrds }) => (inCrds ? [flag('skip-crds')] : undefined),
  remedy: ({ inCrds }, { each }) => [
    inCrds
      ? SKIP_CRDS
      : { text: 'Take that out of those resources first, or leave the live CRD as it is with:', paste: [each('skip')] },
  ],
};
