import { closeSync, copyFileSync, openSync, readFileSync } from 'node:fs';
import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { deploysLargeRender } from '../../support/large-render.js';
import { configMap, deployment, helmMarks, installCrd, widget } from '../../support/objects.js';
import { HELMS, KEEP, RENDERER, scenario, toYaml } from '../../support/scenario.js';
import { helmHas } from '../../support/tools.js';

const rendererArgs = (...args) => args.map((arg) => `--post-renderer-args=${arg}`);

for (const helm of HELMS) {
  describe(`the post-renderer, Helm ${helm}`, () => {
    it('adopts with no further arguments, in exactly one write', async () => {
      const user = await scenario({ helm });
      await ok(user.helm(['install', 'web', user.chart(deployment('web'))]));
      await user.apply(configMap('old'));
      const uids = await user.uids(configMap('old'));
      const audit = user.audit();
      const chart = user.chart([deployment('web'), configMap('old'), configMap('new')]);
      await ok(user.helmWithRenderer(['upgrade', 'web', chart, ...rendererArgs('--report=out.json')]));
      expect(user.readJson('out.json').summary).to.include({ adopted: 1, owned: 1, absent: 1 });
      expect(audit.writes()).to.eql(['patch configmaps/old']);
      expect(await user.uids(configMap('old'))).to.eql(uids);
    });

    it("takes namespace and connection from Helm's flags and variables, however they are spelled", async () => {
      const user = await scenario({ helm });
      const { namespace, cluster } = user;
      const wrong = user.kubeconfig({ name: 'wrong', namespace: 'default', user: { token: 'wrong' } });
      const both = `${wrong}:${user.kubeconfig({ namespace: 'default' })}`;
      const direct = [
        '--kube-apiserver',
        cluster.server,
        `--kube-token=${cluster.token}`,
        '--kube-ca-file',
        cluster.caFile,
      ];
      const cases = [
        [['-n', namespace, '--kube-context', 'test', 'upgrade', '--install'], { KUBECONFIG: both }],
        [['upgrade', `-in${namespace}`, '--description', '--dry-run', '--kube-context=test'], { KUBECONFIG: both }],
        [['install', '--dry-run=none', '--kubeconfig', user.env.KUBECONFIG], { KUBECONFIG: wrong }],
        [['install'], { KUBECONFIG: both, HELM_KUBECONTEXT: 'test', HELM_NAMESPACE: namespace }],
        [
          ['install', `--namespace=${namespace}`, ...direct, '--kube-as-user=x', '--kube-as-group', 'system:masters'],
          { KUBECONFIG: undefined },
        ],
      ];
      await user.apply(cases.map((_, index) => configMap(`r${index}`)));
      for (const [index, [args, env]] of cases.entries()) {
        await ok(user.helmWithRenderer([...args, `r${index}`, user.chart(configMap(`r${index}`))], { env }));
        expect((await user.get(`configmap/r${index}`)).metadata.annotations).to.include({
          ...helmMarks(`r${index}`, namespace).annotations,
          [KEEP]: 'keep',
        });
      }
    });

    it('writes nothing under template and --dry-run, and plain template needs no cluster', async () => {
      const user = await scenario({ helm });
      await user.apply(configMap('a'));
      const chart = user.chart(configMap('a'));
      const audit = user.audit();
      const { stdout } = await ok(
        user.helmWithRenderer(['template', 'web', chart], { env: { KUBECONFIG: undefined } }),
      );
      expect(stdout).to.include('name: a');
      for (const args of [
        ['template', '--dry-run=server'],
        ['install', '--dry-run'],
        ['upgrade', '-i', '--dry-run=server'],
      ]) {
        await user.helmWithRenderer([...args, 'web', chart]);
      }
      expect(audit.requests()).not.to.eql([]);
      expect(audit.everyWrite()).to.eql([]);
    });

    it('stops where its arguments contradict Helm, or the release has no name', async () => {
      const user = await scenario({ helm });
      await user.apply(configMap('a'));
      const chart = user.chart(configMap('a'));
      const audit = user.audit();
      for (const arg of ['--release=other', '--namespace=other', '--context=other', '--dry-run']) {
        expect(
          (await exits(1, user.helmWithRenderer(['install', 'web', chart, ...rendererArgs(arg)]))).stderr,
        ).to.include('contradicts Helm');
      }
      expect(
        (await exits(1, user.helmWithRenderer(['template', 'web', chart, ...rendererArgs('--write')]))).stderr,
      ).to.include('contradicts Helm');
      expect((await exits(1, user.helmWithRenderer(['install', '-g', chart]))).stderr).to.include(
        'makes up the release name',
      );
      expect(
        (await exits(1, user.helmWithRenderer(['install', 'web', chart, ...rendererArgs('--no-gaurd')]))).stderr,
      ).to.include('Did you mean --no-guard');
      expect(audit.everyWrite()).to.eql([]);
      const agreeing = rendererArgs(
        'post-render',
        '--release=web',
        `--namespace=${user.namespace}`,
        '--context=test',
        '--write',
      );
      await ok(user.helmWithRenderer(['install', 'web', chart, ...agreeing]));
      expect(audit.writes()).to.eql(['patch configmaps/a']);
    });

    it("stops Helm at a conflict, even one in the release's own manifest, and says why in a pipe and in a file", async () => {
      const user = await scenario({ helm });
      const chart = user.chart([configMap('moved'), configMap('kept')]);
      await ok(user.helm(['install', 'web', chart]));
      await ok(user.kubectl(['annotate', '--overwrite', 'configmap/moved', 'meta.helm.sh/release-name=billing']));
      const audit = user.audit();
      const args = ['upgrade', 'web', chart, ...(helmHas(helm, 17) ? ['--take-ownership'] : [])];
      const reason = `ConfigMap/${user.namespace}/moved  belongs to release "billing"`;
      expect((await exits(1, user.helmWithRenderer(args))).stderr).to.include(reason);
      const log = openSync(user.path('log'), 'w');
      await exits(1, user.helmWithRenderer(args, { stdio: ['ignore', log, log] }));
      closeSync(log);
      expect(readFileSync(user.path('log'), 'utf8')).to.include(reason);
      expect(audit.everyWrite()).to.eql([]);
    });

    it('passes a render of several megabytes whole @slow', async () => deploysLargeRender(await scenario({ helm })));

    it('passes a chart that renders nothing, or only a hook', async () => {
      const user = await scenario({ helm });
      await ok(user.helmWithRenderer(['install', 'empty', user.chart([])]));
      await ok(
        user.helmWithRenderer([
          'install',
          'web',
          user.chart(configMap('hook', { annotations: { 'helm.sh/hook': 'pre-install' } })),
        ]),
      );
      expect((await user.get('configmap/hook')).metadata.annotations).not.to.have.property(KEEP);
    });
  });
}

