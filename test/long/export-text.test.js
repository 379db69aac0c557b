import { expect } from 'chai';
import fc from 'fast-check';
import { awkwardText } from '../fixtures/awkward-text.js';
import { ok } from '../support/exec.js';
import { HELMS, scenario } from '../support/scenario.js';

describe('export, with thousands of awkward values', () => {
  for (const helm of HELMS) {
    it(`gives each back unchanged, when adopted and when installed elsewhere, Helm ${helm}`, async () => {
      const [user, other] = [await scenario({ helm }), await scenario({ helm })];
      const path = ({ namespace }) => `/api/v1/namespaces/${namespace}/configmaps`;
      const dataIn = async (someone) =>
        (await user.cluster.request('GET', path(someone))).body.items.map(({ data }) => data);
      const samples = fc.sample(fc.array(awkwardText, { minLength: 20, maxLength: 20 }), { numRuns: 150, seed: helm });
      for (const [index, values] of samples.entries()) {
        await user.cluster.request('POST', path(user), { metadata: { name: `cm-${index}` }, data: { ...values } });
      }
      const before = await dataIn(user);
      expect(before).to.have.length(samples.length);

      const { stderr } = await ok(user.adopt(['export', '--to', 'text']));
      expect(stderr).to.include('--server-side=false');
      const flags = helm === 4 ? ['--server-side=false'] : [];
      await ok(user.adopt(['upgrade', '--install', 'text', './text', ...flags]));
      await ok(other.helm(['install', 'text', user.path('text'), ...flags]));
      expect(await dataIn(user)).to.eql(before);
      expect(await dataIn(other)).to.eql(before);
    });
  }

  it('is right that Helm 4 cannot apply such characters server-side', async () => {
    const user = await scenario({ helm: 4 });
    const chart = user.chart('{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: "\\u007f"}}');
    expect((await user.helm(['install', 'a', chart])).stderr).to.include('control characters are not allowed');
  });
});
