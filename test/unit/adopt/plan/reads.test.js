import { expect } from 'chai';
import { planDeploy } from '../../../../src/adopt/plan/helm-plan.ts';
import { parseHelmArguments } from '../../../../src/helm/arguments.ts';
import { keyOf } from '../../../../src/objects/kubernetes.ts';
import { lookup, withFacts } from '../../../../src/system/lookup.ts';
import { factsOf, tableOf } from '../../../support/facts.js';
import { configMap, secret, service, withPodLabels } from '../../../support/objects.js';
import {
  adopting,
  afterAdoption,
  bound,
  changing,
  immutable,
  keeping,
  mayNotList,
  ofRelease,
  otherSettings,
  recreating,
  releaseOf,
  reselected,
  running,
  settings,
  web,
} from '../../../support/situations.js';

const args = parseHelmArguments(['upgrade', 'web', './chart']);

/** The facts, with each one that costs a request wrapped. */
function wrapped(situation, wrap) {
  const within = (holder) =>
    Object.fromEntries(
      Object.entries(holder).map(([name, fact]) => [
        name,
        typeof fact === 'function' && name !== 'backupPath' ? wrap(fact, name) : fact,
      ]),
    );
  const facts = factsOf(situation);
  return { ...within(facts), source: within(facts.source) };
}

/** The facts that a deploy asks for. `crds` is the chart's own folder, and costs the cluster nothing. */
function asked(situation) {
  const names = new Set();
  const noting =
    (fact, name) =>
    (...given) => {
      if (name !== 'crds') names.add(name);
      return fact(...given);
    };
  expect(planDeploy(wrapped(situation, noting), args).plan).to.be.an('array');
  return [...names].sort();
}

const rest = [settings, secret('db'), service('web'), bound('data')];
const app = [web(), ...rest];
// `runners` sends a request only for a release with a manager's marks.
tableOf('the facts that a routine deploy asks for', asked, [
  ['the same render', keeping(app), 'runners'],
  ['the same on Helm 4', keeping(app, { helm: 4 }), 'runners'],
  ['the same through the post-renderer', keeping(app, { route: 'post-renderer' }), 'runners'],
  ['a new image', changing(app, [running('app:2'), ...rest]), 'helmUpdates', 'runners'],
  ['a new ConfigMap', changing(app, [...app, configMap('b')]), 'helmCreates', 'runners'],
  ['an object that someone has edited', keeping(settings, { live: [otherSettings] }), 'helmUpdates', 'list', 'runners'],
  ['an adopted object', afterAdoption(settings, settings), 'runners', 'stillListing'],
]);

describe('a plan from facts that are read on demand', () => {
  const keyOfAll = (...given) =>
    JSON.stringify(given, (_, value) =>
      value?.kind && value.name ? keyOf(value) : value?.revisions ? value.release : (value?.number ?? value),
    );
  const onDemand = (fact) => lookup(async (...given) => fact(...given), keyOfAll);
  // A record holds the random name of the run's lease.
  const outline = ({ steps, dropped, plan, findings, failure }) => ({
    objects: [...steps, ...dropped].map(({ name, state, treatment, deleted, findings }) => ({
      name,
      state,
      treatment,
      deleted,
      findings,
    })),
    plan: plan?.map(({ summary, actions, objects }) => [
      summary,
      (actions?.map(({ target }) => target) ?? objects).map(keyOf),
    ]),
    findings,
    failure,
  });

  for (const [name, situation] of [
    ['an adoption', adopting(app, [running('app:2'), ...rest])],
    ['a replacement', adopting(web(), reselected, recreating())],
    ['a refusal whose remedy is tried', adopting(web(), reselected, immutable)],
    [
      'a move',
      adopting(ofRelease('old', web()), web(), { options: { moveFrom: ['old'] }, others: [releaseOf('old', web())] }),
    ],
    ['a rollback that spares a claim', changing(app, web(), { route: 'rollback' })],
    [
      'lists that are forbidden',
      changing(withPodLabels(web(), { a: 'b' }), web({ pod: { nodeSelector: { disk: 'ssd' } } }), mayNotList),
    ],
  ])
    it(`is the same as with all facts at hand: ${name}`, async () => {
      const facts = wrapped(situation, onDemand);
      expect(outline(await withFacts(4, () => planDeploy(facts, args)))).to.eql(
        outline(planDeploy(factsOf(situation), args)),
      );
    });
});