describe('the post-renderer', () => {
  it('finds Helm through a wrapper script', async () => {
    const user = await scenario();
    await user.apply(configMap('a'));
    const wrapper = user.write('wrapper.sh', '#!/bin/sh\ncat | kubectl-adopt\n', 0o755);
    await ok(user.helm(['install', 'web', user.chart(configMap('a')), '--post-renderer', wrapper]));
    expect((await user.get('configmap/a')).metadata.annotations).to.include({ [KEEP]: 'keep' });
  });

  it('is heard through a Helm 4 whose command line it cannot trust', async () => {
    const user = await scenario({ helm: 4 });
    await user.apply(configMap('a'));
    await ok(user.adopt(['setup']));
    copyFileSync(user.path('bin', 'helm'), user.path('bin', 'deployer'));
    const args = ['install', 'web', user.chart(configMap('a')), ...RENDERER];
    expect((await exits(1, user.run('deployer', args))).stderr).to.include('--release=NAME');
    await ok(
      user.run('deployer', [...args, ...rendererArgs('--release=web', `--namespace=${user.namespace}`, '--write')]),
    );
    expect((await user.get('configmap/a')).metadata.annotations).to.include({ [KEEP]: 'keep' });
  });

  it('updates a custom resource that Helm would not, and reports a warning of a run that succeeds', async () => {
    const user = await scenario();
    await installCrd(user);
    await user.apply([widget('w', { size: 1 }), configMap('a')]);
    const args = [
      'install',
      'web',
      user.chart([widget('w', { size: 2 }), configMap('a'), configMap('a')]),
      ...RENDERER,
      ...rendererArgs('--report=out.json'),
    ];
    const { stdout } = await ok(user.run('sh', ['-c', 'helm "$@" 2>&1 | cat', 'sh', ...args]));
    expect(user.readJson('out.json').objects[0].warnings[0]).to.include('rendered 2 times');
    expect((await user.live(widget('w')))[0].spec.size).to.equal(2);
    // Elsewhere Helm's stderr can be reached only when it is a terminal.
    expect(stdout).to.include(process.platform === 'linux' ? 'rendered 2 times' : 'deployed');
  });

  it('asks an unknown caller to be explicit, then changes only the documents that it must', async () => {
    const user = await scenario();
    await user.apply(configMap('a'));
    const untouched =
      '# a comment\napiVersion:   v1\nkind: ConfigMap\nmetadata: {name: "new"}   \r\ndata:\n    mode: "0644"\n...\n';
    const input = `${untouched}---\n${toYaml(configMap('a'))}`;
    const audit = user.audit();
    for (const args of [
      [],
      ['post-render'],
      ['post-render', '--release=web', '-n', user.namespace],
      ['--release=web', '--write'],
    ]) {
      const { stdout, stderr } = await exits(2, user.adopt(args, { input }));
      expect(stdout).to.equal('');
      expect(stderr).to.include('--release').and.include('--namespace').and.include('--write');
    }
    expect(audit.writes()).to.eql([]);
    const { stdout } = await ok(
      user.adopt(['post-render', '--release=web', '-n', user.namespace, '--write'], { input }),
    );
    expect(stdout).to.equal(
      input.replace('metadata:\n', `metadata:\n  annotations:\n    ${KEEP}: keep\n    kubectl-adopt/guarded: "true"\n`),
    );
    expect(audit.writes()).to.eql(['patch configmaps/a']);
  });
});
