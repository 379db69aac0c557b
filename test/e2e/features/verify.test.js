import { readdirSync, readFileSync, statSync } from 'node:fs';
import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { configMap, configMaps, deployment, secret } from '../../support/objects.js';
import { HELMS, lastLine, scenario } from '../../support/scenario.js';

describe('capture and verify', () => {
  for (const helm of HELMS) {
    it(`tells unowned, stamped, half-guarded and deployed apart, Helm ${helm}`, async () => {
      const user = await scenario({ helm });
      await user.apply(configMap('a'));
      const chart = user.chart([configMap('a'), configMap('new')]);
      const verify = (code, ...flags) => exits(code, user.report(['verify', 'web', chart, ...flags]));
      expect((await verify(4)).objects.a.failures[0]).to.include('not owned');
      await ok(user.adopt(['web', chart]));
      expect((await verify(0)).objects.a).to.include({ deployed: false, guard: 'both', adoptedBy: 'admin' });
      expect((await verify(4, '--deployed')).report.summary).to.include({ failed: 2, notDeployed: 1 });
      await ok(user.helm(['upgrade', '--install', 'web', chart]));
      expect((await verify(4, '--deployed')).objects.a.failures[0]).to.include('live side only');
      await ok(user.helmWithRenderer(['upgrade', 'web', chart]));
      expect((await verify(0, '--deployed')).objects.a).to.include({ deployed: true, guard: 'both' });
    });
  }

  it('saves a private file with no Secret value, and finds deletes, recreates and changes since', async () => {
    const user = await scenario();
    const objects = [secret('s'), deployment('web'), configMap('recreated'), configMap('deleted'), configMap('same')];
    await user.apply(objects);
    const file = user.manifest(objects);
    const saved = user.write('out/before.json', 'older', 0o644);
    await ok(user.adopt(['capture', 'web', '-f', file, '--to', saved]));
    expect(statSync(saved).mode & 0o777).to.equal(0o600);
    expect(readdirSync(user.path('out'))).to.eql(['before.json']);
    expect(readFileSync(saved, 'utf8')).not.to.match(/hunter2|aHVudGVy/);
    await ok(user.adopt(['web', '-f', file]));
    const clean = await ok(user.adopt(['verify', 'web', '-f', file, '--since', saved]));
    expect(lastLine(clean)).to.include('deleted=0 recreated=0 changed=0 pod-templates-changed=0');

    await ok(user.kubectl(['delete', 'configmap', 'recreated', 'deleted']));
    await user.apply([
      configMap('recreated'),
      secret('s', {}, { password: 'hunter2-new' }),
      deployment('web', { container: { image: 'app:2' } }),
    ]);
    const { objects: now, output } = await exits(
      4,
      user.report(['verify', 'web', '-f', user.manifest(objects.slice(0, 3)), '--since', saved]),
    );
    expect([now.recreated, now.deleted, now.same].map(({ since }) => since.fate)).to.eql([
      'recreated',
      'deleted',
      'kept',
    ]);
    expect(now.s.since).to.deep.include({ changedFields: ['data.password'], ownerBefore: null });
    expect(now.web.since.podTemplateChanged).to.equal(true);
    expect(now.web.since.ownerNow).to.include('"web"');
    expect(output).not.to.match(/hunter2|aHVudGVy/);
  });

  it('proves a takeover by another tool with --any-owner', async () => {
    const user = await scenario();
    const marked = (labels) =>
      configMaps(10).map((object) => ({ ...object, metadata: { ...object.metadata, labels } }));
    await user.apply(marked({ 'kustomize.toolkit.fluxcd.io/name': 'apps' }), [
      '--server-side',
      '--field-manager=kustomize-controller',
    ]);
    const file = user.manifest(configMaps(10));
    await ok(user.adopt(['capture', 'web', '-f', file, '--to', 'before.json']));
    await user.apply(marked({ 'kro.run/owned': 'true' }), [
      '--server-side',
      '--force-conflicts',
      '--field-manager=kro.run/applyset',
    ]);
    await exits(4, user.adopt(['verify', 'web', '-f', file, '--since', 'before.json']));
    const { report } = await ok(user.report(['verify', 'web', '-f', file, '--since', 'before.json', '--any-owner']));
    expect(report.summary).to.include({ deleted: 0, recreated: 0, changed: 0 });
    expect(report.objects).to.have.length(10);
    for (const { since } of report.objects) {
      expect(since).to.deep.include({
        ownerBefore: 'Flux',
        ownerNow: 'Flux and kro',
        newFieldManagers: ['kro.run/applyset'],
      });
    }
  });

  it('explains a capture that is damaged or newer', async () => {
    const user = await scenario();
    const args = ['verify', 'web', '-f', user.manifest(configMap('a')), '--since'];
    expect((await exits(2, user.adopt([...args, user.write('cut', '{"kind": "kubectl-adopt/cap')]))).stderr).to.include(
      'damaged',
    );
    expect(
      (await exits(2, user.adopt([...args, user.write('new', '{"kind": "kubectl-adopt/capture", "version": 2}')])))
        .stderr,
    ).to.include('Upgrade');
  });
});
