import { existsSync, statSync } from 'node:fs';
import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { killAfterWrite, liveMap, NAME, paste, records, releases, userOf } from '../../support/history.js';
import { configMap, deployment } from '../../support/objects.js';
import { KEEP } from '../../support/scenario.js';

const asArgo = ['--server-side', '--field-manager=argocd-controller'];

function expectFree({ metadata }, kept = []) {
  const marks = [...Object.keys(metadata.labels ?? {}), ...Object.keys(metadata.annotations ?? {})];
  expect(marks.filter((key) => /helm\.sh|managed-by|kubectl-adopt/.test(key))).to.eql(kept);
  expect(metadata.managedFields.map(({ manager }) => manager)).not.to.include('helm');
}

describe('disown', () => {
  for (const [helm, driver] of [
    [3, 'secret'],
    [4, 'configmap'],
  ]) {
    it(`frees some objects and then the release, for another manager to apply: Helm ${helm}, ${driver}s`, async () => {
      const user = await userOf(helm, driver);
      const [chartsKeep, former] = ['charts', 'former'].map((name) =>
        configMap(name, { annotations: { [KEEP]: 'keep' } }),
      );
      const objects = [configMap('adopted'), deployment('api'), configMap('stays'), chartsKeep];
      await user.apply(objects[0]);
      await ok(user.adopt(['install', 'web', user.chart([...objects, former])]));
      const chart = user.chart(objects);
      await ok(user.adopt(['upgrade', 'web', chart]));
      const uids = await user.uids(objects);

      const audit = user.audit();
      for (const name of ['cm/nothing', 'nonsense']) await exits(2, user.adopt(['disown', 'web', 'cm/adopted', name]));
      expect((await ok(user.report(['disown', 'web', '--dry-run']))).report.summary.disownable).to.equal(5);
      expect([audit.everyWrite(), existsSync(user.path('.local'))]).to.eql([[], false]);

      const some = ['disown', 'web', 'cm/adopted', `Deployment/${user.namespace}/api`];
      expect((await ok(user.report([...some, '--reason', 'to Argo']))).report).to.deep.include({ revisions: [2, 1] });
      for (const object of await user.live(objects.slice(0, 2))) expectFree(object);
      expect((await ok(user.kubectl(['get', 'events']))).stdout).to.include('by admin: to Argo');
      expect((await ok(user.report(some))).report.summary).to.include({ disowned: 0, unchanged: 2 });
      await user.apply(
        [configMap('adopted', {}, { key: 'argo' }), deployment('api', { container: { image: 'app:2' } })],
        asArgo,
      );
      await exits(1, user.helm(['upgrade', 'web', chart]));
      await ok(user.helm(['rollback', 'web', '2']));
      expect((await liveMap(user, 'adopted')).data).to.eql({ key: 'argo' });

      const before = await records(user, 'web');
      const { report, stderr } = await ok(user.report(['disown', 'web']));
      expect(report.backup)
        .to.include(user.path('.local/state/kubectl-adopt/'))
        .and.match(/-2\.yaml$/);
      expect([statSync(report.backup).mode & 0o777, existsSync(user.path('web-history.yaml'))]).to.eql([0o600, false]);
      expect([await releases(user), await records(user, 'web')]).to.eql([[], []]);
      expectFree(await liveMap(user, 'stays'));
      for (const name of ['charts', 'former']) expectFree(await liveMap(user, name), [KEEP]);
      await user.apply(configMap('stays', {}, { key: 'argo' }), asArgo);
      expect(await user.uids(objects)).to.eql(uids);

      await ok(paste(user, stderr, /apply/));
      const essence = ({ text, record }) => [text, record.metadata.labels];
      expect((await records(user, 'web')).map(essence)).to.eql(before.map(essence));
      expect(await releases(user)).to.eql(['web']);
    });
  }

  it("finishes a release that is stuck uninstalling, and leaves another release's object alone", async () => {
    const user = await userOf(4, 'secret');
    const [held, lent] = [configMap('held', { finalizers: ['test.example/hold'] }), configMap('lent')];
    await ok(user.helm(['install', 'web', user.chart([held, lent])]));
    await ok(user.kubectl(['annotate', '--overwrite', 'cm/lent', `${NAME}=other`]));
    await ok(user.kubectl(['label', '--overwrite', 'secret/sh.helm.release.v1.web.v1', 'status=uninstalling']));
    const before = await liveMap(user, 'lent');
    const audit = user.audit();
    await exits(2, user.adopt(['disown', 'web', '--backup', 'no/such/folder.yaml']));
    const { stderr } = await exits(3, user.adopt(['rename', 'web', 'new']));
    expect(audit.writes()).to.eql([]);
    await ok(paste(user, stderr, /disown/));
    expectFree(await liveMap(user, 'held'));
    expect([await liveMap(user, 'lent'), await records(user, 'web')]).to.eql([before, []]);
  });

  it('warns of a Namespace that would take the object with it, and finds that object again in a rerun', async () => {
    const user = await userOf(3, 'secret');
    const name = `${user.namespace}-own`;
    await ok(
      user.helm([
        'install',
        'web',
        user.chart([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }, configMap('x', { namespace: name })]),
      ]),
    );
    await exits(2, user.adopt(['disown', 'typo']));
    expect((await killAfterWrite(user, ['disown', 'web', 'cm/x'], 1)).stderr).to.include('To restore it');
    expect((await ok(user.adopt(['disown', 'web', 'cm/x']))).stderr).to.include(`still has Namespace/${name}`);
    expectFree(await liveMap(user, 'x', name));
  });

  it('clears what undo and an uninstall leave behind', async () => {
    const user = await userOf(4, 'secret');
    await user.apply(configMap('x'), ['--server-side']);
    await ok(user.adopt(['install', 'web', user.chart(configMap('x', {}, { key: 'value', more: 'helm' }))]));
    await ok(user.adopt(['undo', 'web']));
    await ok(user.helm(['uninstall', 'web']));
    await ok(user.adopt(['disown', 'web', 'configmap/x']));
    expectFree(await liveMap(user, 'x'));
    await user.apply(configMap('x', {}, { more: 'argo' }), asArgo);
  });
});
