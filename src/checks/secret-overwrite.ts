import type { Effect } from '../compare/prediction.js';
import { asMap, dig } from '../model/json.js';
import { isSecret } from '../model/kubernetes.js';
import { isCredentialName } from '../model/secrets.js';
import { some } from '../model/text.js';
import type { Check } from './check.js';
import { effectOn } from './pod-changes.js';

export interface LostKeys {
  replaced: string[];
  removed: string[];
}

export const secretOverwrite: Check<'secret-overwrite', LostKeys> = {
  code: 'secret-overwrite',
  severity: 'refuse',
  rule: {
    rendered(object, run) {
      const effect = effectOn(object);
      const lost = effect ? lostKeys(effect, run.mayLoseFields(object)) : [];
      // A Secret with the release's marks and in none of its revisions was restored without them, and is adopted too.
      if (object.firstWrite || object.preexisting || run.keepsSecrets) return lost;
      // A chart may keep its configuration in a Secret, and a change of that is no news.
      const replaced = lost.flatMap((keys) => keys.replaced).filter(isCredentialName);
      return replaced.length > 0 ? [{ replaced, removed: [], severity: 'warn' }] : [];
    },
  },
  message({ replaced, removed }) {
    const losses = [
      replaced.length > 0 && `overwrite the live value of ${some(replaced)}`,
      removed.length > 0 && `remove the live value of ${some(removed)}`,
    ];
    return `Helm would ${losses.filter(Boolean).join(' and ')}, which may be the only copy`;
  },
  remedy: (_, { each }) => [
    {
      text: 'To keep the live values, give them to the chart, or leave the Secret out of the release with:',
      paste: [each('skip')],
    },
  ],
};

export function lostKeys({ write, before, after }: Effect, mayRemove: boolean): LostKeys[] {
  if (!isSecret(write.ref)) return [];
  const next = asMap(after.data);
  const lost = Object.entries(asMap(before.data)).filter(([key, value]) => value && dig(next, key) !== value);
  const keys = (stays: boolean) => lost.map(([key]) => key).filter((key) => Object.hasOwn(next, key) === stays);
  const [replaced, removed] = [keys(true), mayRemove ? [] : keys(false)];
  return replaced.length + removed.length > 0 ? [{ replaced, removed }] : [];
}
