import { REPLACED_BY_HOOK } from '../../ownership/classify.js';
import type { Check } from './check.js';

/** Under --strict, a warning that has no finding of its own gets this one, so that `--allow` can name it. */
export const otherWarning: Check<'other-warning', { text: string }> = {
  code: 'other-warning',
  severity: 'warn',
  rule: {
    release: ({ strict, objects, dropped }) =>
      (strict ? [...objects, ...dropped] : []).flatMap((object) =>
        object.warnings
          .filter((text) => text !== REPLACED_BY_HOOK)
          .map((text): [typeof object, { text: string }] => [object, { text }]),
      ),
  },
  message: ({ text }) => text,
  remedy: () => [],
};
