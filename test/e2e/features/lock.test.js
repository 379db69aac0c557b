import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { configMap, configMaps, grant, installCrd, rbacObject, secret, widget } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { afterTest, HELMS, lastLine, scenario } from '../../support/scenario.js';
import { ROOT } from '../../support/tools.js';

const API = '/apis/admissionregistration.k8s.io/v1';
const PARTS = ['validatingadmissionpolicies', 'validatingadmissionpolicybindings'];

/** A release `web` that adopted these objects, and created `own` itself. */
async function adopted(user, objects) {
  const name = `kubectl-adopt-lock.${user.namespace}.web`;
  const each = (method) => Promise.all(PARTS.map((plural) => user.cluster.request(method, `${API}/${plural}/${name}`)));
  afterTest(() => each('DELETE'));
  await user.apply(objects);
  const uids = await user.uids(objects);
  const chart = user.chart([...objects, configMap('own')]);
  await ok(user.adopt(['install', 'web', chart]));
  const configMapsPath = `/api/v1/namespaces/${user.namespace}/configmaps`;
  return {
    chart,
    configMapsPath,
    survives: async () => expect(await user.uids(objects)).to.eql(uids),
    stored: async () => (await each('GET')).filter(({ status }) => status === 200).length,
    mayDelete: async (object) =>
      (await user.cluster.request('DELETE', `${configMapsPath}/${object}?dryRun=All`)).status === 200,
  };
}

