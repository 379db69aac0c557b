import { planOf, tableOf } from '../../../support/facts.js';
import { claim, crd, reading, secret } from '../../../support/objects.js';
import {
  afterAdoption,
  bound,
  changing,
  hook,
  keeping,
  kept,
  ofRelease,
  policy,
  set,
  settings,
  web,
} from '../../../support/situations.js';

const fates = (situation) =>
  planOf(situation).dropped.map(
    ({ name, deleted, keeping }) => `${name} ${deleted ? 'is deleted' : keeping ? 'gets keep' : 'stays'}`,
  );

const definition = crd('shared.test');
tableOf('an object that the render lacks', fates, [
  ['one that Helm made', changing([settings, web()], web()), 'a is deleted'],
  ['one with keep', changing(kept(settings), []), 'a stays'],
  ['an adopted one', afterAdoption(settings, []), 'a stays'],
  [
    'an adopted one that has lost its guard',
    afterAdoption(settings, [], { beside: [ofRelease('web', settings)] }),
    'a gets keep',
  ],
  ['one that is gone', changing(settings, [], { live: [] })],
  ['one that has become a hook', changing(settings, hook(settings)), 'a is deleted'],
  ['a CRD that has moved to crds/', changing(definition, [], { crds: [definition] }), 'gadgetry.shared.test gets keep'],
  ['an install over an old revision', changing(settings, [], { source: { installs: true } })],
]);

const back = (from, to, more) => changing(from, to, { route: 'rollback', ...more });
const data = bound('data');
tableOf('what a rollback spares', fates, [
  ['a bound claim', back(data, []), 'data gets keep'],
  ['the same on a deploy, which is refused', changing(data, []), 'data is deleted'],
  ['a claim that never got a volume', back(claim('data'), []), 'data is deleted'],
  ['a claim that --allow gives up', back(data, [], { options: { allow: ['cascade'] } }), 'data is deleted'],
  [
    'the Secret beside a claim',
    back([data, secret('db'), settings], []),
    'data gets keep',
    'db gets keep',
    'a is deleted',
  ],
  ['a Secret alone', back(secret('db'), []), 'db is deleted'],
  [
    "a Secret that another team's workload reads",
    back(secret('db'), [], { beside: [web(reading('db'))] }),
    'db gets keep',
  ],
  [
    'no workload, which would run beside the old one',
    back(set(policy('whenDeleted')), [], { beside: [bound('data-web-0')] }),
    'web is deleted',
  ],
]);

const crdFates = (situation) =>
  planOf(situation)
    .steps.filter(({ reason }) => reason.code === 'chart-crd')
    .map(({ reason, prediction }) => (reason.creates ? 'created' : prediction ? 'applied' : 'left'));
const installing = (more) => changing([], settings, { crds: [definition], ...more });
const present = { beside: [definition] };
tableOf("a CRD in the chart's crds/", crdFates, [
  ['a missing one, at an install by Helm 3', installing(), 'created'],
  ['the same by Helm 4', installing({ helm: 4 }), 'created'],
  ['a live one, at an install by Helm 3', installing(present), 'left'],
  ['the same by Helm 4', installing({ ...present, helm: 4 }), 'applied'],
  ['the same with --server-side=false', installing({ ...present, helm: 4, method: 'client' }), 'left'],
  ['that of a disabled subchart', installing({ ...present, helm: 4, source: { enabledCrds: () => new Set() } })],
  ['a missing one, at an upgrade', keeping(settings, { crds: [definition], helm: 4 }), 'created'],
  ['an equal one, which an upgrade does not list', keeping(settings, { crds: [definition], ...present })],
]);
