import { expect } from 'chai';
import { differences } from '../../../src/objects/compare/compare.js';
import { contentOf } from '../../../src/objects/compare/normalise.js';
import { formatPath } from '../../../src/objects/compare/path.js';
import { isServerDefault } from '../../../src/objects/defaults.js';
import { at, DEFAULT_CASES, titleOf } from '../../support/defaults.js';
import { ok } from '../../support/exec.js';
import { deployment, secret, service } from '../../support/objects.js';
import { scenario, toYaml } from '../../support/scenario.js';

async function asCreated(user, object) {
  const args = ['create', '--dry-run=server', '--validate=false', '-o', 'json', '-f', '-'];
  return JSON.parse((await ok(user.kubectl(args, { input: toYaml(object) }))).stdout);
}

describe('the table of defaults, against the server', () => {
  it('knows which values the server puts back', async () => {
    const user = await scenario();
    for (const [object, steps, comesBack] of DEFAULT_CASES) {
      const bare = structuredClone(object);
      delete at(bare, steps.slice(0, -1))[steps.at(-1)];
      expect(at(await asCreated(user, bare), steps) === at(object, steps), titleOf(object, steps)).to.equal(comesBack);
    }
  });

  it('has every field that the server adds to the usual kinds', async () => {
    const user = await scenario();
    const probe = { httpGet: { path: '/', port: 80 } };
    const container = { ports: [{ containerPort: 80 }], livenessProbe: probe, readinessProbe: { grpc: { port: 80 } } };
    const workload = deployment('a', { container, pod: { volumes: [{ name: 'v', secret: { secretName: 'a' } }] } });
    const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: claim }];
    const once = { template: { spec: { ...workload.spec.template.spec, restartPolicy: 'Never' } } };
    const of = (apiVersion, kind, spec) => ({ apiVersion, kind, metadata: { name: 'a' }, spec });
    for (const object of [
      workload,
      of('apps/v1', 'DaemonSet', workload.spec),
      of('apps/v1', 'StatefulSet', { ...workload.spec, volumeClaimTemplates }),
      of('batch/v1', 'CronJob', { schedule: '@daily', jobTemplate: { spec: once } }),
      of('batch/v1', 'Job', once),
      of('v1', 'PersistentVolumeClaim', claim),
      of('v1', 'PersistentVolume', {
        accessModes: claim.accessModes,
        capacity: { storage: '1Gi' },
        hostPath: { path: '/a' },
      }),
      service('a', { type: 'LoadBalancer' }),
      service('a', { clusterIP: 'None' }),
      secret('a'),
    ]) {
      const live = contentOf(object, await asCreated(user, object));
      const added = differences(live, contentOf(object, object)).filter(({ after }) => after === undefined);
      const unknown = added.filter(({ path }) => !isServerDefault(object, live, path));
      expect(added, object.kind).not.to.be.empty;
      expect(
        unknown.map(({ path }) => formatPath(path)),
        object.kind,
      ).to.eql([]);
    }
  });
});
