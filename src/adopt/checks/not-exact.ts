import { obstacleToExact } from '../plan/exact.js';
import type { Check } from './check.js';

export const notExact: Check<'not-exact', { obstacle: 'pods' | 'others' }> = {
  code: 'not-exact',
  severity: 'refuse',
  rule: {
    rendered(object, run) {
      const obstacle = obstacleToExact(run, object);
      return obstacle ? [{ obstacle }] : [];
    },
  },
  message: ({ obstacle }) =>
    obstacle === 'pods'
      ? 'a client-side Helm removes fields only by a stored revision, which this run cannot give it. Removing them before Helm would start pods of neither version'
      : 'a client-side Helm would remove, with the fields that are to go, those that others have set beside them',
  remedy: () => [
    {
      text: 'For this one deploy, run `kubectl adopt upgrade --install` with the same arguments, and without --no-guard.',
      harmless: true,
    },
  ],
};
