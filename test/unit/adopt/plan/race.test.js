import { decideAgain } from '../../../../src/adopt/plan/race.ts';
import { Failure } from '../../../../src/util/errors.ts';
import { factsOf, planOf, tableOf } from '../../../support/facts.js';
import { configMap, secret } from '../../../support/objects.js';
import {
  adopting,
  ofKapp,
  ofRelease,
  otherSettings,
  recreating,
  reselected,
  settings,
  web,
  withMetadata,
} from '../../../support/situations.js';

/** The plan is made from `first`, and then the live object turns out to be `second`. */
function again({ first, second, gets = first, more }) {
  const [step] = planOf(adopting(first, gets, more)).steps;
  const facts = factsOf(adopting(second, gets, more));
  try {
    const { state, treatment } = decideAgain(facts, { ...step, live: facts.observed[0].live });
    return [
      state,
      treatment.stamp ? `stamps version ${treatment.stamp.precondition.resourceVersion}` : 'writes nothing',
    ];
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return [`exit ${error.exit}`];
  }
}

const race = (first, second, more, gets) => ({
  first,
  second: withMetadata(second, { resourceVersion: '2' }),
  more,
  gets,
});
const noGuard = { options: { guard: false } };
const approved = { options: { approved: true } };
tableOf('an object that changes under its stamp', again, [
  ['only in its version', race(settings, settings), 'adoptable', 'stamps version 2'],
  ['another release takes it', race(settings, ofRelease('other', settings)), 'conflict', 'writes nothing'],
  ['a manager takes it', race(settings, ofKapp(settings)), 'conflict', 'writes nothing'],
  ['it is deleted', { first: settings, second: [] }, 'absent', 'writes nothing'],
  ['its password is rotated', race(secret('s'), secret('s', {}, { password: 'rotated' })), 'blocked', 'writes nothing'],
  ['in a field that the revision as found would not bring back', race(settings, otherSettings), 'exit 1'],
  ['the same under --no-guard', race(settings, otherSettings, noGuard), 'adoptable', 'stamps version 2'],
  ['the same under an approved plan', race(settings, otherSettings, approved), 'exit 3'],
  ['only in its version, under an approved plan', race(settings, settings, approved), 'adoptable', 'stamps version 2'],
  ['it is created anew, under an approved plan', race(settings, configMap('a', { uid: 'new' }), approved), 'exit 3'],
  [
    'it is created anew before its replacement',
    race(web(), withMetadata(web(), { uid: 'new' }), recreating(), reselected),
    'exit 1',
  ],
]);
