import { type GuardPart, missingGuard, sayMissingGuard } from '../../ownership/guard.js';
import { can } from '../route.js';
import type { Check } from './check.js';

export const unguarded: Check<'unguarded', { missing: GuardPart[] }> = {
  code: 'unguarded',
  severity: 'warn',
  rule: {
    rendered(object, { options: { route, guard = true }, history, records }) {
      const { state, live, rendered } = object;
      const reachesManifest = can(route, 'see-release');
      if (state === 'adoptable') return guard && !reachesManifest && !rendered.keep ? [{ missing: ['manifest'] }] : [];
      const isRestored = (part: GuardPart) => can(route, 'write') && (part !== 'manifest' || reachesManifest);
      if (state !== 'owned' || !live) return [];
      const missing = missingGuard(object, live.metadata, history?.deployed?.copiesOf(object) ?? [], history).filter(
        (part) => !isRestored(part) && (part !== 'manifest' || records),
      );
      return missing.length > 0 ? [{ missing }] : [];
    },
  },
  message: ({ missing }) => sayMissingGuard(missing),
  remedy: () => [
    { text: 'Deploy with `kubectl adopt upgrade --install`, or with the post-renderer, which completes the guard.' },
  ],
};
