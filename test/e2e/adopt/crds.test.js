import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { deploy, findingsOf } from '../../support/findings.js';
import { configMap, crd, installCrd, widget } from '../../support/objects.js';
import { HELMS, scenario, toYaml } from '../../support/scenario.js';

/** A user with a group of their own, and the versions of their CRD and chart. */
async function operator(helm) {
  const user = await scenario({ helm });
  const group = `${user.namespace}.test`;
  const definition = (name = 'v1', more = {}) => {
    const made = crd(group);
    made.spec.versions[0].name = name;
    Object.assign(made.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties, more);
    return made;
  };
  return {
    user,
    definition,
    resource: (name, spec, version = 'v1') => ({ ...widget(name, spec), apiVersion: `${group}/${version}` }),
    chart: (crds, objects = configMap('a')) => user.chart(objects, { 'crds/all.yaml': toYaml(crds) }),
    live: () => user.get(`crd/gadgetry.${group}`),
    specOf: async (name, version = 'v1') =>
      (await user.cluster.request('GET', `/apis/${group}/${version}/namespaces/${user.namespace}/gadgetry/${name}`))
        .body.spec,
  };
}

const shape = { shape: { type: 'string' } };
const fieldsOf = ({ spec }) => Object.keys(spec.versions[0].schema.openAPIV3Schema.properties.spec.properties);

for (const helm of HELMS) {
  describe(`the chart's crds/, on Helm ${helm}`, () => {
    it('are applied before an upgrade, unless it skips them, and a rollback leaves them', async () => {
      const { user, definition, resource, chart, live, specOf } = await operator(helm);
      await ok(user.helm(['install', 'web', chart(definition(), resource('w'))]));
      await ok(deploy(user, chart(definition('v1', shape), resource('w')), '--skip-crds'));
      const next = chart(definition('v1', shape), resource('w', { size: 1, shape: 'round' }));
      const { objects } = await ok(deploy(user, next, '--dry-run'));
      expect(objects.w.warnings.join()).to.include('The present one lacks spec.shape');
      expect(objects.w.changes).to.eql([{ path: 'spec.shape', rendered: 'round' }]);
      expect(fieldsOf(await live())).not.to.include('shape');
      await ok(deploy(user, next));
      expect(await specOf('w')).to.include({ shape: 'round' });
      await ok(user.adopt(['rollback', 'web', '1']));
      expect(await specOf('w')).not.to.have.property('shape');
      expect(findingsOf(await ok(deploy(user, chart(definition(), resource('w'))))).join()).to.include(
        'stale-crd warn',
      );
      expect(fieldsOf(await live())).to.include('shape');
    });

    it('are installed where an upgrade brings a new kind', async () => {
      const { user, definition, resource, chart, specOf } = await operator(helm);
      await ok(user.helm(['install', 'web', user.chart(configMap('a'))]));
      const next = chart(definition(), resource('w'));
      await ok(deploy(user, next, '--dry-run'));
      await ok(deploy(user, next));
      expect(await specOf('w')).to.include({ size: 1 });
    });

    it('lose a stored version once its resources are migrated, at an upgrade and at an install @slow', async () => {
      for (const isInstalled of [true, false]) {
        const { user, definition, resource, chart, live, specOf } = await operator(helm);
        await installCrd(user, definition());
        if (isInstalled) await ok(user.helm(['install', 'web', chart(definition(), resource('w'))]));
        await user.apply(resource('outside', { size: 7 }), ['--server-side']);
        const next = chart(definition('v2'), resource('w', { size: 2 }, 'v2'));
        await ok(deploy(user, next, '--dry-run'));
        await ok(deploy(user, next));
        const { spec, status } = await live();
        expect([spec.versions.map(({ name }) => name), status.storedVersions]).to.eql([['v2'], ['v2']]);
        expect([await specOf('outside', 'v2'), await specOf('w', 'v2')].map(({ size }) => size)).to.eql([7, 2]);
        await user.apply(resource('outside', { size: 8 }, 'v2'), ['--server-side']);
        await ok(deploy(user, next));
        if (isInstalled)
          expect((await exits(3, user.adopt(['rollback', 'web', '1']))).stderr).to.include('no longer serves');
      }
    });

    it("keep a version that another release's manifest has @slow", async () => {
      const { user, definition, resource, chart, live } = await operator(helm);
      await ok(user.helm(['install', 'web', chart(definition())]));
      await ok(user.helm(['install', 'other', user.chart(resource('w'))]));
      expect((await ok(deploy(user, chart(definition('v2'))))).stderr).to.include('still uses');
      expect((await live()).status.storedVersions).to.eql(['v1']);
    });

    it('stay where a resource would lose a field', async () => {
      const { user, definition, resource, chart, specOf } = await operator(helm);
      await ok(user.helm(['install', 'web', chart(definition())]));
      await user.apply(resource('outside', { colour: 'red' }));
      const { stderr } = await ok(deploy(user, chart(definition('v1', { colour: undefined, ...shape }))));
      expect(stderr).to.include('would lose spec.colour').and.not.include('helm show crds');
      expect(await specOf('outside')).to.include({ colour: 'red' });
    });

    it('are left to a command by the post-renderer, which refuses a field that would be dropped', async () => {
      const { user, definition, resource, chart, specOf } = await operator(helm);
      await ok(user.helm(['install', 'web', chart(definition(), resource('w'))]));
      const upgrade = [
        'upgrade',
        'web',
        chart(definition('v1', shape), resource('w', { shape: 'round' })),
        '--post-renderer-args=--report=report.json',
      ];
      await exits(1, user.helmWithRenderer(upgrade));
      await ok(user.run('sh', ['-c', /helm show crds.*/.exec(user.readJson('report.json').remedy)[0]]));
      await ok(user.helmWithRenderer(upgrade));
      expect(await specOf('w')).to.include({ shape: 'round' });
    });
  });
}
