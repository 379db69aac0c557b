import { expect } from 'chai';
import { Revision } from '../../../../src/helm/releases/revision.ts';
import { actionsOf } from '../../../../src/plan/plan.ts';
import { asLive, planOf, RELEASE, tableOf } from '../../../support/facts.js';
import { configMap, secret } from '../../../support/objects.js';
import { adopting, adoptingAsIs, changing, otherSettings, settings, web } from '../../../support/situations.js';

/** The first record that the plan creates, as Helm will read it. */
function stored(situation) {
  const { plan, failure } = planOf(situation);
  if (failure) throw failure;
  const create = actionsOf(plan).find(({ type }) => type === 'create');
  return create && new Revision(RELEASE, { ...create.target, live: asLive(create.body) });
}

const listed = (situation) =>
  stored(situation)?.objects.map(
    ({ name, asFound, keep }) => `${name} ${asFound ? 'as found' : 'as deployed'}${keep ? ' with keep' : ''}`,
  ) ?? [];
const into = (more) => changing(web(), [web(), otherSettings], { beside: [settings], ...more });
tableOf('the objects of the revision as found', listed, [
  ['an adopted object, and no new one', adopting(settings, [otherSettings, web()]), 'a as found with keep'],
  [
    'an unchanged object beside a changed one',
    adopting([settings, web()], [otherSettings, web()]),
    'a as found with keep',
    'web as found with keep',
  ],
  [
    'no object that --skip names',
    adopting([settings, web()], [otherSettings, web()], { options: { skip: ['Deployment/web'] } }),
    'a as found with keep',
  ],
  ['the deployed objects too', into(), 'web as deployed', 'a as found with keep'],
  ['where Helm changes no adopted object', adoptingAsIs(settings)],
  ['under --no-guard', into({ options: { guard: false } })],
  ['on a routine deploy', changing(settings, otherSettings)],
]);

describe('the revision as found', () => {
  it('lists the live value of what the run changes, and no field that Helm must leave alone', () => {
    const [found] = stored(adopting(configMap('a', {}, { key: 'value', byHand: 'x' }), otherSettings)).objects;
    expect(found.content().data).to.eql({ key: 'value' });
  });

  it('lists what --exact removes', () => {
    const [found] = stored(
      adopting(configMap('a', {}, { key: 'value', byHand: 'x' }), settings, { options: { exact: true } }),
    ).objects;
    expect(found.content().data).to.eql({ key: 'value', byHand: 'x' });
  });

  it('holds no Secret value that the run leaves alone', () => {
    const live = secret('s', {}, { password: 'in-the-chart', token: 'only-live-value' });
    const { body } = stored(adopting([live, settings], [secret('s', {}, { password: 'in-the-chart' }), otherSettings]));
    expect(JSON.stringify(body))
      .to.include(btoa('in-the-chart'))
      .and.not.include(btoa('only-live-value'))
      .and.not.include('only-live-value');
  });

  it('has the chart as-found-0.0.0 for a new release', () => {
    expect(stored(adopting(settings, otherSettings)).body.chart.metadata).to.include({
      name: 'as-found',
      version: '0.0.0',
    });
  });

  it("keeps an existing release's values", () => {
    expect(stored(into({ config: { size: 2 } })).body.config).to.eql({ size: 2 });
  });

  it('stops the run where the history cannot be read, unless --no-guard asks for none', () => {
    const run = (options) => planOf(adopting(settings, otherSettings, { options, facts: { records: undefined } }));
    expect(run({}).failure.remedy).to.include('--no-guard');
    expect(run({ guard: false }).plan.map(({ name }) => name)).to.eql(['stamp']);
  });
});
