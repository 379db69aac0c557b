import { expect } from 'chai';
import fc from 'fast-check';
import { parse } from 'yaml';
import { applyOverlay, budget, filesOf, ingress, PASSWORD, pasteAll } from '../../support/estate.js';
import { ok } from '../../support/exec.js';
import { configMap, deployment, service } from '../../support/objects.js';
import { scenario, toYaml } from '../../support/scenario.js';
import { onBothHelms } from '../../support/serving.js';

const patch = (kind, ...operations) => ({ target: { kind }, patch: JSON.stringify(operations) });
const add = (path, value) => ({ op: 'add', path, value });
const CONTAINER = '/spec/template/spec/containers/0';

async function threeOverlays(user, more = () => ({})) {
  const container = {
    image: 'registry.test/shop:1.4',
    env: [{ name: 'ZONE', value: 'eu' }],
    envFrom: [{ configMapRef: { name: 'settings' } }, { secretRef: { name: 'login' } }],
    resources: { requests: { cpu: '100m' } },
  };
  user.write(
    'base/all.yaml',
    toYaml([deployment('web', { replicas: 1, container }), service('web'), ingress('web', 'shop.test', 'web')]),
  );
  user.write(
    'base/kustomization.yaml',
    toYaml({
      resources: ['all.yaml'],
      configMapGenerator: [{ name: 'settings', literals: ['LEVEL=info', 'PORT=80'] }],
    }),
  );
  const overlays = {
    dev: [
      {
        configMapGenerator: [{ name: 'settings', behavior: 'merge', literals: ['LEVEL=debug'] }],
        patches: [patch('Deployment', add(`${CONTAINER}/env/0`, { name: 'TRACE', value: 'on' }))],
      },
    ],
    staging: [{}],
    prod: [
      {
        replicas: [{ name: 'web', count: 3 }],
        images: [{ name: 'registry.test/shop', newTag: '1.3' }],
        patches: [patch('Deployment', add(`${CONTAINER}/resources/limits`, { memory: '1Gi' }))],
      },
      [budget('web', 'web')],
    ],
  };
  const flags = [];
  for (const [name, [overlay, resources]] of Object.entries(overlays)) {
    const namespace = await user.addNamespace(`${user.namespace}-${name}`);
    const host = `${name}.shop.test`;
    const patches = [
      ...(overlay.patches ?? []),
      patch('Ingress', add('/spec/rules/0/host', host), add('/spec/tls/0/hosts', [host])),
    ];
    const own = {
      labels: [{ pairs: { env: name }, includeSelectors: true }],
      secretGenerator: [{ name: 'login', literals: [`password=${PASSWORD}-${name}`] }],
    };
    await applyOverlay(user, namespace, { ...overlay, ...own, patches, ...more(name) }, resources);
    flags.push('--env', `${name}=${namespace}`);
  }
  return flags;
}

