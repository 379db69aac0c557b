import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import {
  configMap,
  crd,
  deployment,
  failing,
  helmMarks,
  installCrd,
  secret,
  service,
  widget,
} from '../../support/objects.js';
import { HELMS, KEEP, lastLine, scenario, toYaml } from '../../support/scenario.js';

/** A post-renderer that renames "before" to its argument, in the form that this Helm takes. */
function theirRenderer(user) {
  const script = user.write('helm/data/plugins/rename/run.sh', '#!/bin/sh\nsed "s/before/$1/"\n', 0o755);
  if (user.major === 3) return script;
  const runtimeConfig = { platformCommand: [{ command: '$HELM_PLUGIN_DIR/run.sh' }] };
  user.write(
    'helm/data/plugins/rename/plugin.yaml',
    toYaml({
      apiVersion: 'v1',
      type: 'postrenderer/v1',
      name: 'rename',
      version: '1.0.0',
      runtime: 'subprocess',
      runtimeConfig,
    }),
  );
  return 'rename';
}

for (const helm of HELMS) {
  describe(`install and upgrade, Helm ${helm}`, () => {
    it("makes the chart's values live, keeps live-only fields and every uid, and plain Helm works afterwards", async () => {
      const user = await scenario({ helm });
      await installCrd(user);
      const env = [{ name: 'LIVE', value: 'only' }];
      const live = [
        deployment('web', { container: { env } }),
        service('web'),
        configMap('c', {}, { key: 'old', extra: 'live' }),
        secret('s'),
        widget('w', { size: 1, colour: 'red' }),
      ];
      await user.apply(live);
      const uids = await user.uids(live);
      const chart = (version) =>
        user.chart([
          deployment('web', { container: { image: `app:${version}` } }),
          service('web', { ports: [{ port: 80, targetPort: 8000 + version }] }),
          configMap('c', {}, { key: `v${version}` }),
          secret('s', {}, { password: `v${version}` }),
          widget('w', { size: version }),
        ]);
      const expectVersion = async (version) => {
        const [web, svc, config, password, custom] = await user.live(live);
        expect(web.spec.template.spec.containers[0]).to.deep.include({ image: `app:${version}`, env });
        expect(svc.spec.ports[0].targetPort).to.equal(8000 + version);
        expect(config.data).to.eql({ key: `v${version}`, extra: 'live' });
        expect(password.data.password).to.equal(btoa(`v${version}`));
        expect(custom.spec).to.include({ size: version, colour: 'red' });
        expect(await user.uids(live)).to.eql(uids);
      };
      const result = await ok(user.adopt(['upgrade', '--install', 'web', chart(2), '--allow', 'secret-overwrite']));
      expect(result.stdout).to.include('STATUS: deployed');
      expect(lastLine(result)).to.match(/^adopted=5 owned=0/);
      await expectVersion(2);
      await ok(user.helm(['upgrade', 'web', chart(3)]));
      await expectVersion(3);
    });

    it('applies a custom resource that an earlier adoption left stale', async () => {
      const user = await scenario({ helm });
      await installCrd(user);
      await user.apply(widget('w', { size: 1 }));
      const chart = user.chart(widget('w', { size: 2 }));
      const { objects } = await ok(user.report(['web', chart, '--no-guard']));
      await ok(user.helm(['install', 'web', chart]));
      const stale = (await user.get('gadgetry.shared.test/w')).spec.size === 1;
      expect([stale, objects.w.warnings.join().includes('spec.size')]).to.eql([helm === 3, helm === 3]);
      await ok(user.adopt(['upgrade', 'web', chart]));
      expect((await user.get('gadgetry.shared.test/w')).spec.size).to.equal(2);
    });

    it("never runs Helm after a refusal, so not even the chart's CRDs are installed", async () => {
      const user = await scenario({ helm });
      await user.apply([configMap('free'), configMap('taken', helmMarks('other', user.namespace))]);
      const chart = user.chart([configMap('free'), configMap('taken')], {
        'crds/a.yaml': toYaml(crd(`${user.namespace}.test`)),
      });
      const audit = user.audit();
      expect((await exits(3, user.report(['install', 'web', chart]))).objects.taken.state).to.equal('conflict');
      expect(audit.everyWrite()).to.eql([]);
    });

    it('makes --dry-run work with unowned objects present', async () => {
      const user = await scenario({ helm });
      await user.apply(configMap('a'));
      const audit = user.audit();
      for (const args of [
        ['install', '--dry-run'],
        ['upgrade', '-i', '--dry-run=server'],
      ]) {
        const result = await ok(user.adopt([...args, 'web', user.chart(configMap('a'))]));
        expect(result.stdout).to.include('key: value');
        expect(lastLine(result)).to.match(/^adoptable=1/);
      }
      expect(audit.everyWrite()).to.eql([]);
    });

    it("chains the user's post-renderer first, reads values from stdin, and leaves Helm's JSON alone on stdout", async () => {
      const user = await scenario({ helm });
      await user.apply(configMap('after'));
      const chart = user.chart(configMap('before', {}, { key: '{{ .Values.key }}' }));
      const args = [
        '-n',
        user.namespace,
        'install',
        'web',
        chart,
        '-f',
        '-',
        '--post-renderer',
        theirRenderer(user),
        '--post-renderer-args',
        'after',
        '-o',
        'json',
      ];
      const { stdout, stderr } = await ok(
        user.adopt([...args, '--reason', 'a test', '--report=out.json'], { input: 'key: piped' }),
      );
      expect(JSON.parse(stdout).manifest).to.include(KEEP);
      expect(stderr).to.include('adopted=1');
      expect(user.readJson('out.json').summary.adopted).to.equal(1);
      expect((await user.get('configmap/after')).data).to.eql({ key: 'piped' });
    });

    it("forwards Helm's failure, and the guard holds", async () => {
      const user = await scenario({ helm });
      await user.apply(configMap('a'));
      const uids = await user.uids(configMap('a'));
      const { stderr } = await exits(
        1,
        user.adopt(['install', 'web', user.chart([configMap('a'), failing]), user.atomic, '--allow', 'helm-fails']),
      );
      expect(stderr).to.include('has been uninstalled').and.include('Helm failed');
      expect(await user.uids(configMap('a'))).to.eql(uids);
    });

    it('forwards a signal, so that Helm can record the failure', async () => {
      const user = await scenario({ helm });
      const running = user.adopt(['install', 'web', user.chart(deployment('web')), '--wait']);
      await until('Helm to wait', () => user.get('deployment/web'));
      running.child.kill('SIGTERM');
      await exits(1, running);
      expect(JSON.parse((await ok(user.helm(['status', 'web', '-o', 'json']))).stdout).info.status).to.equal('failed');
    });
  });
}
