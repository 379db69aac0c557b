import { expect } from 'chai';
import fc from 'fast-check';
import { ok } from '../../support/exec.js';
import { configMap, deployment, secret, service } from '../../support/objects.js';
import { HELMS, scenario, toYaml } from '../../support/scenario.js';

const CASES = Number(process.env.ADOPT_ORACLE_CASES ?? 40);
const SEED = Number(process.env.ADOPT_ORACLE_SEED ?? 11);

const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const pairs = (...keys) => some(Object.fromEntries(keys.map((key) => [key, fc.constantFrom('a', 'b')])));
const seldom = (usual, rare) => fc.oneof({ arbitrary: fc.constant(usual), weight: 7 }, rare);
const named = (names, make) => fc.shuffledSubarray(names).chain((chosen) => fc.tuple(...chosen.map(make)));

const container = (name) =>
  some({
    env: named(['A', 'B', 'C'], (key) =>
      seldom(
        { name: key, value: '1' },
        fc.constantFrom(
          { name: key, value: '2' },
          { name: key, valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
        ),
      ),
    ),
    args: fc.subarray(['-v', '-q']),
    resources: fc.constantFrom('1', '1000m', '2').map((cpu) => ({ limits: { cpu } })),
    readinessProbe: seldom({ tcpSocket: { port: 80 } }, fc.constant({ httpGet: { port: 80 } })),
  }).map((fields) => ({ name, image: `${name === 'logs' ? 'logs' : 'app'}:1`, ...fields }));

const KINDS = {
  Deployment: fc
    .tuple(
      seldom('app', fc.constant('server')).chain(container),
      named(['logs'], container),
      seldom({}, fc.constant({ tier: 'web' })),
      named(['v'], (name) => fc.constantFrom({ name, emptyDir: {} }, { name, configMap: { name } })),
      some({
        replicas: fc.constantFrom(1, 2),
        strategy: seldom({ type: 'RollingUpdate' }, fc.constant({ type: 'Recreate' })),
      }),
    )
    .map(
      ([main, others, labels, volumes, spec]) =>
        (name) =>
          deployment(name, {
            labels: { app: name, ...labels },
            pod: { containers: [main, ...others], volumes },
            ...spec,
          }),
    ),
  Service: fc
    .tuple(
      pairs('app', 'tier'),
      seldom(80, fc.constant(8080)),
      fc.constantFrom(80, 81),
      seldom({}, fc.constant({ clusterIP: 'None' })),
    )
    .map(
      ([selector, port, targetPort, more]) =>
        (name) =>
          service(name, { selector: { of: name, ...selector }, ports: [{ name: 'http', port, targetPort }], ...more }),
    ),
  Secret: pairs('one', 'two').map((data) => (name) => secret(name, {}, { fixed: 'x', ...data })),
  ConfigMap: fc
    .tuple(pairs('one', 'two'), pairs('team'), seldom({}, fc.constant({ immutable: true })))
    .map(([data, labels, more]) => (name) => ({ ...configMap(name, { labels }, { fixed: 'x', ...data }), ...more })),
};
const liveAndRendered = fc
  .constantFrom('Deployment', ...Object.keys(KINDS))
  .chain((kind) => fc.tuple(KINDS[kind], KINDS[kind]));

/** What a person compares: the object without its identity, status and marks. */
const content = ({ spec, data, immutable, metadata }) => ({ spec, data, immutable, team: metadata.labels?.team });

for (const helm of HELMS) {
  describe(`the plan against what Helm ${helm} then does`, () => {
    it(`agrees on ${CASES} generated pairs of a live and a rendered object @slow`, async function () {
      this.timeout(CASES * 5000);
      const user = await scenario({ helm });
      const cases = fc
        .sample(liveAndRendered, { seed: SEED, numRuns: CASES })
        .map((makers, index) => makers.map((make) => make(`o${index}`)));
      const [live, rendered] = [0, 1].map((side) => cases.map((pair) => pair[side]));
      await user.apply(live);
      const before = await user.live(live);
      const { objects: plan } = await user.report(['diff', 'web', user.chart(rendered)]);
      const codes = (name) => plan[name].findings.map(({ code }) => code);

      // One release for all that should pass, and one for each that should not: Helm stops at its first failure.
      const [failing, passing] = [true, false].map((fails) =>
        rendered.filter(({ metadata }) => codes(metadata.name).includes('helm-fails') === fails),
      );
      const stamp = (release, objects) =>
        ok(
          user.adopt(
            [
              release,
              '--no-preflight',
              ...['secret-overwrite', 'container-merge', 'downgrade', 'loses-address', 'twin'].flatMap((code) => [
                '--allow',
                code,
              ]),
            ],
            { input: toYaml(objects) },
          ),
        );
      for (const object of failing) {
        const { name } = object.metadata;
        await stamp(name, object);
        expect((await user.helm(['upgrade', '--install', name, user.chart(object)])).code, toYaml(object)).to.equal(1);
      }
      await stamp('web', passing);
      await ok(user.helm(['upgrade', '--install', 'web', user.chart(passing)]));

      const seen = new Set();
      for (const [index, now] of (await user.live(live)).entries()) {
        const [was, wanted, { name }] = [before[index], rendered[index], now.metadata];
        const predicted = plan[name];
        for (const code of codes(name)) seen.add(code);
        if (failing.includes(wanted)) continue;
        const names = (object) => object.spec?.template?.spec.containers.map((each) => each.name) ?? [];
        const differs = (a, b) => JSON.stringify(a) !== JSON.stringify(b);
        expect(
          {
            changes: predicted.action === 'update',
            restarts: codes(name).includes('restart'),
            overwrites: codes(name).includes('secret-overwrite'),
            runsTwice: codes(name).includes('container-merge'),
          },
          toYaml(cases[index]),
        ).to.eql({
          changes: differs(content(was), content(now)),
          restarts: differs(was.spec?.template, now.spec?.template),
          overwrites: now.kind === 'Secret' && Object.entries(was.data).some(([key, value]) => now.data[key] !== value),
          runsTwice: names(now).includes('app') && names(now).includes('server'),
        });
      }
      expect([...seen]).to.include.members(['helm-fails', 'restart', 'secret-overwrite', 'container-merge']);
      // Nothing that the plan foresaw is left to do.
      const { report } = await user.report(['diff', 'web', user.chart(passing)]);
      expect(report.objects.filter(({ changes }) => changes.length > 0)).to.eql([]);
    });
  });
}
