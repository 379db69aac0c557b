import { expect } from 'chai';
import { exits, ok, until } from '../support/exec.js';
import { scenario } from '../support/scenario.js';
import { pathFrom } from '../support/tools.js';
import {
  app,
  BYSTANDER,
  expectAtRest,
  expectHandedOver,
  identities,
  loopback,
  paste,
  pasteSuspend,
  stepsLike,
  withManager,
} from './support.js';

async function applyGraph(user, kind, objects) {
  const name = kind.toLowerCase();
  const resources = objects.map((template) => ({ id: `${template.metadata.name}${template.kind}`, template }));
  await user.apply({
    apiVersion: 'kro.run/v1alpha1',
    kind: 'ResourceGraphDefinition',
    metadata: { name },
    spec: {
      schema: { apiVersion: 'v1alpha1', kind, spec: { note: 'string' } },
      resources: JSON.parse(JSON.stringify(resources)),
    },
  });
  await until('the graph', async () => {
    const { metadata, status } = await user.get(`resourcegraphdefinition/${name}`);
    return status?.conditions?.some(
      (one) => one.type === 'Ready' && one.status === 'True' && one.observedGeneration === metadata.generation,
    );
  });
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
      const instance = { apiVersion: 'kro.run/v1alpha1', kind, metadata: { name: 'one' }, spec: { note: 'a' } };
      await applyGraph(user, kind, [...app('kro'), BYSTANDER]);
      await user.apply(instance);
      const before = await identities(user);
      await until('the bystander', () => user.get('configmap/bystander'));

      const deploy = ['upgrade', '--install', 'web', user.chart(app('helm'))];
      await pasteSuspend(user, await exits(3, user.adopt(deploy)));
      expect((await ok(user.adopt([...deploy, '--from', 'kro']))).stderr).not.to.include('manager-active');
      await expectAtRest(user, before, 'helm');

      const [resume] = await stepsLike(user, /take it out of the ResourceGraphDefinition/);
      await applyGraph(user, kind, [{ ...BYSTANDER, metadata: { name: 'second' } }]);
      await paste(user, resume.command);
      await until(
        'the pruning',
        async () => (await user.get('configmap/second')) && !(await user.get('configmap/bystander')),
      );
      for (const { command } of await stepsLike(user, /remove kro's labels/)) await paste(user, command);
      if (deletes) {
        await ok(user.kubectl(['delete', `${kind}/one`]));
        expect(await user.get('configmap/second')).to.equal(undefined);
      }
      await expectHandedOver(user, before);
    });
  }

  it('deletes what is still in the graph with a suspended instance, as we warn', async () => {
    const user = await scenario({ cluster: world.cluster });
    await applyGraph(user, 'Careless', app('kro'));
    await user.apply({
      apiVersion: 'kro.run/v1alpha1',
      kind: 'Careless',
      metadata: { name: 'one' },
      spec: { note: 'a' },
    });
    await identities(user);
    const deploy = ['upgrade', '--install', 'web', user.chart(app('helm'))];
    await pasteSuspend(user, await exits(3, user.adopt(deploy)));
    expect((await ok(user.adopt([...deploy, '--from', 'kro']))).stderr).to.include('kro can still delete it');
    await ok(user.kubectl(['delete', 'careless/one']));
    expect(await user.live(app(''))).to.eql([]);
  });
});
