import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { configMap, configMaps, deployment } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { HELMS, KEEP, lastLine, RECORD, scenario } from '../../support/scenario.js';

async function metadataOf(user, objects) {
  return (await user.live(objects)).map(({ metadata: { uid, labels, annotations, managedFields = [] } }) => ({
    uid,
    labels,
    annotations,
    managers: Object.fromEntries(
      managedFields.map(({ manager, operation, fieldsV1 }) => [`${manager} ${operation}`, fieldsV1]),
    ),
  }));
}

describe('undo', () => {
  it('restores labels, annotations and field managers exactly', async () => {
    const user = await scenario();
    const manyKeys = Object.fromEntries(Array.from({ length: 3000 }, (_, index) => [`key-${index}`, '']));
    const byHand = [
      deployment('web'),
      configMap('leftover', { labels: { 'app.kubernetes.io/managed-by': 'kustomize' } }),
      configMap('large', {}, manyKeys),
    ];
    const byTool = configMap('addon', { labels: { 'addonmanager.kubernetes.io/mode': 'Reconcile' } });
    await user.apply(byHand);
    await user.apply(byTool, ['--server-side', '--field-manager=some-tool']);
    const objects = [...byHand, byTool];
    const before = await metadataOf(user, objects);
    const source = ['web', '-f', user.manifest(objects)];
    await ok(user.adopt([...source, '--from=addon-manager']));
    await ok(user.adopt(['unguard', ...source]));
    expect(lastLine(await ok(user.adopt(['undo', ...source, '--dry-run'])))).to.match(/^restorable=4/);
    expect(lastLine(await ok(user.adopt(['undo', ...source])))).to.match(/^restored=4/);
    expect(await metadataOf(user, objects)).to.eql(before);
    expect(lastLine(await ok(user.adopt(['undo', ...source])))).to.match(/^restored=0 unchanged=4/);
  });

  it("keeps later edits, and leaves alone what is no longer this release's", async () => {
    const user = await scenario();
    const objects = [configMap('edited'), configMap('moved')];
    await user.apply(objects);
    const source = ['web', '-f', user.manifest(objects)];
    await ok(user.adopt(source));
    await ok(user.kubectl(['annotate', '--overwrite', 'configmap/edited', 'team=blue', `${KEEP}=custom`]));
    await ok(user.kubectl(['annotate', '--overwrite', 'configmap/moved', 'meta.helm.sh/release-name=other']));
    const audit = user.audit();
    await ok(user.adopt(['undo', ...source]));
    expect(audit.stamps()).to.eql(['patch configmaps/edited']);
    const [{ annotations, labels, managers }] = await metadataOf(user, objects);
    expect(annotations)
      .to.include({ team: 'blue', [KEEP]: 'custom' })
      .and.not.have.any.keys(RECORD, 'meta.helm.sh/release-name');
    expect(labels).to.equal(undefined);
    expect(managers).to.have.keys('kubectl-annotate Update', 'kubectl-client-side-apply Update');
  });

  for (const helm of HELMS) {
    it(`refuses while Helm ${helm} could delete the object, and loses nothing once it cannot`, async () => {
      const user = await scenario({ helm });
      await user.apply(configMap('a'));
      const uids = await user.uids(configMap('a'));
      const chart = user.chart(configMap('a'));
      await ok(user.adopt(['web', chart]));
      await ok(user.helm(['upgrade', '--install', 'web', chart]));
      const audit = user.audit();
      expect((await exits(3, user.adopt(['undo', 'web']))).stderr).to.include('stored manifest');
      expect(audit.writes()).to.eql([]);
      await ok(user.adopt(['upgrade', 'web', chart]));
      expect((await ok(user.adopt(['undo', 'web']))).stderr).to.include('keep stays');
      await ok(user.helm(['upgrade', 'web', user.chart(configMap('other'))]));
      await ok(user.helm(['uninstall', 'web']));
      expect(await user.uids(configMap('a'))).to.eql(uids);
    });
  }

  it('reverts a run that was killed part-way, and a rerun finishes one @slow', async () => {
    const user = await scenario();
    const objects = configMaps(10);
    await user.apply(objects);
    const before = await metadataOf(user, objects);
    const source = ['web', '-f', user.manifest(objects)];
    const killAfterFour = async () => {
      let patches = 0;
      const { env } = await faultProxy(
        user,
        ({ phase }) => phase === 'patch' && ++patches === 5 && running.child.kill('SIGKILL'),
      );
      const running = user.adopt([...source, '--concurrency=1'], { env });
      expect((await running).signal).to.equal('SIGKILL');
    };
    await killAfterFour();
    expect(lastLine(await ok(user.adopt(['undo', ...source])))).to.match(/^restored=4 unchanged=6/);
    expect(await metadataOf(user, objects)).to.eql(before);
    await killAfterFour();
    expect(lastLine(await ok(user.adopt(source)))).to.match(/^adopted=6 owned=4/);
  });

  it('explains a record that is damaged or newer, and the post-renderer keeps such an object guarded', async () => {
    const user = await scenario();
    await user.apply(configMap('a'));
    const chart = user.chart(configMap('a'));
    await ok(user.adopt(['web', chart]));
    const audit = user.audit();
    for (const [record, explanation] of [
      ['{"version":1', 'damaged'],
      ['{"version":2}', 'newer'],
    ]) {
      await ok(user.kubectl(['annotate', '--overwrite', 'configmap/a', `${RECORD}=${record}`]));
      for (const command of ['undo', 'unguard'])
        expect((await exits(1, user.adopt([command, 'web', chart]))).stderr).to.include(explanation);
    }
    await ok(user.helmWithRenderer(['upgrade', '--install', 'web', chart]));
    await ok(user.helm(['uninstall', 'web']));
    expect(await user.uids(configMap('a'))).to.have.length(1);
    expect(audit.stamps()).to.eql([]);
  });

  it('minds the size limit on annotations', async () => {
    const user = await scenario();
    const keys = Object.fromEntries(Array.from({ length: 500 }, () => [randomBytes(12).toString('hex'), '']));
    const filled = (name, room) => configMap(name, { annotations: { filler: 'x'.repeat(256 * 1024 - room) } }, keys);
    await user.apply([filled('tight', 3000), filled('full', 100)], ['--server-side']);
    const { objects } = await exits(
      3,
      user.report(['web', '-f', user.manifest([configMap('tight'), configMap('full')])]),
    );
    expect(objects.full.reason).to.include('256 KiB');
    const source = ['web', '-f', user.manifest(configMap('tight'))];
    expect((await ok(user.adopt(source))).stderr).to.include('omits the field managers');
    await ok(user.adopt(['undo', ...source]));
    expect((await user.get('configmap/tight')).metadata.annotations).to.have.keys('filler');
  });
});
