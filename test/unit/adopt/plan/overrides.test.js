import { expect } from 'chai';
import { refusedAmong } from '../../../../src/adopt/plan/step.ts';
import { notice, warning } from '../../../../src/util/findings.ts';
import { findingsBy, planOf, tableOf } from '../../../support/facts.js';
import {
  bound,
  changing,
  keeping,
  mayNotList,
  recreating,
  running,
  settings,
  web,
} from '../../../support/situations.js';

/** The refusals of a run. It has a plan only where it has none of those. */
function refusals(situation) {
  const planned = planOf(situation);
  const refused = refusedAmong(planned).flatMap(({ name, findings }) =>
    findings.filter(({ severity }) => severity === 'refuse').map(({ code }) => `${name} ${code}`),
  );
  expect(planned.plan === undefined).to.equal(refused.length > 0);
  return refused;
}

const losing = (options) => changing([bound('one'), bound('two')], [], { options });
tableOf('--allow', refusals, [
  ['without it', losing({}), 'one cascade', 'two cascade'],
  ['a code', losing({ allow: ['cascade'] })],
  ['a code and an object', losing({ allow: ['cascade=PersistentVolumeClaim/one'] }), 'two cascade'],
  ['another code', losing({ allow: ['in-use'] }), 'one cascade', 'two cascade'],
  ['other-warning, which stands for no check', losing({ allow: ['other-warning'] }), 'one cascade', 'two cascade'],
]);

/** It has a warning of a check, one of no check, and a finding that only informs. */
const mixed = (options) => changing([settings, web()], [running('app:2'), running('app:2')], { options });
tableOf('--strict and --fail-on', refusals, [
  ['neither', mixed({})],
  ['--strict', mixed({ strict: true }), 'web rendered-twice', 'a delete'],
  ["--allow of a check's code", mixed({ strict: true, allow: ['delete'] }), 'web rendered-twice'],
  ["--allow of a warning's code", mixed({ strict: true, allow: ['rendered-twice'] }), 'a delete'],
  ['--allow other-warning', mixed({ strict: true, allow: ['other-warning'] }), 'a delete'],
  ['--fail-on a warning', mixed({ failOn: ['delete'] }), 'a delete'],
  ['--fail-on what only informs', mixed({ failOn: ['restart'] }), 'web restart'],
  ['--fail-on other-warning', mixed({ failOn: ['other-warning'] }), 'web rendered-twice'],
  ['--fail-on what does not come up', mixed({ failOn: ['twin'] })],
  ['--allow against --fail-on', mixed({ failOn: ['delete'], allow: ['delete=ConfigMap/a'] })],
]);

const after = (make, options) =>
  keeping([settings, web()], { options, facts: { findings: [make('assumed', 'Helm 4 is assumed')] } });
const placed = web({ pod: { nodeSelector: { disk: 'ssd' } } });
tableOf('a finding about the run as a whole', refusals, [
  ['a warning', after(warning, {})],
  ['under --strict, on the first object', after(warning, { strict: true }), 'a assumed'],
  ['--allow of its code', after(warning, { strict: true, allow: ['assumed'] })],
  ['--allow other-warning', after(warning, { strict: true, allow: ['other-warning'] })],
  ['a notice under --strict', after(notice, { strict: true })],
  ['a notice under --fail-on', after(notice, { failOn: ['assumed'] }), 'a assumed'],
  [
    'what a check could not check',
    changing(web(), placed, { ...mayNotList, options: { strict: true } }),
    'web unchecked',
  ],
]);

describe('a flag that names an object', () => {
  it('leaves a warning of what it allows', () => {
    expect(findingsBy('cascade', losing({ allow: ['cascade'] }))).to.eql(['one warn', 'two warn']);
  });

  for (const options of [{ allow: ['delete=ConfigMap/b'] }, { skip: ['ConfigMap/b'] }, { recreate: ['Secret/a'] }])
    it(`must match one of the run: ${JSON.stringify(options)}`, () => {
      expect(() => planOf(keeping(settings, { options }))).to.throw('matches no object');
    });

  it('may not recreate a claim', () => {
    expect(() => planOf(keeping(bound('data'), recreating('PersistentVolumeClaim/data')))).to.throw('cannot replace');
  });
});
