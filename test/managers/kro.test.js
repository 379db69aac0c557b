import { expect } from 'chai';
import { exits, ok, until } from '../support/exec.js';
import { configMap } from '../support/objects.js';
import { scenario } from '../support/scenario.js';
import { pathFrom } from '../support/tools.js';
import {
  app,
  BYSTANDER,
  expectAtRest,
  expectHandedOver,
  expectNamespaceStays,
  identities,
  levelOf,
  loopback,
  namespaceOf,
  paste,
  pasteSuspend,
  stepsLike,
  withManager,
} from './support.js';

async function graphIs(user, kind, status) {
  await until('the graph', async () => {
    const graph = await user.get(`resourcegraphdefinition/${kind.toLowerCase()}`);
    return graph.status?.conditions?.some(
      (one) => one.type === 'Ready' && one.status === status && one.observedGeneration === graph.metadata.generation,
    );
  });
}

async function applyGraph(user, kind, objects, status = 'True') {
  const resources = objects.map((template) => ({ id: `${template.metadata.name}${template.kind}`, template }));
  await user.apply({
    apiVersion: 'kro.run/v1alpha1',
    kind: 'ResourceGraphDefinition',
    metadata: { name: kind.toLowerCase() },
    spec: {
      schema: { apiVersion: 'v1alpha1', kind, spec: { note: 'string' } },
      resources: JSON.parse(JSON.stringify(resources)),
    },
  });
  await graphIs(user, kind, status);
}

const instanceOf = (kind) => ({ apiVersion: 'kro.run/v1alpha1', kind, metadata: { name: 'one' }, spec: { note: 'a' } });

/** Suspends the instance as the refusal says, and adopts the app. */
async function takeOver(user) {
  const deploy = ['upgrade', '--install', 'web', user.chart(app('helm')), '--from', 'kro'];
  await pasteSuspend(user, await exits(3, user.adopt(deploy)));
  return ok(user.adopt(deploy));
}

async function pasteSteps(user, pattern) {
  const commands = new Set((await stepsLike(user, pattern)).map(({ command }) => command));
  for (const command of commands) await paste(user, command);
}

describe('kro', () => {
  const world = withManager('ADOPT_KRO_CRDS', async (launch) => {
    const listeners = [`--metrics-bind-address=${await loopback()}`, `--health-probe-bind-address=${await loopback()}`];
    launch('kro', pathFrom('ADOPT_KRO'), [...listeners, '--dynamic-controller-default-resync-period=1']);
  });

  for (const [helm, deletes] of [
    [3, false],
    [4, true],
  ]) {
    it(`gives up the objects that leave its graph${deletes ? ', and their instance can be deleted' : ''}, Helm ${helm}`, async () => {
      const user = await scenario({ cluster: world.cluster, helm });
      const kind = `Shop${helm}`;
      await applyGraph(user, kind, [...app('kro'), BYSTANDER]);
      await user.apply(instanceOf(kind));
      const before = await identities(user);
      await until('the bystander', () => user.get('configmap/bystander'));

      expect((await takeOver(user)).stderr).not.to.include('manager-active');
      await expectAtRest(user, before, 'helm');

      await stepsLike(user, /includeWhen/);
      await applyGraph(user, kind, [{ ...BYSTANDER, metadata: { name: 'second' } }]);
      await pasteSteps(user, /^resume the instance/);
      await until(
        'the pruning',
        async () => (await user.get('configmap/second')) && !(await user.get('configmap/bystander')),
      );
      await pasteSteps(user, /remove kro's labels/);
      if (deletes) {
        await ok(user.kubectl(['delete', `${kind}/one`]));
        expect(await user.get('configmap/second')).to.equal(undefined);
      }
      await expectHandedOver(user, before);
    });
  }

  it('leaves the other instance of a graph as it is, when our steps are pasted', async () => {
    const [user, other] = [
      await scenario({ cluster: world.cluster, helm: 4 }),
      await scenario({ cluster: world.cluster }),
    ];
    await applyGraph(user, 'Shared', app('kro'));
    for (const one of [user, other]) await one.apply(instanceOf('Shared'));
    const [before, others] = [await identities(user), await identities(other)];
    await takeOver(user);
    for (const step of [/includeWhen/, /^resume the instance/, /remove kro's labels/]) await pasteSteps(user, step);
    await expectHandedOver(user, before);
    await ok(user.kubectl(['delete', 'shared/one']));
    await expectAtRest(other, others, 'kro');
    expect(await identities(user)).to.eql(before);
  });

  it('names no resume while the edited graph is not Ready, and refuses a deploy after one', async () => {
    const user = await scenario({ cluster: world.cluster });
    await applyGraph(user, 'Broken', [...app('kro'), BYSTANDER]);
    await user.apply(instanceOf('Broken'));
    const before = await identities(user);
    await takeOver(user);
    await applyGraph(user, 'Broken', [configMap('bystander', {}, { key: `\${missing.data.key}` })], 'False');
    for (const { command } of await stepsLike(user, /is Ready, or mend it/)) expect(command).to.equal(undefined);

    await ok(user.kubectl(['annotate', 'broken/one', 'kro.run/reconcile-']));
    await until('the relapse', async () => (await levelOf(user)) === 'kro');
    await takeOver(user);
    await applyGraph(user, 'Broken', [BYSTANDER]);
    for (const step of [/^resume the instance/, /remove kro's labels/]) await pasteSteps(user, step);
    await expectHandedOver(user, before);
  });

  it('takes the Namespace out of the instance too, and spares what refers to an adopted object', async () => {
    const [user, home] = [await scenario({ cluster: world.cluster }), await scenario({ cluster: world.cluster })];
    const { namespace } = user;
    const inside = (object) => ({ ...object, metadata: { ...object.metadata, namespace } });
    const reader = configMap('bystander', {}, { key: `\${settingsConfigMap.metadata.name}` });
    await applyGraph(user, 'Whole', [namespaceOf(user), ...[...app('kro'), reader].map(inside)]);
    await home.apply(instanceOf('Whole'));
    const before = await identities(user);
    await until('the bystander', () => user.get('configmap/bystander'));
    const bystander = await user.uids(BYSTANDER);
    await takeOver(user);
    await pasteSteps(user, /includeWhen/);
    await stepsLike(user, /bystanderConfigMap still refers to it/);
    const patch = [{ op: 'replace', path: '/spec/resources/4/template/data/key', value: 'settings' }];
    await ok(user.kubectl(['patch', 'resourcegraphdefinition/whole', '--type=json', '-p', JSON.stringify(patch)]));
    for (const step of [/^resume the instance/, /remove kro's labels/]) await pasteSteps(user, step);
    await expectHandedOver(user, before);
    expect(await user.uids(BYSTANDER)).to.eql(bystander);
    await ok(home.kubectl(['delete', 'whole/one']));
    await expectNamespaceStays(user);
  });

  it('deletes what is still in the graph with a suspended instance, as we warn', async () => {
    const user = await scenario({ cluster: world.cluster });
    await applyGraph(user, 'Careless', app('kro'));
    await user.apply(instanceOf('Careless'));
    await identities(user);
    expect((await takeOver(user)).stderr).to.include('kro can still delete it');
    await ok(user.kubectl(['delete', 'careless/one']));
    expect(await user.live(app(''))).to.eql([]);
  });
});
