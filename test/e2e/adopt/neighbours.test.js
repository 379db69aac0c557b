import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { configMap } from '../../support/objects.js';
import { HELMS, KEEP, scenario, toYaml } from '../../support/scenario.js';

describe("kubectl's pruning", () => {
  const [adopted, other] = [
    configMap('adopted', { labels: { app: 'shop' } }),
    configMap('other', { labels: { app: 'shop' } }),
  ];

  it('by an ApplySet spares an adopted object, and refuses a deploy once it has taken that back', async () => {
    const user = await scenario();
    const applySet = (objects) =>
      ok(
        user.kubectl(['apply', '-n', user.namespace, '-f', user.manifest(objects), '--prune', '--applyset=shop'], {
          env: { KUBECTL_APPLYSET: 'true' },
        }),
      );
    await applySet([adopted, other]);
    const uids = await user.uids(adopted);
    const deploy = ['upgrade', '--install', 'web', user.chart(adopted)];
    expect((await exits(3, user.adopt(deploy))).stderr).to.include('--from applyset');
    await ok(user.adopt([...deploy, '--from', 'applyset']));
    await applySet([other]);
    expect(await user.uids(adopted)).to.eql(uids);

    await applySet([adopted, other]);
    const { objects } = await user.report(['verify', 'web']);
    expect(objects.adopted.findings.map(({ code }) => code)).to.include('contested');
    const { stderr } = await exits(3, user.adopt(deploy));
    expect(stderr).to.include('ApplySet has written to it again');
    await ok(user.run('sh', ['-c', /^ {2}(kubectl annotate .*)/m.exec(stderr)[1]]));
    await ok(user.adopt(deploy));
    await applySet([other]);
    expect(await user.uids(adopted)).to.eql(uids);
  });

  it('by label is warned of, and spares the object after our remedy', async () => {
    const user = await scenario();
    await user.apply([adopted, other]);
    const uids = await user.uids(adopted);
    const { stderr } = await ok(user.adopt(['upgrade', '--install', 'web', user.chart(adopted)]));
    const prune = (...flags) =>
      user.apply(other, ['--prune', '-l', 'app=shop', '--prune-allowlist=core/v1/ConfigMap', ...flags]);
    expect((await prune('--dry-run=server')).stdout).to.include('configmap/adopted pruned');

    const [, remedy] = /--prune.*`(kubectl annotate .*?)`/s.exec(stderr);
    await ok(user.run('sh', ['-c', remedy]));
    await prune();
    expect(await user.uids(adopted)).to.eql(uids);
  });

  it('is not warned of when kubectl applies nothing else with the label', async () => {
    const user = await scenario();
    await user.apply([adopted, other, configMap('stranger', { labels: { app: 'blog' } })]);
    const { stderr } = await ok(user.adopt(['install', 'web', user.chart([adopted, other]), '--strict']));
    expect(stderr).not.to.include('prune');
  });
});

for (const helm of HELMS) {
  describe(`a kustomize post-renderer on Helm ${helm}`, () => {
    it('decides which objects are adopted, and they keep its edits and our guard', async () => {
      const user = await scenario({ helm });
      const live = [configMap('prod-settings'), configMap('prod-added'), configMap('settings')];
      await user.apply(live);
      const uids = await user.uids(live);
      user.write('overlay/added.yaml', toYaml(configMap('added')));
      const kustomization = {
        namePrefix: 'prod-',
        resources: ['all.yaml', 'added.yaml'],
        labels: [{ pairs: { tier: 'prod' } }],
      };
      user.write('overlay/kustomization.yaml', toYaml(kustomization));
      const script = `#!/bin/sh\ncd ${user.path('overlay')} && cat > all.yaml && exec kubectl kustomize\n`;
      let renderer = user.write('kustomize.sh', script, 0o755);
      if (helm === 4) {
        const runtimeConfig = { platformCommand: [{ command: renderer }] };
        renderer = 'kustomize';
        const plugin = {
          apiVersion: 'v1',
          type: 'postrenderer/v1',
          name: renderer,
          version: '1.0.0',
          runtime: 'subprocess',
        };
        user.write('helm/data/plugins/kustomize/plugin.yaml', toYaml({ ...plugin, runtimeConfig }));
      }

      await ok(user.adopt(['install', 'web', user.chart(configMap('settings')), '--post-renderer', renderer]));
      const marks = (await user.live(live)).map(({ metadata }) => [metadata.labels?.tier, metadata.annotations[KEEP]]);
      expect(marks).to.eql([
        ['prod', 'keep'],
        ['prod', 'keep'],
        [undefined, undefined],
      ]);
      await ok(user.helm(['uninstall', 'web']));
      expect(await user.uids(live)).to.eql(uids);
    });
  });
}
