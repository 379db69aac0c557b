import { Cluster } from '../test/support/cluster.js';
import { exits } from '../test/support/exec.js';
import { configMap, deployment, installCrd, secret } from '../test/support/objects.js';
import { scenario, toYaml } from '../test/support/scenario.js';

for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

const GROUP = 'secrets-store.csi.x-k8s.io';
const definition = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: {
    name: `secretproviderclasses.${GROUP}`,
    annotations: { 'api-approved.kubernetes.io': 'unapproved, for a demo' },
  },
  spec: {
    group: GROUP,
    scope: 'Namespaced',
    names: { kind: 'SecretProviderClass', plural: 'secretproviderclasses' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
};
const provider = {
  apiVersion: `${GROUP}/v1`,
  kind: 'SecretProviderClass',
  metadata: { name: 'vault' },
  spec: { provider: 'vault' },
};

async function demo() {
  console.log('Starting a throwaway etcd and kube-apiserver on loopback.');
  const cluster = await Cluster.start();
  const user = await scenario({ cluster });
  user.namespace = await user.addNamespace('shop');
  user.env.KUBECONFIG = user.kubeconfig({ name: 'demo' });
  const template = (name, object) => user.write(`chart/templates/${name}.yaml`, toYaml(object));
  const show = async (comment, line, code) => {
    console.log(`\n# ${comment}\n$ ${line}`);
    const [command, ...args] = line.split(' ');
    console.log((await exits(code, user.run(command, args))).output.trimEnd());
  };

  await installCrd(user, definition);
  user.write('chart/Chart.yaml', 'apiVersion: v2\nname: web\nversion: 1.0.0\n');
  template('web', deployment('web'));
  await exits(0, user.helm(['install', 'web', './chart']));
  await exits(0, user.helm(['install', 'billing', user.chart(secret('db-password'))]));
  await user.apply(provider);
  const [uid] = await user.uids(provider);
  template('vault', provider);
  template('settings', configMap('settings'));

  await show('See who owns what.', 'kubectl adopt scan', 0);
  await show(
    'The chart now renders a SecretProviderClass that was once applied by hand.',
    'helm upgrade web ./chart',
    1,
  );
  await show('Adopt it.', 'kubectl adopt web ./chart', 0);
  await show(
    'Helm goes through, and the post-renderer completes the guard.',
    'helm upgrade web ./chart --post-renderer kubectl-adopt',
    0,
  );
  await show('Read the result back.', 'kubectl adopt verify web --deployed', 0);
  template('password', secret('db-password'));
  await show("A chart that renders another release's Secret is refused.", 'kubectl adopt web ./chart', 3);
  await show('Even an uninstall spares what was adopted.', 'helm uninstall web', 0);
  if ((await user.uids(provider))[0] !== uid) throw new Error('the adopted object did not survive');
  cluster.stop();
  console.log(`\nThe SecretProviderClass still has its uid, ${uid}. The cluster is stopped and removed.`);
}

await demo().catch((error) => {
  console.error(`Error: ${error.message}`);
  process.exit(1);
});
