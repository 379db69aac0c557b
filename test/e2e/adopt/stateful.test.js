import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { deploy, findingsOf } from '../../support/findings.js';
import { service } from '../../support/objects.js';
import {
  claimTemplate,
  hookJob,
  imageOf,
  onBothHelms,
  remedyFlags,
  runningApp,
  uidsOf,
  workload,
} from '../../support/serving.js';

const RECREATE = '--recreate=sts/web';
const DATA = [claimTemplate('data')];
const database = ({ image = 'db:1', labels = { app: 'web' }, claims = DATA, ...spec } = {}) => [
  service('web', { selector: labels }),
  workload('StatefulSet', {
    labels,
    replicas: 3,
    volumeClaimTemplates: claims,
    container: { image, volumeMounts: claims.map(({ metadata: { name } }) => ({ name, mountPath: `/${name}` })) },
    ...spec,
  }),
];
const claimsOf = ({ spec }) => spec.volumes.flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []);

describe('a StatefulSet and its volumes', () => {
  it(
    'gives every pod an added claim, one at a time, while Helm waits',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, database());
      const chart = user.chart(database({ image: 'db:2', claims: [...DATA, claimTemplate('logs')] }));
      await ok(deploy(user, chart, ...remedyFlags(await exits(3, deploy(user, chart))), '--wait'));
      for (const pod of await app.serves('db:2'))
        expect(claimsOf(pod)).to.have.members([`data-${pod.metadata.name}`, `logs-${pod.metadata.name}`]);
      expect(app.mostDown).to.equal(1);
      expect(uidsOf(await app.list('claims'))).to.include.members(uidsOf(app.before.claims));
    }),
  );

  it(
    'replaces no pod before the hook has ended, also where Helm leaves the pod template alone',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, database({ replicas: 1 }));
      const [, set] = database({ replicas: 1, volumeClaimTemplates: [...DATA, claimTemplate('logs')] });
      await ok(deploy(user, user.chart([set, hookJob('pre', 'migrate:2')]), RECREATE, '--wait'));
      const [pod] = await app.rolledOut((one) => claimsOf(one).length === 2);
      expect(app.firstChange('pods', ({ metadata }) => metadata.uid === pod.metadata.uid)).to.be.above(
        app.firstChange('pods', ({ status }) => status.phase === 'Succeeded'),
      );
    }),
  );

  it(
    'is put back when the first pod with the added claim never gets ready @slow',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, database());
      await exits(
        1,
        deploy(
          user,
          user.chart(database({ image: 'db:broken', claims: [...DATA, claimTemplate('logs')] })),
          RECREATE,
          '--timeout=6s',
        ),
      );
      await app.serves('db:1');
      expect(app.mostDown).to.equal(1);
      expect(await app.replacePods()).to.eql(['db:1']);
    }),
  );

  it(
    'gives every pod a new serviceName, one at a time @slow',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, database());
      await ok(deploy(user, user.chart(database({ serviceName: 'peers' })), RECREATE));
      expect((await app.serves('db:1')).map(({ spec }) => spec.subdomain)).to.eql(Array(3).fill('peers'));
      expect(app.mostDown).to.equal(1);
    }),
  );

  it(
    'refuses, and never advises, what would leave a claim behind, delete one, or stall',
    onBothHelms(async (helm) => {
      const retention = { persistentVolumeClaimRetentionPolicy: { whenScaled: 'Delete' } };
      const { user, app } = await runningApp(helm, database(retention));
      const { resourceVersion } = (await user.get('svc/web')).metadata;
      const refusal = async (options, ...flags) =>
        exits(3, deploy(user, user.chart(database({ ...retention, ...options })), ...flags));
      const renamed = { claims: [claimTemplate('store')] };
      expect(remedyFlags(await refusal(renamed))).to.eql([]);
      expect(findingsOf(await refusal(renamed, RECREATE))).to.include('web abandons-volume refuse');
      expect(findingsOf(await refusal({ replicas: 1 }))).to.eql(['web loses-volume refuse', 'web downgrade refuse']);
      expect(
        findingsOf(await refusal({ serviceName: 'peers', updateStrategy: { type: 'OnDelete' } }, RECREATE)),
      ).to.eql(['web stalled-rollout refuse']);
      expect((await user.get('svc/web')).metadata.resourceVersion).to.equal(resourceVersion);

      await ok(deploy(user, user.chart(database({ ...retention, replicas: undefined })), '--exact'));
      expect([await app.serves('db:1'), await app.list('claims')].map(uidsOf)).to.eql(
        [app.before.pods, app.before.claims].map(uidsOf),
      );
    }),
  );

  it(
    'grows the claims whose class allows it, and says that the others stay small',
    onBothHelms(async (helm) => {
      const claims = (size) => [
        claimTemplate('data', size, { storageClassName: 'growing' }),
        claimTemplate('logs', size),
      ];
      const growing = {
        apiVersion: 'storage.k8s.io/v1',
        kind: 'StorageClass',
        metadata: { name: 'growing' },
        provisioner: 'none',
        allowVolumeExpansion: true,
      };
      const { user, app } = await runningApp(helm, database({ claims: claims('1Gi'), replicas: 2 }));
      await user.cluster.request('POST', '/apis/storage.k8s.io/v1/storageclasses', growing);
      const chart = user.chart(database({ claims: claims('2Gi'), replicas: 2 }));
      expect((await ok(deploy(user, chart, RECREATE))).stderr).to.include(
        'stay smaller than their template: logs-web-0, logs-web-1',
      );
      expect((await app.list('claims')).map(({ spec }) => spec.resources.requests.storage)).to.eql([
        '2Gi',
        '2Gi',
        '1Gi',
        '1Gi',
      ]);
      expect(uidsOf(await app.serves('db:1'))).to.eql(uidsOf(app.before.pods));
      expect((await user.adopt(['diff', 'web', chart])).stderr).to.include('stay smaller');
    }),
  );

  it(
    'holds a partition, also one that is half-way through a rollout @slow',
    onBothHelms(async (helm) => {
      const updateStrategy = { type: 'RollingUpdate', rollingUpdate: { partition: 2 } };
      const { user, app } = await runningApp(helm, database({ updateStrategy }));
      const images = async () => (await app.rolledOut()).map(imageOf).join();
      await user.apply(database({ updateStrategy, image: 'db:2' }));
      await until('the canary', async () => (await images()) === 'db:1,db:1,db:2');
      const chart = user.chart([
        ...database({ updateStrategy, image: 'db:3', labels: { app: 'db' } }),
        hookJob('pre', 'migrate:3'),
      ]);
      await ok(deploy(user, chart, RECREATE));
      await until('the new canary', async () => (await images()) === 'db:1,db:1,db:3');
      expect(await app.replacePods()).to.eql(['db:1', 'db:3']);
    }),
  );
});
