import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { deploy, findingsOf, pasted } from '../../support/findings.js';
import { liveMap, paste, records } from '../../support/history.js';
import { configMap, crd, installCrd, secret, widget } from '../../support/objects.js';
import { HELMS, scenario, toYaml } from '../../support/scenario.js';
import { claimTemplate, workload } from '../../support/serving.js';

const hook = (events, more) => ({ annotations: { 'helm.sh/hook': events, ...more } });
const claim = (name, metadata) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  ...claimTemplate(name),
  metadata: { name, ...metadata },
});
const passwordOf = async (user) => atob((await user.get('secret/db')).data.password);
const RANDOM = secret('db', {}, { password: 'x{{ randAlphaNum 12 }}' });

for (const helm of HELMS) {
  describe(`a later day, Helm ${helm} @slow`, () => {
    it('says each warning once, before Helm starts, and --strict refuses it until --allow', async () => {
      const user = await scenario({ helm });
      const set = workload('StatefulSet', {
        volumeClaimTemplates: [claimTemplate('data')],
        persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' },
      });
      await ok(user.helm(['install', 'web', user.chart([claim('uploads'), set, RANDOM])]));
      await ok(user.kubectl(['patch', 'pvc/uploads', '-p', '{"spec":{"volumeName":"uploads"}}']));
      const chart = user.chart(RANDOM);
      const audit = user.audit();
      const refused = await exits(3, deploy(user, chart, '--strict'));
      expect(findingsOf(refused)).to.have.members([
        'db secret-overwrite refuse',
        'uploads cascade refuse',
        'web delete refuse',
      ]);
      await exits(1, user.helmWithRenderer(['upgrade', 'web', chart, '--post-renderer-args=--strict']));
      expect(audit.everyWrite()).to.eql([]);

      const { stdout } = await ok(
        user.run('sh', [
          '-c',
          `kubectl adopt upgrade web ${chart} --strict ${pasted(refused, '--allow').join(' ')} 2>&1`,
        ]),
      );
      expect(stdout.match(/uploads: .*\[cascade\]/g)).to.have.length(1);
      expect(stdout.indexOf('[cascade]')).to.be.below(stdout.indexOf('has been upgraded'));
    });

    it('refuses to overwrite the password of objects that were restored without their records, or by a rename', async () => {
      const user = await scenario({ helm });
      await ok(user.helm(['install', 'web', user.chart(secret('db', {}, { password: 'of-{{ .Release.Name }}' }))]));
      expect((await exits(3, user.adopt(['rename', 'web', 'shop', user.path('chart-1')]))).stderr).to.include(
        '[secret-overwrite]',
      );
      await ok(user.kubectl(['delete', 'secret', '-l', 'owner=helm']));
      expect(findingsOf(await exits(3, deploy(user, user.chart(RANDOM))))).to.eql(['db secret-overwrite refuse']);
      expect(await passwordOf(user)).to.equal('of-web');
    });

    it('lets no hook take a password, a claim or what is being adopted, on any route that sees hooks', async () => {
      const user = await scenario({ helm });
      const live = [secret('db'), claim('data'), configMap('notes'), configMap('both')];
      await user.apply(live);
      const uids = await user.uids(live);
      const chart = user.chart([
        secret('db', hook('pre-install,pre-upgrade'), { password: 'other' }),
        claim('data', hook('post-install,post-upgrade')),
        configMap('notes', hook('pre-install,pre-upgrade')),
        configMap('both'),
        configMap('both', hook('post-install,post-upgrade', { 'helm.sh/hook-delete-policy': 'hook-succeeded' })),
      ]);
      const expected = [
        'db hook-replaces refuse',
        'data hook-replaces refuse',
        'notes hook-replaces warn',
        'both loses-adopted refuse',
      ];
      expect(findingsOf(await exits(3, deploy(user, chart)))).to.have.members(expected);
      expect(findingsOf(await exits(3, user.report(['web', chart])))).to.include.members(expected);
      if (helm === 4)
        expect((await exits(1, user.helmWithRenderer(['install', 'web', chart]))).stderr).to.include('[hook-replaces]');
      expect(await user.uids(live)).to.eql(uids);
    });

    it('keeps a CRD that moves to crds/ and back, and prints the command that applies a stale one', async () => {
      const user = await scenario({ helm });
      const [first, second] = ['a', 'b'].map((name) => crd(`${name}.${user.namespace}.test`));
      const inCrds = (...definitions) =>
        user.chart(
          configMap('own'),
          Object.fromEntries(definitions.map((one, index) => [`crds/${index}.yaml`, toYaml(one)])),
        );
      await ok(user.helm(['install', 'web', user.chart([first, second])]));
      const resource = widget('mine', { size: 1 }, first.spec.group);
      await installCrd(user, first);
      await user.apply(resource);
      const uids = await user.uids([first, second, resource]);
      await ok(user.helmWithRenderer(['upgrade', 'web', user.chart(second, { 'crds/0.yaml': toYaml(first) })]));
      expect(findingsOf(await ok(deploy(user, inCrds(first, second))))).to.eql([]);

      for (const { spec } of [first, second])
        spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.added = { type: 'string' };
      const chart = inCrds(first, second);
      await ok(user.helmWithRenderer(['upgrade', 'web', chart, '--post-renderer-args=--report=report.json']));
      const { message } = user.readJson('report.json').objects.at(-1).findings[0];
      await ok(user.run('sh', ['-c', /run: (.*)/.exec(message)[1]]));
      expect(JSON.stringify(await user.live([first, second])).match(/"added"/g)).to.have.length(2);
      expect(findingsOf(await ok(deploy(user, chart)))).to.eql([]);
      await ok(deploy(user, user.chart([first, second])));
      expect(await user.uids([first, second, resource])).to.eql(uids);
    });

    it('foresees a quota and a release over 1 MiB, before any stamp', async () => {
      const user = await scenario({ helm });
      await user.apply(configMap('a'));
      const audit = user.audit();
      const large = user.chart(configMap('a'), { 'files/dump.bin': randomBytes(900_000) });
      expect((await exits(3, deploy(user, large))).stderr)
        .to.include('files/dump.bin')
        .and.include('.helmignore');

      const quotas = `/api/v1/namespaces/${user.namespace}/resourcequotas`;
      const limit = (configmaps) =>
        user.cluster.request(
          'PATCH',
          `${quotas}/few/status`,
          { status: { hard: { configmaps }, used: { configmaps: '1' } } },
          'application/merge-patch+json',
        );
      await user.cluster.request('POST', quotas, { metadata: { name: 'few' }, spec: { hard: { configmaps: '2' } } });
      const chart = user.chart(['a', 'b', 'c'].map((name) => configMap(name)));
      await limit('2');
      expect(findingsOf(await exits(3, deploy(user, chart)))).to.eql(['c helm-fails refuse']);
      await limit('1');
      expect((await exits(1, user.helmWithRenderer(['install', 'web', chart]))).stderr).to.include('exceeded quota');
      expect(audit.writes()).to.eql([]);
    });

    it('says that the old release still has the Namespace of what moved, until the remedy', async () => {
      const user = await scenario({ helm });
      const namespace = `${user.namespace}-app`;
      const moved = configMap('moved', { namespace });
      await ok(
        user.helm([
          'install',
          'old',
          user.chart([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } }, moved]),
        ]),
      );
      const chart = user.chart(moved);
      expect(findingsOf(await ok(deploy(user, chart, '--move-from=old')))).to.include('moved contested warn');
      expect((await ok(user.adopt(['verify', 'web']))).stderr).to.include(`still has Namespace/${namespace}`);
      await ok(paste(user, (await exits(3, deploy(user, chart, '--strict'))).stderr, /disown/));
      await ok(deploy(user, chart, '--strict'));
      await ok(user.helm(['uninstall', 'old']));
      expect((await user.get(`namespace/${namespace}`)).status.phase).to.equal('Active');
    });

    it('tells in verify and scan when a stalled upgrade has overridden a history edit', async () => {
      const user = await scenario({ helm });
      await ok(user.helm(['install', 'old', user.chart(configMap('x'))]));
      const [{ record }] = await records(user, 'old');
      await ok(deploy(user, user.chart(configMap('x')), '--move-from=old'));
      const path = `/api/v1/namespaces/${user.namespace}/secrets/${record.metadata.name}`;
      await user.cluster.request('PATCH', path, { data: record.data }, 'application/merge-patch+json');
      expect(findingsOf(await user.report(['verify', 'web']))).to.eql(['x contested warn']);
      await exits(4, user.adopt(['scan', '--fail-on', 'contested']));
    });
  });
}

