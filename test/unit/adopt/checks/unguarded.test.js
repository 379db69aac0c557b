import { table } from '../../../support/facts.js';
import {
  adopting,
  adoptingAsIs,
  afterAdoption,
  annotated,
  keeping,
  kept,
  settings,
  stamped,
} from '../../../support/situations.js';

const bare = { route: 'bare' };
const withoutKeep = { beside: [annotated(stamped(settings), { 'helm.sh/resource-policy': 'none' })] };
table('unguarded', [
  ['the bare command, which cannot reach the manifest', adoptingAsIs(settings, bare), 'a warn'],
  ['the same where the chart has keep', adopting(settings, kept(settings), bare)],
  ['the same under --no-guard', adoptingAsIs(settings, { ...bare, options: { guard: false } })],
  ['a deploy', adoptingAsIs(settings)],
  ['the post-renderer', adoptingAsIs(settings, { route: 'post-renderer' })],
  ['a whole guard', afterAdoption(settings, settings, { route: 'preview' })],
  [
    'a lost keep, in a run that writes nothing',
    afterAdoption(settings, settings, { ...withoutKeep, route: 'preview' }),
    'a warn',
  ],
  ['a lost keep, which a deploy restores', afterAdoption(settings, settings, withoutKeep)],
  ['a manifest without keep', afterAdoption(settings, settings, { ...bare, had: [settings] }), 'a warn'],
  ['an object that Helm made', keeping(settings, bare)],
]);
