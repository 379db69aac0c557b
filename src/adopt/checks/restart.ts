import { some } from '../../util/text.js';
import type { Check } from './check.js';
import { replacesPods } from './pod-changes.js';

/** `byStamp` are the fields that a webhook changes in our stamp, which would restart the pods before Helm runs. */
export const restart: Check<'restart', { byStamp?: string[] }> = {
  code: 'restart',
  severity: 'info',
  rule: {
    rendered(object) {
      const byStamp = object.prediction?.stampChanges ?? [];
      if (byStamp.length > 0) return [{ byStamp, severity: 'refuse' }];
      return replacesPods(object) ? [{}] : [];
    },
  },
  message: ({ byStamp }) =>
    byStamp
      ? `a mutating webhook or policy edits every write to it, so our stamp would replace its pods. It changes: ${some(byStamp)}`
      : 'its pods will be replaced',
  remedy: ({ byStamp }) => [
    {
      text: byStamp
        ? 'Exempt it from that webhook, or let the webhook make its change first, as with `kubectl rollout restart`.'
        : "To keep the pods, make the chart's pod template equal the live one. `kubectl adopt diff` shows both.",
    },
  ],
};
