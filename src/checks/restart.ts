import { willRestart } from '../compare/fields.js';
import type { Check } from './check.js';

export const restart: Check<'restart'> = {
  code: 'restart',
  severity: 'info',
  rule: {
    rendered(object) {
      const effect = object.prediction?.effect;
      return effect && willRestart(object, effect.after, effect.changes) ? [{}] : [];
    },
  },
  message: () => 'its pods will be replaced',
  remedy: () => [
    { text: "To keep the pods, make the chart's pod template equal the live one. `kubectl adopt diff` shows both." },
  ],
};
