import type { RemedyFlag } from '../../objects/compare/prediction.js';
import { renamedContainers } from '../../objects/workloads/containers.js';
import { adviceOnFlag } from './advice.js';
import type { Check } from './check.js';
import { onAdoption } from './outlook.js';

export const containerMerge: Check<
  'container-merge',
  { renamed: { from: string; to: string }[]; flag?: RemedyFlag | undefined }
> = {
  code: 'container-merge',
  severity: 'refuse',
  rule: {
    rendered: (object) =>
      onAdoption(object, (effect) => {
        const renamed = renamedContainers(effect);
        return renamed.length > 0 ? [{ renamed, flag: object.prediction?.flag }] : [];
      }),
  },
  message: ({ renamed }) =>
    renamed.map(({ from, to }) => `container "${from}" would go on running beside its successor "${to}"`).join('; '),
  remedy: ({ flag }, refused) => [
    flag ? adviceOnFlag(flag, refused) : { text: 'Give the container its live name in the chart.' },
  ],
};
