import { existsSync } from 'node:fs';
import { expect } from 'chai';
import { parse } from 'yaml';
import { exits, ok } from '../../support/exec.js';
import {
  configMap,
  crd,
  deployment,
  helmMarks,
  installCrd,
  rbacObject,
  secret,
  widget,
} from '../../support/objects.js';
import { afterTest, HELMS, KEEP, lastLine, RECORD, scenario, toYaml } from '../../support/scenario.js';

for (const helm of HELMS) {
  describe(`adopting, Helm ${helm}`, () => {
    it('ends the incident with exactly one write, and a second run writes nothing', async () => {
      const user = await scenario({ helm });
      await installCrd(user);
      await ok(user.helm(['install', 'web', user.chart(deployment('web'))]));
      await user.apply(widget('vault'));
      const before = await user.get('gadgetry.shared.test/vault');
      const chart = user.chart([deployment('web'), widget('vault'), configMap('new')]);
      expect((await exits(1, user.helm(['upgrade', 'web', chart]))).stderr).to.include('exists and cannot be imported');

      const audit = user.audit();
      const first = await ok(user.adopt(['web', chart]));
      expect(lastLine(first)).to.equal('adopted=1 owned=1 absent=1 conflict=0 blocked=0 skipped=0');
      expect(first.stdout).to.include(user.cluster.server);
      expect(first.stderr).to.include(`helm upgrade --install web ${chart} -n ${user.namespace}\n`);
      expect(lastLine(await ok(user.adopt(['web', chart])))).to.match(/^adopted=0 owned=2 absent=1/);
      expect(audit.everyWrite()).to.eql(['patch gadgetry/vault']);

      const after = await user.get('gadgetry.shared.test/vault');
      expect(after.spec).to.eql(before.spec);
      expect(after.metadata.annotations).to.include({
        ...helmMarks('web', user.namespace).annotations,
        [KEEP]: 'keep',
      });
      await ok(user.helm(['upgrade', 'web', chart]));
      expect(await user.uids(widget('vault'))).to.eql([before.metadata.uid]);
    });

    it('adopts a leftover ClusterRole, another namespace, and an object with the label alone', async () => {
      const user = await scenario({ helm });
      const other = await user.addNamespace(`${user.namespace}-other`);
      const objects = [
        rbacObject('ClusterRole', `system:${user.namespace}`, { rules: [] }),
        configMap('far', { namespace: other }),
        configMap('labelled', { labels: helmMarks().labels }),
      ];
      await user.apply(objects);
      const uids = await user.uids(objects);
      const chart = user.chart(objects);
      const { report } = await ok(user.report(['web', chart]));
      expect(report.objects.map(({ state, namespace }) => [state, namespace])).to.eql([
        ['adopted', other],
        ['adopted', user.namespace],
        ['adopted', ''],
      ]);
      await ok(user.helm(['upgrade', '--install', 'web', chart]));
      expect(await user.uids(objects)).to.eql(uids);
    });

    it('skips hooks and generated names, and warns of a hook that will replace a live object', async () => {
      const user = await scenario({ helm });
      await user.apply(secret('token'));
      const generated = { ...configMap(), metadata: { generateName: 'run-' } };
      const chart = user.chart([secret('token', { annotations: { 'helm.sh/hook': 'pre-install' } }), generated]);
      const audit = user.audit();
      const { report, objects, stderr } = await ok(user.report(['web', chart]));
      expect(report.summary.skipped).to.equal(2);
      expect(objects.token.warnings[0]).to.include('replace');
      expect(stderr).to.include(`Secret/${user.namespace}/token`);
      expect(audit.writes()).to.eql([]);
    });
  });
}

