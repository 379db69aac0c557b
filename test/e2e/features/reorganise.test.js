import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { Cluster } from '../../support/cluster.js';
import { exits, ok, until } from '../../support/exec.js';
import { liveMap, NAME, paste, records, releases, userOf } from '../../support/history.js';
import { configMap } from '../../support/objects.js';
import { HELMS, scenario } from '../../support/scenario.js';
import { ROOT } from '../../support/tools.js';

const INSTANCE = 'app.kubernetes.io/instance';

describe('reorganising, with controllers running', () => {
  // A cluster of its own: the other tests count every write in theirs.
  let cluster;
  before(async () => {
    cluster = await Cluster.start({ audit: false });
    cluster.launch('kube-controller-manager', {
      kubeconfig: (await scenario({ cluster })).env.KUBECONFIG,
      controllers: 'deployment,replicaset,garbagecollector',
      'leader-elect': false,
      'secure-port': 0,
    });
  });
  after(() => cluster.stop());

  for (const helm of HELMS) {
    it(`refuses to rename a stock chart before any write, and prints a command that keeps its pods, Helm ${helm} @slow`, async () => {
      const user = await scenario({ helm, cluster });
      await ok(user.helm(['create', 'shop']));
      await ok(user.helm(['install', 'old', './shop', '--set', 'replicaCount=3']));
      const metadataOf = async (kinds, field) =>
        (await user.get(kinds))?.items.map(({ metadata }) => metadata[field]) ?? [];
      await until('the pods', async () => (await metadataOf('pods', 'uid')).length === 3);
      const uids = await metadataOf('pods,services,serviceaccounts', 'uid');
      const versions = () => metadataOf('secrets,services,serviceaccounts', 'resourceVersion');
      const untouched = await versions();
      expect((await exits(3, user.adopt(['rename', 'old', 'new']))).stderr).to.include('rename old new CHART');
      const { stderr } = await exits(3, user.adopt(['rename', 'old', 'new', './shop']));
      expect(stderr).to.include(`--set fullnameOverride=old-shop --recreate Deployment/${user.namespace}/old-shop`);
      expect(await versions()).to.eql(untouched);

      await ok(paste(user, stderr, /rename/));
      expect(await metadataOf('pods,services,serviceaccounts', 'uid')).to.include.members(uids);
      const { spec, metadata } = await user.get('deployment/old-shop');
      expect([spec.replicas, spec.selector.matchLabels[INSTANCE], metadata.annotations[NAME]]).to.eql([
        3,
        'new',
        'new',
      ]);
      expect([await releases(user), await records(user, 'old')]).to.eql([['new'], []]);
    });
  }

  it('passes docs/reorganise.md, and loses nothing @slow', async () => {
    const user = await scenario({ helm: 4, cluster });
    const charts = {
      mono: ['tables', 'rest'],
      front: ['front'],
      back: ['back'],
      db: ['tables'],
      store: ['front', 'back'],
    };
    for (const [name, maps] of Object.entries(charts))
      cpSync(user.chart(maps.map((map) => configMap(map))), user.path(name), { recursive: true });
    await ok(user.helm(['create', 'app']));
    await Promise.all(
      ['mono', 'front', 'back', 'web'].map((name) =>
        ok(user.helm(['install', name, name === 'web' ? './app' : `./${name}`])),
      ),
    );
    const uids = async () => (await user.get('configmaps,services')).items.map(({ metadata }) => metadata.uid);
    const before = await uids();
    const blocks = [...readFileSync(join(ROOT, 'docs', 'reorganise.md'), 'utf8').matchAll(/```sh\n(.*?)```/gs)];
    expect(blocks).to.have.length(5);
    for (const [, block] of blocks)
      await ok(user.run('sh', ['-ec', block.replaceAll('-n shop', `-n ${user.namespace}`)]));
    expect([await releases(user), await uids()]).to.eql([['mono', 'orders', 'site'], before]);
  });
});

describe('the roles that rbac prints', () => {
  for (const [driver, setting] of [
    ['secret', 'secret'],
    ['configmap', undefined],
  ]) {
    it(`are enough for --move-from, rename, lock and disown: ${driver}s`, async () => {
      const user = await userOf(3, driver);
      const home = await user.addNamespace(`${user.namespace}-home`);
      const [x, y] = ['x', 'y'].map((name) => configMap(name, { namespace: user.namespace }));
      await ok(user.helm(['install', 'old', user.chart([x, y])]));
      user.env.HELM_DRIVER = setting;
      const file = user.manifest(x);
      const steps = [
        { rbac: ['new', '-f', file], flags: ['--move-from=old'], runs: [['new', '-f', file, '--move-from=old']] },
        {
          rbac: ['old'],
          flags: ['--lock'],
          runs: [
            ['lock', 'old'],
            ['lock', 'old', '--remove'],
          ],
        },
        {
          rbac: ['old'],
          flags: [`--rename-to=${home}/next`],
          runs: [['rename', 'old', 'next', '--to-namespace', home]],
        },
        { rbac: ['next', '-n', home], flags: ['--disown'], runs: [['disown', 'next', '-n', home]] },
      ];
      for (const [index, { rbac, flags, runs }] of steps.entries()) {
        const { kubeconfig } = await user.serviceAccount(`account-${index}`);
        const { stdout } = await ok(
          user.adopt(['rbac', ...rbac, ...flags, `--service-account=${user.namespace}:account-${index}`]),
        );
        await user.apply(stdout);
        const run = (args) => user.adopt(args, { env: { KUBECONFIG: kubeconfig } });
        for (const args of runs) await ok(run(args));
      }
      const owners = await Promise.all(
        ['x', 'y'].map(async (name) => (await liveMap(user, name)).metadata.annotations?.[NAME]),
      );
      expect(owners).to.eql(['new', undefined]);
    });
  }
});
