import { expect } from 'chai';
import { planOf, tableOf } from '../../../support/facts.js';
import { configMap, helmMarks } from '../../../support/objects.js';
import {
  adopting,
  adoptingAsIs,
  afterAdoption,
  annotated,
  changing,
  hook,
  immutable,
  keeping,
  kept,
  ofKapp,
  ofRelease,
  recreating,
  releaseOf,
  reselected,
  running,
  settings,
  web,
} from '../../../support/situations.js';

function decisions(situation) {
  const { steps, failure } = planOf(situation);
  if (failure) throw failure;
  return steps.map(({ state, reason, treatment }) => `${state} ${reason.code} ${treatment.type}`);
}

const taking = (live, options, more) => adopting(live, settings, { options, ...more });
const ofOld = ofRelease('old', settings);
const listing = (...objects) => ({ others: [releaseOf('old', objects)] });
const asHook = { others: [releaseOf('old', [], { hooks: [hook(settings)] })] };
tableOf("an object's state and treatment, by its owner", decisions, [
  ['a new object', changing([], settings), 'absent absent leave'],
  ["nobody's", taking(settings), 'adoptable unowned stamp'],
  ["the release's", keeping(settings), 'owned owned leave'],
  ['adopted earlier', afterAdoption(settings, settings), 'owned owned leave'],
  [
    'adopted, and without its guard',
    afterAdoption(settings, settings, { beside: [ofRelease('web', settings)] }),
    'owned mended stamp',
  ],
  ["with the release's marks, and in no revision", taking(ofRelease('web', settings)), 'owned guarded-now stamp'],
  ['the same under --no-guard', taking(ofRelease('web', settings), { guard: false }), 'owned owned leave'],
  ['being deleted', taking(configMap('a', { deletionTimestamp: '2026-01-01T00:00:00Z' })), 'blocked terminating leave'],
  [
    'with no room for the record',
    taking(annotated(settings, { big: 'x'.repeat(255 * 1024) })),
    'blocked no-room leave',
  ],
  ['a hook', changing([], hook(settings)), 'skipped hook leave'],
  ["a manager's", taking(ofKapp(settings)), 'conflict other-owner leave'],
  ['--from that manager', taking(ofKapp(settings), { from: ['kapp'] }), 'adoptable taken stamp'],
  ['--from another manager', taking(ofKapp(settings), { from: ['flux'] }), 'conflict other-owner leave'],
  ["another release's", taking(ofOld, {}, listing(settings)), 'conflict other-owner leave'],
  ['--from-release of another name', taking(ofOld, { fromRelease: ['older'] }), 'conflict other-owner leave'],
  [
    '--from-release, whose uninstall would delete it',
    taking(ofOld, { fromRelease: ['old'] }, listing(settings)),
    'conflict still-listed leave',
  ],
  [
    '--from-release, which lists it with keep',
    taking(ofOld, { fromRelease: ['old'] }, listing(kept(settings))),
    'adoptable taken stamp',
  ],
  ['--from-release, which is gone', taking(ofOld, { fromRelease: ['old'] }), 'adoptable taken stamp'],
  ['--move-from', taking(ofOld, { moveFrom: ['old'] }, listing(settings)), 'adoptable taken stamp'],
  ["another release's hook", taking(hook(settings), {}, asHook), 'conflict foreign-hook leave'],
]);

const withMore = web({ minReadySeconds: 5 });
const named = (flag) => ({ options: { [flag]: ['Deployment/web'] } });
tableOf("an object's state and treatment, by the flags", decisions, [
  ["--skip of another's object", adopting(ofKapp(web()), web(), named('skip')), 'skipped left-out leave'],
  ["--skip of the release's object, which gets keep", keeping(web(), named('skip')), 'skipped left-out stamp'],
  ['a live-only field', adopting(withMore, web()), 'adoptable unowned stamp'],
  ['the same under --exact', adopting(withMore, web(), { options: { exact: true } }), 'adoptable unowned exact'],
  ['--exact with nothing to drop', adoptingAsIs(web(), { options: { exact: true } }), 'adoptable unowned stamp'],
  [
    '--exact alone, of what is not adopted now',
    keeping(web(), { live: [], beside: [ofRelease('web', withMore)], options: { exact: true } }),
    'owned owned leave',
  ],
  [
    '--exact with its name',
    keeping(web(), { live: [], beside: [ofRelease('web', withMore)], ...named('exact') }),
    'owned owned exact',
  ],
  ['an immutable field', adopting(web(), reselected, immutable), 'blocked findings leave'],
  ['the same under --recreate', adopting(web(), reselected, recreating()), 'adoptable unowned replace'],
  ['--recreate with no such field', adopting(web(), running('app:2'), named('recreate')), 'adoptable unowned stamp'],
]);

tableOf("an object's state and treatment, by the route", decisions, [
  ['the bare command', adoptingAsIs(web(), { route: 'bare' }), 'adoptable unowned stamp'],
  ['the post-renderer', adoptingAsIs(web(), { route: 'post-renderer' }), 'adoptable unowned stamp'],
  ['a preview', adoptingAsIs(web(), { route: 'preview' }), 'adoptable unowned leave'],
  ['a preview of --skip', keeping(web(), { route: 'preview', ...named('skip') }), 'skipped left-out leave'],
  ['a deploy across an immutable field', changing(reselected, web(), immutable), 'owned owned leave'],
  ['a rollback across it', changing(reselected, web(), { ...immutable, route: 'rollback' }), 'owned owned replace'],
]);

describe('a stamp', () => {
  const stampOf = (options) => planOf(taking(settings, options)).steps[0].treatment.stamp;

  it("writes Helm's marks and the guard, only to the object as it was read", () => {
    const { patch, precondition } = stampOf();
    expect(patch).to.have.keys('metadata');
    expect(patch.metadata.annotations).to.include({
      ...helmMarks('web', 'shop').annotations,
      'helm.sh/resource-policy': 'keep',
    });
    expect(precondition).to.eql({ uid: 'uid-a', resourceVersion: '1' });
  });

  it('has no keep under --no-guard', () => {
    expect(stampOf({ guard: false }).patch.metadata.annotations).to.not.have.property('helm.sh/resource-policy');
  });
});
