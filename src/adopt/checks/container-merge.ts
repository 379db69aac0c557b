import { renamedContainers } from '../../objects/workloads/containers.js';
import { onAdoption } from './adoption-harm.js';
import { wayThrough } from './advice.js';
import type { Check } from './check.js';
import type { WayThrough } from './facts.js';

export const containerMerge: Check<
  'container-merge',
  { renamed: { from: string; to: string }[]; way?: WayThrough | undefined }
> = {
  code: 'container-merge',
  severity: 'refuse',
  rule: {
    rendered: (object) =>
      onAdoption(object, (effect) => {
        const renamed = renamedContainers(effect);
        return renamed.length > 0 ? [{ renamed, way: object.way }] : [];
      }),
  },
  message: ({ renamed }) =>
    renamed.map(({ from, to }) => `container "${from}" would go on running beside its successor "${to}"`).join('; '),
  remedy: ({ way }, refused) => [
    way ? wayThrough(way, refused) : { text: 'Give the container its live name in the chart.' },
  ],
};