describe('lock', () => {
  for (const helm of HELMS) {
    it(`holds against everyone and hinders no upgrade, by docs/lock.md, Helm ${helm} @slow`, async () => {
      const user = await scenario({ helm });
      await installCrd(user);
      const objects = [configMap('data'), secret('password'), widget('custom')];
      const { chart, configMapsPath, survives, stored, mayDelete } = await adopted(user, objects);
      const page = readFileSync(join(ROOT, 'docs', 'lock.md'), 'utf8');
      const [lock, print, finish, unlock] = [...page.matchAll(/```sh\n(.*)\n/g)].map(
        ([, line]) =>
          () =>
            ok(user.run('sh', ['-c', line.replace('-n shop', `-n ${user.namespace}`)])),
      );

      await print();
      expect(await stored()).to.equal(0);
      expect(lastLine(await lock())).to.equal('locked=3 unchanged=1');
      expect([await mayDelete('data'), await mayDelete('own')]).to.eql([false, true]);
      await ok(user.kubectl(['apply', '-f', 'lock.yaml', '--dry-run=server']));

      const force = helm === 3 ? ['--force'] : ['--force-replace', '--server-side=false'];
      await ok(user.helm(['upgrade', 'web', chart, ...force]));
      await ok(user.helm(['rollback', 'web', '1', ...force]));
      await ok(user.helm(['upgrade', 'web', chart, ...force]));
      expect((await user.helm(['upgrade', 'web', user.chart(configMap('own'))])).code).to.equal(helm === 3 ? 0 : 1);
      await ok(user.helm(['upgrade', 'web', chart]));

      const take = ['--take-ownership', ...(helm === 4 ? ['--force-conflicts'] : [])];
      const wayOut = `kubectl adopt lock web --remove -n ${user.namespace}`;
      const hook = configMap('data', { annotations: { 'helm.sh/hook': 'pre-install' } });
      for (const attempt of [
        () => user.kubectl(['delete', 'secret/password']),
        () => user.kubectl(['annotate', 'gadgetry.shared.test/custom', 'meta.helm.sh/release-namespace-']),
        () => user.helm(['install', 'thief', user.chart(configMap('data')), ...take]),
        () => user.helm(['install', 'hooked', user.chart(hook)]),
      ])
        expect((await exits(1, attempt())).stderr).to.include(wayOut);

      const audit = user.audit();
      for (const args of [
        ['install', 'next', user.chart(configMap('data')), '--move-from', 'web'],
        ['rename', 'web', 'next'],
        ['disown', 'web'],
      ])
        expect((await exits(3, user.adopt(args))).stderr)
          .to.match(/lock web .*--remove/)
          .and.not.include('--exact');
      expect(audit.writes()).to.eql([]);

      expect((await exits(1, user.helm(['uninstall', 'web']))).stderr).to.include('failed to delete release');
      expect(await user.get('configmap/own')).to.equal(undefined);
      expect((await user.get('secret/sh.helm.release.v1.web.v6')).metadata.labels.status).to.equal('uninstalling');
      await finish();
      await exits(1, user.helm(['status', 'web']));
      expect((await user.cluster.request('DELETE', configMapsPath)).status).to.equal(403);
      await survives();

      expect(lastLine(await unlock())).to.equal('unlocked=3');
      expect([await stored(), await mayDelete('data')]).to.eql([0, true]);
    });
  }

  it('grows with the release, touches no namesake, and lets a Namespace finish @slow', async () => {
    const user = await scenario();
    const role = rbacObject('ClusterRole', `${user.namespace}:"quoted"`, { rules: [] });
    const first = [...configMaps(101), role];
    const { configMapsPath, stored, mayDelete } = await adopted(user, first);
    const { lock } = createRequire(import.meta.url)('../../../dist/index.cjs');
    const call = (options) => lock({ release: 'web', env: user.env, ...options });
    expect((await call()).summary).to.eql({ locked: 102, lockable: 0, unchanged: 1 });
    await exits(1, user.kubectl(['delete', 'clusterrole', role.metadata.name]));

    const audit = user.audit();
    expect((await call()).summary).to.include({ locked: 102 });
    expect(audit.writes()).to.eql([]);

    // `cm-0` is adopted in the release's namespace, and created by Helm in the other.
    const elsewhere = await user.addNamespace(`${user.namespace}-b`);
    await user.apply(configMap('later'));
    await ok(
      user.adopt(['upgrade', 'web', user.chart([configMap('later'), configMap('cm-0', { namespace: elsewhere })])]),
    );
    expect((await call({ dryRun: true })).summary).to.eql({ locked: 102, lockable: 1, unchanged: 1 });
    await call();
    expect([await mayDelete('later'), await mayDelete('cm-0'), await mayDelete('cm-99')]).to.eql([false, false, false]);
    await ok(user.kubectl(['delete', 'configmap/cm-0', '-n', elsewhere]));

    // As the namespace controller does it.
    await user.cluster.request('DELETE', `/api/v1/namespaces/${user.namespace}`);
    await until('the deletion', async () => (await user.cluster.request('DELETE', configMapsPath)).status === 200);
    expect((await user.cluster.request('GET', configMapsPath)).body.items).to.eql([]);
    expect((await call({ remove: true })).summary).to.include({ unlocked: 1 });
    expect(await stored()).to.equal(0);
  });

  it('gives a user without the right the policy to hand on, and stops their unguard and undo', async () => {
    const user = await scenario();
    const { stored, mayDelete } = await adopted(user, [configMap('data')]);
    const account = await user.serviceAccount('developer');
    const rules = [{ apiGroups: [''], resources: ['configmaps', 'secrets'], verbs: ['get', 'list', 'patch'] }];
    await user.apply(grant('developer', account.name, rules));
    const as = { env: { KUBECONFIG: account.kubeconfig } };
    const audit = user.audit();

    const { stderr } = await exits(1, user.adopt(['lock', 'web'], as));
    expect(stderr).to.include('create validatingadmissionpolicybindings').and.include('delete configmaps');
    const remedy = stderr.split('\n').find((line) => line.startsWith('  kubectl adopt lock'));
    const printed = await ok(user.run('sh', ['-c', `${remedy} -o yaml`], as));
    expect(await stored()).to.equal(0);
    await ok(user.kubectl(['apply', '-f', '-'], { input: printed.stdout }));
    await until('the lock', async () => !(await mayDelete('data')));
    expect(lastLine(await ok(user.adopt(['lock', 'web'])))).to.equal('locked=1 unchanged=1');

    await exits(1, user.adopt(['lock', 'web', '--remove'], as));
    for (const [command, options] of [
      ['unguard', as],
      ['undo', {}],
    ])
      expect((await exits(3, user.adopt([command, 'web'], options))).stderr).to.include('--remove');
    expect(audit.writes()).to.eql([]);
  });

  it('writes nothing without the API, the release or an adopted object, and finishes a run that was cut short', async () => {
    const user = await scenario();
    const { stored, mayDelete } = await adopted(user, [configMap('data')]);
    const audit = user.audit();
    const old = await faultProxy(
      user,
      ({ url, status }) => url === API && status(200, {}, { kind: 'APIResourceList', resources: [] }),
    );
    expect((await exits(1, user.adopt(['lock', 'web'], { env: old.env }))).stderr).to.include('Kubernetes 1.30');
    expect((await exits(2, user.adopt(['lock', 'typo']))).stderr).to.include('does not exist');
    await ok(user.helm(['install', 'plain', user.chart(configMap('plain'))]));
    expect((await ok(user.adopt(['lock', 'plain']))).stderr).to.include('nothing is locked');
    expect(audit.writes()).to.eql([]);

    const broken = await faultProxy(
      user,
      ({ method, url, status }) => method === 'POST' && url.includes(PARTS[1]) && status(400),
    );
    const { report } = await exits(1, user.report(['lock', 'web'], { env: broken.env }));
    expect([report.summary.locked, await stored()]).to.eql([0, 1]);
    await ok(user.adopt(['lock', 'web']));
    expect(await mayDelete('data')).to.equal(false);
  });
});
