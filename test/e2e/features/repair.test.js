import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { deploy } from '../../support/findings.js';
import {
  DRIVERS,
  editRevision,
  killAfterWrite,
  liveMap,
  NAME,
  paste,
  records,
  statuses,
  userOf,
} from '../../support/history.js';
import { configMap, rbacObject } from '../../support/objects.js';
import { HELMS } from '../../support/scenario.js';
import { ROOT } from '../../support/tools.js';

const LONG_AGO = '2020-01-01T00:00:00Z';
const budget = {
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  metadata: { name: 'budget' },
  spec: { maxUnavailable: 1 },
};
const stuck = (status) => (body) => {
  Object.assign(body.info, { status, last_deployed: LONG_AGO });
};
const removedApis = (body) => {
  body.manifest = `${body.manifest.replace('policy/v1', 'policy/v1beta1')}---\napiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata:\n  name: old\n`;
};

/** Each way to break the second of two revisions, and the statuses that a repair leaves. */
const BREAKAGES = {
  pending: [stuck('pending-upgrade'), ['superseded', 'failed']],
  uninstalling: [stuck('uninstalling'), ['superseded', 'failed']],
  'a removed API': [removedApis, ['superseded', 'deployed']],
  'a damaged record': [() => btoa('not a release'), ['deployed']],
};

async function released(helm, driver) {
  const user = await userOf(helm, driver);
  const chart = user.chart([configMap('a'), budget]);
  for (const verb of ['install', 'upgrade']) await ok(user.helm([verb, 'web', chart]));
  return { user, chart };
}

/** Copies the release as a backup tool would: its records and its ConfigMap `a`, unchanged, in a new namespace. */
async function restored(user) {
  const copy = await userOf(user.major, user.env.HELM_DRIVER);
  const objects = [
    ...(await records(user, 'web')).map(({ record }) => [`${user.env.HELM_DRIVER}s`, record]),
    ['configmaps', await liveMap(user, 'a')],
  ];
  for (const [
    plural,
    {
      metadata: { name, labels, annotations },
      ...rest
    },
  ] of objects)
    await user.cluster.request('POST', `/api/v1/namespaces/${copy.namespace}/${plural}`, {
      ...rest,
      metadata: { name, labels, annotations },
    });
  return copy;
}

/** The backup tool is the manager of what it has restored, and a server-side Helm conflicts with that. */
const takeFields = (helm) => (helm === 4 ? ['--force-conflicts'] : []);

