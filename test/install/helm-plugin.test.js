import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { exits, ok } from '../support/exec.js';
import { configMap } from '../support/objects.js';
import { HELMS, RECORD, RENDERER, scenario } from '../support/scenario.js';
import {
  ARCHIVE,
  adopts,
  git,
  release,
  repository,
  serveFolder,
  unpacked,
  useTool,
  VERSION,
  withNpm,
  withoutNode,
} from './support.js';

const plugins = (user) => readdirSync(user.path('helm', 'data', 'plugins'));
const unsigned = (user) => (user.major === 4 ? ['--verify=false'] : []);

describe('the Helm plugin', () => {
  for (const helm of HELMS) {
    describe(`on Helm ${helm}`, () => {
      async function installed() {
        const user = withoutNode(await scenario({ helm, installed: false }));
        await ok(user.helm(['plugin', 'install', await unpacked()]));
        return user;
      }

      it("installs from the archive's address without Node, and uninstalls without a trace", async () => {
        const user = withoutNode(await scenario({ helm, installed: false }));
        await ok(
          user.helm(['plugin', 'install', `${await serveFolder(await release())}/${ARCHIVE}`, ...unsigned(user)]),
        );
        await adopts(user, (name, chart) => user.helm(['adopt', name, chart]));
        const [, renderer] = /--post-renderer (.*)/.exec((await ok(user.helm(['adopt', 'setup']))).stdout);
        await adopts(user, (name, chart) => user.helm(['install', name, chart, '--post-renderer', renderer]));

        await ok(user.helm(['plugin', 'uninstall', 'adopt']));
        expect(plugins(user)).to.eql([]);
        rmSync(user.path('helm', 'cache'), { recursive: true });
      });

      it("honours Helm's namespace, kubeconfig and context", async () => {
        const user = await installed();
        const other = await user.addNamespace(`${user.namespace}-other`);
        await adopts(user, (name, chart) => user.helm(['adopt', name, chart, '-n', other]), other);

        const config = { ...user.cluster.kubeconfig({ name: 'aimed', namespace: other }), 'current-context': '' };
        const aim = ['--kubeconfig', user.write('aimed', JSON.stringify(config)), '--kube-context', 'aimed'];
        await adopts(user, (name, chart) => user.helm(['adopt', name, chart, ...aim]), other);
        await adopts(user, (name, chart) => user.helm(['adopt', 'install', name, chart, ...aim]), other);
      });

      it("honours Helm's server, credentials and impersonation", async () => {
        const user = await installed();
        const { server, token, caFile } = user.cluster;
        const flags = [
          ...['--kube-apiserver', server, '--kube-token', token, '--kube-ca-file', caFile, '-n', user.namespace],
          ...['--kube-as-user', 'ada', '--kube-as-group', 'readers', '--kube-as-group', 'system:masters'],
        ];
        const env = { KUBECONFIG: undefined };
        const name = await adopts(user, (name, chart) => user.helm(['adopt', name, chart, ...flags], { env }));
        expect((await user.get(`configmap/${name}`)).metadata.annotations[RECORD]).to.include('"ada"');
      });

      it('cannot be installed beside another plugin named adopt, and works again once that is removed', async () => {
        const user = await installed();
        user.write('helm-adopt/plugin.yaml', 'name: adopt\nversion: 0.3.1\ncommand: "true"\n');
        await ok(user.helm(['plugin', 'install', user.path('helm-adopt')]));
        for (const args of [['adopt'], ['plugin', 'uninstall', 'adopt']]) {
          expect((await exits(1, user.helm(args))).stderr).to.include('two plugins claim the name');
        }
        await ok(user.run('sh', ['-c', 'rm -r "$(helm env HELM_PLUGINS)/helm-adopt"']));
        expect((await ok(user.helm(['adopt', '--version']))).stdout).to.include(VERSION);
      });

      it('runs the Helm that called it, not the one on PATH', async () => {
        const user = await installed();
        useTool(user, 'caller', `helm${helm}`);
        rmSync(user.path('bin', 'helm'));
        user.write('bin/helm', '#!/bin/sh\nexit 9\n', 0o755);
        const name = await adopts(user, (name, chart) => user.run('caller', ['adopt', 'upgrade', '-i', name, chart]));
        expect(await user.get(`secret/sh.helm.release.v1.${name}.v1`)).to.be.an('object');
      });

      it('calls itself `helm adopt`, passes on its exit code, and completes', async () => {
        const user = await installed();
        const { stdout } = await ok(user.helm(['adopt', 'diff', '--help']));
        expect(stdout).to.include('$ helm adopt diff RELEASE').and.not.include('kubectl adopt');
        await exits(4, user.helm(['adopt', 'diff', 'web', user.chart(configMap('new'))]));
        const complete = async (...words) => (await ok(user.helm(['__complete', 'adopt', ...words]))).stdout;
        expect(await complete('un')).to.match(/^undo\t.*\nunguard\t.*\n:4\n$/);
        expect(await complete('web', '--from', 'fl')).to.equal('flux\n:4\n');
        expect(await complete('verify', 'web', '--sin')).to.match(/^--since\t/);
      });
    });
  }

  it('builds a fresh clone on Helm 3, and says so when Node is missing', async () => {
    const bare = withoutNode(await scenario({ helm: 3, installed: false }));
    const clone = await repository(bare);
    expect((await exits(1, bare.helm(['plugin', 'install', clone]))).stderr).to.include('needs Node and npm');

    const user = withNpm(await scenario({ helm: 3, installed: false }));
    await ok(user.helm(['plugin', 'install', clone]));
    await adopts(user, (name, chart) => user.helm(['adopt', 'install', name, chart]));
    await ok(user.helm(['plugin', 'uninstall', 'adopt']));
    expect(plugins(user)).to.eql([]);
    expect(existsSync(join(clone, 'plugin.yaml'))).to.equal(true);
    rmSync(clone, { recursive: true });
  });

  it('installs from git on Helm 4, and the post-renderer follows an update', async () => {
    const user = withNpm(await scenario({ helm: 4, installed: false }));
    const origin = await repository(user);
    await git(origin, 'clone', '--bare', '.', user.path('served', 'kubectl-adopt.git'));
    const publish = () => git(user.path('served', 'kubectl-adopt.git'), 'update-server-info');
    await publish();
    const address = `${await serveFolder(user.path('served'))}/kubectl-adopt.git`;
    await ok(user.helm(['plugin', 'install', address, '--verify=false']));
    await ok(user.helm(['adopt', 'setup']));

    const pjson = join(origin, 'package.json');
    writeFileSync(pjson, readFileSync(pjson, 'utf8').replace(`"${VERSION}"`, '"99.0.0"'));
    await git(origin, 'commit', '-am', 'Next');
    await git(origin, 'push', user.path('served', 'kubectl-adopt.git'), 'HEAD');
    await publish();
    await ok(user.helm(['plugin', 'update', 'adopt']));
    const audit = user.audit();
    await adopts(user, (name, chart) => user.helm(['install', name, chart, ...RENDERER]));
    expect(audit.requests()[0].userAgent).to.equal('kubectl-adopt/99.0.0');

    await ok(user.helm(['plugin', 'uninstall', 'adopt']));
    expect(plugins(user)).to.eql([]);
  });

  it('leaves the post-renderer at uninstall when another copy can serve it', async () => {
    const user = await scenario({ helm: 4 });
    await ok(user.helm(['plugin', 'install', await unpacked()]));
    await ok(user.helm(['adopt', 'setup']));
    await ok(user.helm(['plugin', 'uninstall', 'adopt']));
    await adopts(user, (name, chart) => user.helm(['install', name, chart, ...RENDERER]));
  });
});