describe('adopting', () => {
  it('lists every conflict and writes nothing', async () => {
    const user = await scenario();
    await ok(user.helm(['install', 'billing', user.chart(secret('db'))]));
    await user.apply([configMap('free'), configMap('twin', helmMarks('web', 'elsewhere'))]);
    const file = user.manifest([configMap('free'), secret('db'), configMap('twin')]);
    const audit = user.audit();
    const { report, objects, stderr } = await exits(3, user.report(['web', '-f', file, '--report', 'out.json']));
    expect(report.objects.map(({ state }) => state)).to.eql(['adoptable', 'conflict', 'conflict']);
    expect(stderr)
      .to.include('Refused: 2 objects belong to someone else')
      .and.include(`--move-from ${user.namespace}/billing`)
      .and.not.include(`--from-release ${user.namespace}/billing`);
    expect(objects.twin.reason).to.include('"elsewhere"').and.include('no longer exists');
    expect(objects.db.reason).not.to.include('no longer exists');
    expect(user.readJson('out.json')).to.eql(report);
    expect(audit.writes()).to.eql([]);
  });

  it('writes nothing in a dry run, and prints the same report as JSON and YAML', async () => {
    const user = await scenario();
    await user.apply(configMap('no'));
    const args = ['-n', user.namespace, 'web', '-f', user.manifest(configMap('no')), '--dry-run'];
    const audit = user.audit();
    expect(lastLine(await ok(user.adopt(args)))).to.equal(
      'adoptable=1 owned=0 absent=0 conflict=0 blocked=0 skipped=0',
    );
    const { report } = await ok(user.report(args));
    expect(report).to.deep.include({
      schemaVersion: 1,
      dryRun: true,
      release: { name: 'web', namespace: user.namespace },
    });
    expect(parse((await ok(user.adopt([...args, '--dry-run=server', '-oyaml']))).stdout, { version: '1.1' })).to.eql(
      report,
    );
    expect(audit.everyWrite()).to.eql([]);
  });

  it('takes objects from folders, stdin and the stored manifest', async () => {
    const user = await scenario();
    const objects = [configMap('a'), configMap('b')];
    expect((await exits(2, user.adopt(['web']))).stderr)
      .to.include('web CHART')
      .and.include('-f FILE');
    await user.apply(objects);
    user.write('folder/a.yml', toYaml(objects[0]));
    user.write('folder/notes.txt', 'not a manifest');
    expect(lastLine(await ok(user.adopt(['web', '-f', 'folder'])))).to.match(/^adopted=1 owned=0/);
    expect(lastLine(await ok(user.adopt(['web'], { input: toYaml(objects) })))).to.match(/^adopted=1 owned=1/);
    await ok(user.helm(['upgrade', '--install', 'web', user.chart(objects)]));
    await ok(user.kubectl(['annotate', 'configmap/a', 'meta.helm.sh/release-name-']));
    expect(lastLine(await ok(user.adopt(['web'])))).to.match(/^adopted=1 owned=1/);
    expect((await user.get('configmap/a')).metadata.annotations).to.include({ 'meta.helm.sh/release-name': 'web' });
  });

  it('reaches a release named like a command with apply', async () => {
    const user = await scenario();
    await user.apply(configMap('a'));
    await ok(user.adopt(['apply', 'diff', '-f', user.manifest(configMap('a')), '--no-guard']));
    const { annotations } = (await user.get('configmap/a')).metadata;
    expect(annotations).to.include({ 'meta.helm.sh/release-name': 'diff' }).and.have.property(RECORD);
    expect(annotations).not.to.have.property(KEEP);
  });

  it('counts a kind that arrives with the render as absent, and an unknown kind as an error', async () => {
    const user = await scenario();
    const group = `${user.namespace}.test`;
    expect(
      lastLine(await ok(user.adopt(['web', '-f', user.manifest([crd(group), widget('w', {}, group)])]))),
    ).to.include('absent=2');
    expect((await exits(1, user.adopt(['web', '-f', user.manifest(widget('w', {}, group))]))).stderr).to.include(
      'does not serve kind Widget',
    );
  });

  it('finds an object whose kind the render moves to a new version', async () => {
    const user = await scenario();
    const group = `${user.namespace}.test`;
    await installCrd(user, crd(group));
    await user.apply({ ...widget('w', {}, group), metadata: { name: 'w', ...helmMarks('other', user.namespace) } });
    const next = crd(group);
    next.spec.versions.push({ ...next.spec.versions[0], name: 'v2', storage: false });
    const { objects } = await exits(
      3,
      user.report(['web', '-f', user.manifest([next, { ...widget('w'), apiVersion: `${group}/v2` }])]),
    );
    expect(objects.w.state).to.equal('conflict');
  });

  it('is not held up by a broken aggregated API that it does not use, and never calls its objects absent', async () => {
    const user = await scenario();
    const group = `${user.namespace}.broken.test`;
    const spec = {
      group,
      version: 'v1',
      groupPriorityMinimum: 1,
      versionPriority: 1,
      service: { namespace: user.namespace, name: 'gone' },
    };
    await user.apply([
      { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService', metadata: { name: `v1.${group}` }, spec },
      configMap('a'),
    ]);
    afterTest(() => user.kubectl(['delete', 'apiservice', `v1.${group}`]));
    expect(lastLine(await ok(user.adopt(['web', user.chart(configMap('a'))])))).to.match(/^adopted=1/);
    expect((await exits(1, user.adopt(['web', '-f', user.manifest(widget('w', {}, group))]))).stderr).to.include('503');
  });

  it('blocks on an object that is being deleted', async () => {
    const user = await scenario();
    await user.apply(configMap('dying', { finalizers: ['example.com/hold'] }));
    await ok(user.kubectl(['delete', 'configmap/dying', '--wait=false']));
    const { objects } = await exits(3, user.report(['web', '-f', user.manifest(configMap('dying'))]));
    expect(objects.dying).to.include({ state: 'blocked', reason: 'is being deleted' });
    expect((await user.get('configmap/dying')).metadata).not.to.have.property('labels');
  });

  it('checks --report before it writes, and replaces an old report when it fails', async () => {
    const user = await scenario();
    await user.apply(configMap('a'));
    const audit = user.audit();
    await exits(2, user.adopt(['web', '-f', user.manifest(configMap('a')), '--report', 'no/such/folder.json']));
    expect(audit.writes()).to.eql([]);
    expect(existsSync(user.path('no'))).to.equal(false);
    user.write('out.json', '{"summary": {"adopted": 1}}');
    await exits(2, user.adopt(['web', '-f', 'missing.yaml', '--report', 'out.json']));
    expect(user.readJson('out.json'))
      .to.deep.include({ summary: {} })
      .and.have.property('error')
      .that.includes('missing.yaml');
  });
});
