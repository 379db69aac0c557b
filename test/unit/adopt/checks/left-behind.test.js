import { table } from '../../../support/facts.js';
import { configMap, reading, secret, service } from '../../../support/objects.js';
import {
  adopting,
  adoptingAsIs,
  keeping,
  kept,
  ofKapp,
  ofRelease,
  releaseOf,
  settings,
  web,
} from '../../../support/situations.js';

const extra = configMap('b');
const from = (listed, live = ofRelease('old', kept(settings))) =>
  adopting(live, settings, { options: { fromRelease: ['old'] }, others: [releaseOf('old', listed)] });
const fromKapp = (live, ...beside) => adopting(live, settings, { options: { from: ['kapp'] }, beside });
table('left-behind', [
  ["the app's Service, which the chart lacks", adoptingAsIs(web(), { beside: [service('web')] }), 'web warn'],
  ['the whole app', adoptingAsIs([web(), service('web')])],
  ["another app's Service", adoptingAsIs(web(), { beside: [service('other')] })],
  ['a Service that another release has', adoptingAsIs(web(), { beside: [ofRelease('other', service('web'))] })],
  ['a Secret that the chart only reads', adoptingAsIs(web(reading('db')), { beside: [secret('db')] })],
  ['a routine deploy', keeping(web(), { beside: [service('web')] })],
  ['a former release with one more object', from([kept(settings), extra]), 'a warn'],
  ['a former release with nothing else', from([kept(settings)])],
  ['a named release that has none of the objects', from([], settings), 'a warn'],
  ['a former manager with one more object', fromKapp(ofKapp(settings), ofKapp(extra)), 'a warn'],
  ['a former manager with nothing else', fromKapp(ofKapp(settings), extra)],
  ['a named manager that has none of the objects', fromKapp(settings), 'a warn'],
]);
