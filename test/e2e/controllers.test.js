import { expect } from 'chai';
import { Cluster } from '../support/cluster.js';
import { ok, until } from '../support/exec.js';
import { deployment } from '../support/objects.js';
import { afterTest, HELMS, scenario } from '../support/scenario.js';

describe('with controllers running', () => {
  it('replaces no pod when it adopts and deploys an unchanged workload, Helm 3 and 4', async () => {
    // A cluster of its own: the other tests count every write in theirs.
    const cluster = await Cluster.start({ audit: false });
    afterTest(() => cluster.stop());
    const users = await Promise.all(HELMS.map((helm) => scenario({ helm, cluster })));
    cluster.launch('kube-controller-manager', {
      kubeconfig: users[0].env.KUBECONFIG,
      controllers: 'deployment,replicaset,serviceaccount',
      'leader-elect': false,
      'secure-port': 0,
    });
    for (const user of users) {
      const children = async () =>
        (await user.get('replicasets,pods'))?.items.map(({ metadata }) => metadata.uid) ?? [];
      await user.apply(deployment('web'));
      await until('a pod', async () => (await children()).length === 2);
      const before = await children();
      await ok(user.adopt(['install', 'web', user.chart(deployment('web'))]));
      await until('the controller', async () => {
        const { metadata, status } = await user.get('deployment/web');
        return status.observedGeneration === metadata.generation;
      });
      expect(await children()).to.eql(before);
    }
  });
});
