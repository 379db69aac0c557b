import { table } from '../../../support/facts.js';
import { bound, changing, keeping, kept, ofRelease, settings, space } from '../../../support/situations.js';

table('delete', [
  ['an object that leaves the chart', changing(settings, []), 'a warn'],
  ['the same through the post-renderer', changing(settings, [], { route: 'post-renderer' }), 'a warn'],
  ['the same before plain Helm', changing(settings, [], { route: 'bare' }), 'a warn'],
  [
    'manifests, which may be a part of the release',
    changing(settings, [], { route: 'bare', source: { origin: 'manifests' } }),
  ],
  ['an object that stays', keeping(settings)],
  ['an object with keep', changing(kept(settings), [])],
  ['an object that is gone already', changing(settings, [], { live: [] })],
  ['an empty Namespace', changing(space, []), 'space warn'],
  ['a bound claim, which has the finding cascade', changing(bound('data'), [])],
  [
    "another release's object, which has the finding loses-adopted",
    changing(settings, [], { live: [], beside: [ofRelease('other', settings)] }),
  ],
]);