describe('a later day @slow', () => {
  it("shows in diff that Helm 4's first server-side apply removes a key that Helm 3 set", async () => {
    const [three, four] = await Promise.all(HELMS.map((helm) => scenario({ helm })));
    await ok(
      three.helm([
        'install',
        'web',
        three.chart(configMap('a', {}, { key: 'value', dropped: 'x' })),
        '-n',
        four.namespace,
      ]),
    );
    const chart = four.chart(configMap('a'));
    const { objects } = await exits(4, four.report(['diff', 'web', chart, '--server-side=true']));
    expect([objects.a.changes, objects.a.liveOnly]).to.eql([[{ path: 'data.dropped', live: 'x' }], []]);
    await ok(deploy(four, chart, '--server-side=true'));
    expect((await liveMap(four, 'a')).data).to.eql({ key: 'value' });
  });

  it('refuses to unlock what the garbage collector would then take, and says that a locked Pod can be evicted', async () => {
    const user = await scenario();
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'bare' },
      spec: { containers: [{ name: 'app', image: 'app:1' }] },
    };
    await user.apply([configMap('owner'), { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default' } }]);
    const { uid } = (await liveMap(user, 'owner')).metadata;
    await user.apply([
      configMap('a', { ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid }] }),
      pod,
    ]);
    await ok(deploy(user, user.chart([configMap('a'), pod])));
    expect((await ok(user.adopt(['lock', 'web']))).stderr).to.include('eviction');
    await ok(user.kubectl(['delete', 'configmap/owner']));
    await ok(paste(user, (await exits(3, user.adopt(['lock', 'web', '--remove']))).stderr, /patch/));
    await ok(user.adopt(['lock', 'web', '--remove']));
  });
});
