import { BOOKKEEPING } from '../../objects/marks.js';
import type { Manager } from './manager.js';

export const kyverno: Manager = {
  name: 'kyverno',
  title: 'Kyverno',
  labels: ['generate.kyverno.io/policy-name'],
  alsoWritesAs: /^(?:kyverno|background-controller)$/,
  bookkeeping: BOOKKEEPING.kyverno,
  letGo:
    "Set synchronize: false in the policy's generate rule, then remove the object's generate.kyverno.io labels. A rule that synchronizes reverts the object, and deletes it with its trigger or policy.",
  afterwards:
    'Kyverno reverts it, and deletes it with its trigger or policy, while the generate rule has synchronize: true',
};
