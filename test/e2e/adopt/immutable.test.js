import { readFileSync, statSync } from 'node:fs';
import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { deploy } from '../../support/findings.js';
import { configMap, installCrd, roleBinding, secret, service, widget } from '../../support/objects.js';
import {
  claimTemplate,
  hookJob,
  imageOf,
  job,
  onBothHelms,
  remedyFlags,
  runningApp,
  workload,
} from '../../support/serving.js';

const objects = (version) => [
  job('migrate', `migrate:${version}`),
  roleBinding('reader', `role-${version}`),
  service('web', version === 1 ? {} : { clusterIP: 'None' }),
  { ...configMap('frozen', {}, { version: `v${version}` }), immutable: true },
  { ...secret('sealed', {}, { password: `hunter2-${version}` }), immutable: true },
  widget('zoned', { zone: `zone-${version}` }),
  workload('Deployment'),
];
const ALLOW = '--allow=secret-overwrite';

async function versionsOf(user) {
  const [migrate, reader, web, frozen, sealed, zoned] = await user.live(objects(1));
  const marks = [
    migrate.spec.template.spec.containers[0].image,
    reader.roleRef.name,
    frozen.data.version,
    atob(sealed.data.password),
    zoned.spec.zone,
  ];
  expect([frozen.immutable, sealed.immutable]).to.eql([true, true]);
  return [...marks.map((mark) => Number(mark.at(-1))), web.spec.clusterIP === 'None' ? 2 : 1];
}

describe('--recreate of any other kind', () => {
  it(
    'saves each, puts it back if Helm fails, and otherwise lets Helm deliver it @slow',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, workload('Deployment'));
      await until('the CRD', () =>
        installCrd(user).then(
          () => true,
          () => false,
        ),
      );
      await user.apply(objects(1));
      await until('the Job', async () => (await user.get('job/migrate')).status.completionTime);
      const chart = user.chart([...objects(2), hookJob('pre', 'hook:2')]);
      await ok(user.adopt(['capture', 'web', chart, '--to', 'before.json']));
      const flags = [...remedyFlags(await exits(3, deploy(user, chart, ALLOW))), ALLOW];
      expect(flags.filter((flag) => flag === '--recreate')).to.have.length(6);

      const dry = await ok(deploy(user, chart, ...flags, '--dry-run', '--hide-secret'));
      expect(dry.stderr).to.include('it runs again').and.include('address and load balancer may change');
      expect(dry.output + JSON.stringify(dry.report)).not.to.match(/hunter2|aHVudGVy/);

      const failed = await exits(1, deploy(user, user.chart([...objects(2), hookJob('pre', 'broken')]), ...flags));
      expect(await versionsOf(user)).to.eql(Array(6).fill(1));
      expect((await user.get('job/migrate')).spec.suspend).to.equal(true);
      const { file } = failed.report.plan[0];
      expect([statSync(file).mode & 0o777, readFileSync(file, 'utf8').includes('role-1')]).to.eql([0o600, true]);

      await ok(deploy(user, chart, ...flags));
      expect(await versionsOf(user)).to.eql(Array(6).fill(2));
      await until('the new Job', async () => (await user.get('job/migrate')).status.completionTime);
      expect(app.firstChange('pods', (pod) => imageOf(pod) === 'migrate:2')).to.be.above(
        app.firstChange('pods', (pod) => imageOf(pod) === 'hook:2' && pod.status.phase === 'Succeeded'),
      );
      await app.serves('app:1');
      await app.expectTidy();
      await ok(user.adopt(['verify', 'web', '--since', 'before.json', '--deployed']));
    }),
  );

  it('never takes a claim, and does not offer to', async () => {
    const claim = (storageClassName) => ({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      ...claimTemplate('data', '1Gi', { storageClassName }),
    });
    const { user } = await runningApp(4, claim('slow'));
    const chart = user.chart(claim('fast'));
    expect(remedyFlags(await exits(3, deploy(user, chart)))).to.eql([]);
    await exits(2, deploy(user, chart, '--recreate=pvc/data'));
  });
});
