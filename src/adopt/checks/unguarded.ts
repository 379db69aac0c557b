import { type GuardPart, missingGuard, sayMissingGuard } from '../../ownership/guard.js';
import type { Check } from './check.js';

export const unguarded: Check<'unguarded', { missing: GuardPart[] }> = {
  code: 'unguarded',
  severity: 'warn',
  rule: {
    rendered(object, { guardsLiveOnly, history, knowsHistory, restores }) {
      const { state, live, rendered } = object;
      if (state === 'adoptable') return guardsLiveOnly && !rendered.keep ? [{ missing: ['manifest'] }] : [];
      if (state !== 'owned' || !live) return [];
      const missing = missingGuard(object, live.metadata, history?.deployed?.copiesOf(object) ?? [], history).filter(
        (part) => !restores.includes(part) && (part !== 'manifest' || knowsHistory),
      );
      return missing.length > 0 ? [{ missing }] : [];
    },
  },
  message: ({ missing }) => sayMissingGuard(missing),
  remedy: () => [
    { text: 'Deploy with `kubectl adopt upgrade --install`, or with the post-renderer, which completes the guard.' },
  ],
};
