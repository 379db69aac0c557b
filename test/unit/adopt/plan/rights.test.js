import { expect } from 'chai';
import { keyOf } from '../../../../src/objects/kubernetes.ts';
import { Failure } from '../../../../src/util/errors.ts';
import { planOf, tableOf } from '../../../support/facts.js';
import {
  adopting,
  changing,
  ofKapp,
  ofRelease,
  recreating,
  reselected,
  running,
  web,
} from '../../../support/situations.js';

function ending(situation) {
  const { plan, failure, steps } = planOf(situation);
  if (failure) return [failure.message];
  return plan ? ['goes ahead'] : steps.map(({ state, reason }) => `${state} ${reason.code}`);
}

const lacking = (verb, kind) => ({
  facts: {
    missingRights: (needs) =>
      needs.some((need) => need.verb === verb && need.target.kind === kind) ? new Failure(`no ${verb}`) : undefined,
  },
});
const [noPatch, noDelete, noRecord] = [
  lacking('patch', 'Deployment'),
  lacking('delete', 'Deployment'),
  lacking('create', 'ConfigMap'),
];
const newer = (more) => adopting(web(), running('app:2'), more);
tableOf('a missing right', ending, [
  ['to stamp', newer(noPatch), 'no patch'],
  ['the same in a dry run', newer({ ...noPatch, options: { dryRun: true } }), 'no patch'],
  [
    'the same in a dry run that sends no write',
    newer({ ...noPatch, options: { dryRun: true, preflight: false } }),
    'goes ahead',
  ],
  ['the same in a preview', newer({ ...noPatch, route: 'preview' }), 'adoptable unowned'],
  ['the same on a routine deploy', changing(web(), running('app:2'), noPatch), 'goes ahead'],
  ['to delete what is replaced', adopting(web(), reselected, { ...recreating(), ...noDelete }), 'no delete'],
  ['the same where nothing is replaced', newer(noDelete), 'goes ahead'],
  ['to store the objects as found', newer(noRecord), 'no create'],
  ['the same under --no-guard', newer({ ...noRecord, options: { guard: false } }), 'goes ahead'],
]);

const locked = { facts: { locked: (objects) => objects.map(keyOf) } };
const fromOld = (more) => adopting(ofRelease('old', web()), web(), { options: { fromRelease: ['old'] }, ...more });
tableOf('a lock', ending, [
  ["on another release's object", fromOld(locked), 'blocked locked'],
  ['none on it', fromOld(), 'goes ahead'],
  ['on what is replaced', changing(web(), reselected, { ...recreating(), ...locked }), 'blocked locked'],
  ['on what is only updated', changing(web(), running('app:2'), locked), 'goes ahead'],
]);

const anonymous = (options) => ({
  options,
  facts: { author: () => ({ attribution: { by: 'unknown' }, unknown: true }) },
});
describe('credentials with no identity', () => {
  it("may adopt nobody's object, but take none from another owner", () => {
    expect(planOf(adopting(web(), web(), anonymous({}))).plan).to.have.length(1);
    expect(() => planOf(adopting(ofKapp(web()), web(), anonymous({ from: ['kapp'] })))).to.throw('another owner');
  });
});