describe('repair', () => {
  for (const helm of HELMS) {
    for (const driver of DRIVERS) {
      const speed = (helm === 3) === (driver === 'secret') ? '' : ' @slow';
      for (const [breakage, [edit, after]] of Object.entries(BREAKAGES)) {
        it(`is what scan, verify and a deploy print for ${breakage}, and then plain Helm ${helm} upgrades, in ${driver}s${speed}`, async () => {
          const { user, chart } = await released(helm, driver);
          await editRevision(user, 2, edit);
          const command = `adopt repair web -n ${user.namespace}`;
          const runs = await Promise.all(
            [['scan'], ['verify', 'web'], ['upgrade', 'web', chart], ['rollback', 'web']].map((args) =>
              user.adopt(args),
            ),
          );
          for (const { output } of runs) expect(output).to.include(command);

          const audit = user.audit();
          expect((await ok(user.report(['repair', 'web', '--dry-run']))).report.summary.repairable).to.be.above(0);
          expect(audit.writes()).to.eql([]);
          await ok(paste(user, runs[2].stderr, /repair/));
          for (const write of audit.writes()) expect(write).to.include('sh.helm.release.v1.web');
          expect(await statuses(user)).to.eql(after);
          expect(
            statSync(user.path(`.local/state/kubectl-adopt/${user.namespace}.web-history.yaml`)).mode & 0o777,
          ).to.equal(0o600);
          await ok(user.helm(['upgrade', 'web', user.chart([configMap('a', {}, { key: 'new' }), budget])]));
          expect((await liveMap(user, 'a')).data).to.eql({ key: 'new' });
        });
      }

      it(`is finished by a rerun after a kill at each write, Helm ${helm} in ${driver}s @slow`, async () => {
        for (const write of [1, 2]) {
          const { user, chart } = await released(helm, driver);
          await editRevision(user, 1, removedApis);
          await editRevision(user, 2, stuck('pending-upgrade'));
          expect((await killAfterWrite(user, ['repair', 'web'], write)).signal).to.equal('SIGKILL');
          await ok(user.adopt(['repair', 'web']));
          await ok(user.helm(['upgrade', 'web', chart]));
          await ok(user.helm(['rollback', 'web', '1']));
        }
      });

      it(`mends a restored copy, and no command reaches the original, Helm ${helm} in ${driver}s${speed}`, async () => {
        const user = await userOf(helm, driver);
        const named = configMap('a', { namespace: '{{ .Release.Namespace }}' });
        await ok(
          user.helm(['install', 'web', user.chart([named, rbacObject('ClusterRole', user.namespace, { rules: [] })])]),
        );
        const original = async () => [
          await liveMap(user, 'a'),
          await user.get(`clusterrole/${user.namespace}`),
          await records(user, 'web'),
        ];
        const before = await original();

        const leaving = await restored(user);
        await ok(leaving.adopt(['disown', 'web']));
        expect((await liveMap(leaving, 'a')).metadata.annotations ?? {}).not.to.have.property(NAME);

        const copy = await restored(user);
        const chart = copy.chart({ ...named, data: { key: 'copy' } });
        for (const args of [
          ['rename', 'web', 'shop'],
          ['unguard', 'web'],
        ])
          await exits(3, copy.adopt(args));
        expect((await ok(copy.adopt(['scan']))).stdout).to.include('adopt repair web');
        await ok(paste(copy, (await exits(3, deploy(copy, chart))).stderr, /repair/));
        await ok(deploy(copy, chart, ...takeFields(helm)));
        expect((await liveMap(copy, 'a')).data).to.eql({ key: 'copy' });
        await ok(copy.helm(['uninstall', 'web']));
        expect(await original()).to.eql(before);
      });
    }

    it(`is not needed to deploy a restored copy whose chart names no namespace, Helm ${helm}`, async () => {
      const user = await userOf(helm, 'secret');
      await ok(user.helm(['install', 'web', user.chart(configMap('a'))]));
      const copy = await restored(user);
      const { report } = await ok(deploy(copy, copy.chart(configMap('a', {}, { key: 'copy' })), ...takeFields(helm)));
      expect(report.release.namespace).to.equal(copy.namespace);
      expect([(await liveMap(user, 'a')).data.key, (await liveMap(copy, 'a')).data.key]).to.eql(['value', 'copy']);
    });
  }

  it('passes docs/recover.md', async () => {
    const user = await userOf(3, 'secret');
    for (const key of ['old', 'new'])
      await ok(user.helm(['upgrade', '--install', 'web', user.chart(configMap('a', {}, { key }))]));
    const page = readFileSync(join(ROOT, 'docs', 'recover.md'), 'utf8').replaceAll('-n shop', `-n ${user.namespace}`);
    const [rollBack, repair] = [...page.matchAll(/```sh\n(.*?)```/gs)].map(([, script]) => ['-ec', script]);
    await editRevision(user, 2, stuck('pending-upgrade'));
    for (const script of [repair, rollBack]) await ok(user.run('sh', script));
    expect((await liveMap(user, 'a')).data).to.eql({ key: 'old' });
  });

  it('refuses while Helm may be at work, and writes nothing to a sound history', async () => {
    const { user } = await released(4, 'secret');
    const audit = user.audit();
    expect((await ok(user.adopt(['repair', 'web']))).stderr).to.include('needs no repair');
    await editRevision(user, 2, ({ info }) => {
      info.status = 'pending-upgrade';
    });
    const { stderr } = await exits(3, user.adopt(['repair', 'web']));
    for (const args of [['nobody'], ['web', '--older-than', 'soon'], ['web', '--backup', 'no/such/folder']])
      await exits(2, user.adopt(['repair', ...args]));
    expect(audit.writes()).to.eql([]);
    await ok(paste(user, stderr, /--older-than/));
    expect(await statuses(user)).to.eql(['superseded', 'failed']);
  });
});
