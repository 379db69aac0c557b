import { argumentsOf, containerPairs } from '../../objects/workloads/containers.js';
import { isWorkload, podSpecOf } from '../../objects/workloads/workloads.js';
import { sayValuesFirst, valuesCommand, valuesFirst } from './advice.js';
import type { Check } from './check.js';
import { versionsOf } from './outlook.js';

export const newArguments: Check<'new-arguments', { gained: string[]; values: string | undefined }> = {
  code: 'new-arguments',
  severity: 'warn',
  rule: {
    rendered(object, run) {
      const versions = isWorkload(object) ? versionsOf(object, run) : undefined;
      const pairs = versions
        ? containerPairs(podSpecOf(versions.old, versions.before), podSpecOf(object, versions.after))
        : [];
      const gained = pairs.flatMap(([old, next]) => {
        const had = argumentsOf(old);
        const flags = [...argumentsOf(next)].filter(([flag]) => flag.startsWith('-') && !had.has(flag));
        return flags.length > 0
          ? `container "${next.name}" gains ${flags.map(([, word]) => word.replace(/=.*/s, '')).join(' ')}`
          : [];
      });
      return gained.length > 0 ? [{ gained, values: valuesCommand(run) }] : [];
    },
  },
  message: ({ gained, values }) => `${gained.join('; ')}, which may change what it does${sayValuesFirst(values)}`,
  remedy: ({ values }) => [...valuesFirst(values), { text: 'Turn that argument off in the chart.' }],
};
