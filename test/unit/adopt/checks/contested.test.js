import { table } from '../../../support/facts.js';
import {
  adopting,
  afterAdoption,
  kept,
  ofKapp,
  ofRelease,
  releaseOf,
  settings,
  stamped,
  writtenBy,
} from '../../../support/situations.js';

const taken = (options) =>
  adopting(ofRelease('old', kept(settings)), settings, { options, others: [releaseOf('old', kept(settings))] });
const stillListed = { facts: { stillListing: () => [{ release: { name: 'old', namespace: 'shop' } }] } };
table('contested', [
  [
    'a manager that no mark stops',
    adopting(writtenBy('Terraform', settings), settings, { options: { from: ['terraform'] } }),
    'a warn',
  ],
  ['a manager that our mark stops', adopting(ofKapp(settings), settings, { options: { from: ['kapp'] } })],
  ['a release whose history still lists it', taken({ fromRelease: ['old'] }), 'a warn'],
  ['the same under --move-from', taken({ moveFrom: ['old'] })],
  ['such a release on a later deploy', afterAdoption(settings, settings, stillListed), 'a warn'],
  [
    'a manager that has marked it since',
    afterAdoption(settings, settings, { beside: [ofKapp(stamped(settings))] }),
    'a warn',
  ],
  ['an adopted object that nobody else has', afterAdoption(settings, settings)],
]);