describe('export --env @slow', () => {
  it(
    'makes one chart of three kustomize overlays, whose values are what differs',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const flags = await threeOverlays(user);
      const state = async () => {
        const { stdout } = await ok(user.kubectl(['get', 'deploy,cm,secret', '-A', '-l', 'env', '-o', 'json']));
        const own = JSON.parse(stdout).items.filter(({ metadata }) => metadata.namespace.startsWith(user.namespace));
        return own.map(({ metadata, spec, data }) => [metadata.uid, spec, data]);
      };
      const before = await state();
      const { stderr } = await ok(user.adopt(['export', ...flags, '--to', 'web']));
      const files = filesOf(user.path('web'));
      expect(Object.keys(files).filter((name) => name.startsWith('templates/'))).to.have.length(9);
      expect(Object.values(files).join()).not.to.include(PASSWORD);
      const prod = parse(files['values-prod.yaml']);
      expect(prod).to.have.all.keys('web', 'ingress', 'config', 'secret', 'labels', 'podDisruptionBudget');
      expect(prod).to.deep.include({
        ingress: { host: 'prod.shop.test' },
        labels: { env: 'prod' },
        podDisruptionBudget: { enabled: true },
      });
      expect(prod.web).to.deep.include({
        replicas: 3,
        image: { tag: '1.3' },
        resources: { limits: { memory: '1Gi' } },
      });
      expect(parse(files['values-dev.yaml']).web.env).to.eql({ TRACE: 'on' });
      await ok(user.helm(['lint', '--strict', 'web', '-f', 'web/values-dev.yaml']));
      expect(await pasteAll(user, stderr)).to.have.length(6);
      expect(await state()).to.eql(before);
    }),
  );

  it('follows a prefix of every name, and an environment in another context', async () => {
    const user = await scenario();
    const flags = await threeOverlays(user, (name) => ({ namePrefix: `${name.slice(0, 3)}-` }));
    const { stdout: cluster } = await ok(user.kubectl(['config', 'view', '-o', 'jsonpath={.contexts[0].context}']));
    const context = Object.entries(JSON.parse(cluster)).map(([key, value]) => `--${key}=${value}`);
    await ok(user.kubectl(['config', 'set-context', 'admin@prod', ...context]));
    const { stderr } = await ok(
      user.adopt(['export', '--app', 'web', ...flags.with(-1, `${flags.at(-1)}@admin@prod`), '--to', 'web']),
    );
    const files = filesOf(user.path('web'));
    expect(files).to.include.keys('templates/deployment-web.yaml', 'templates/configmap-settings.yaml');
    expect(parse(files['values-staging.yaml'])).to.include({ namePrefix: 'sta-' });
    expect(stderr).to.match(/values-prod\.yaml --context[= ]admin@prod/);
    expect(await pasteAll(user, stderr.replace(/.* upgrade .*/g, ''))).to.have.length(3);
  });

  it('renders each of many generated environments as it is', async () => {
    const maybe = (one) => fc.option(one, { nil: undefined, freq: 3 });
    const text = fc.constantFrom('a', 'no', '1000000', 'two\nlines\n', '{{ x }}', '<no value>', '');
    const map = maybe(
      fc.dictionary(fc.constantFrom('one', 'x.y/z', 'name', 'enabled'), text, { noNullPrototype: true }),
    );
    const named = (names, rest) =>
      fc
        .tuple(fc.subarray(names), fc.boolean(), fc.array(rest, { minLength: 3, maxLength: 3 }))
        .map(([some, flips, all]) =>
          (flips && some.length === 3 ? some.reverse() : some).map((name, index) => ({ name, ...all[index] })),
        );
    const container = fc.record({
      image: fc.constantFrom('a', 'host:5000/a:1', `a@sha256:${'0'.repeat(64)}`),
      args: maybe(fc.array(text, { minLength: 1, maxLength: 2 })),
      env: named(
        ['A', 'B', 'c.d'],
        fc.oneof(fc.record({ value: text }), fc.constant({ valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } })),
      ),
      resources: maybe(fc.constantFrom({ limits: { cpu: '1' } }, { requests: { cpu: '1' }, limits: { cpu: '2' } })),
    });
    const app = fc.record({
      main: container,
      sidecars: named(['proxy', 'logs'], container),
      replicas: fc.constantFrom(0, 2, 1_000_000),
      annotations: map,
      data: maybe(fc.dictionary(fc.constantFrom('one', 'x.y', 'name', 'on'), text, { noNullPrototype: true })),
      targetPort: fc.constantFrom(80, 8080, 'http'),
      hasService: fc.boolean(),
      volumes: named(
        ['v1', 'v2'],
        fc.constantFrom({ emptyDir: {} }, { emptyDir: { medium: 'Memory' } }, { hostPath: { path: '/a' } }),
      ),
    });
    const objectsOf = ({ main, sidecars, replicas, annotations, data, targetPort, hasService, volumes }, index) => {
      const name = `app${index}`;
      const workload = deployment(name, {
        replicas,
        pod: { volumes, containers: [{ name: 'main', ...main, envFrom: [{ configMapRef: { name } }] }, ...sidecars] },
      });
      workload.spec.template.metadata.annotations = annotations;
      return [
        workload,
        { ...configMap(name, { annotations }), data },
        ...(hasService ? [service(name, { clusterIP: 'None', ports: [{ port: 80, targetPort }] })] : []),
      ];
    };
    await onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const flags = [];
      for (const [index, name] of ['a', 'b', 'c'].entries()) {
        const namespace = await user.addNamespace(`${user.namespace}-${name}`);
        const items = fc.sample(app, { numRuns: 25, seed: helm * 10 + index }).flatMap(objectsOf);
        await user.apply(JSON.stringify({ apiVersion: 'v1', kind: 'List', items }), ['-n', namespace]);
        flags.push('--env', `${name}=${namespace}`);
      }
      const { stderr } = await ok(user.adopt(['export', ...flags, '--to', 'all']));
      const diffs = stderr.replace(/.* upgrade .*/g, '').replace(/ diff /g, ' diff --exact ');
      expect(await pasteAll(user, diffs)).to.have.length(3);
    })();
  });
});
