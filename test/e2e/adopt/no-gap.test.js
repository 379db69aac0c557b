import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { deploy } from '../../support/findings.js';
import { configMap, deployment, service } from '../../support/objects.js';
import { hookJob, imageOf, onBothHelms, runningApp, workload } from '../../support/serving.js';

const web = (options) => workload('Deployment', options);
const named = (image) => [
  web({ container: { image, ports: [{ name: 'http', containerPort: 80 }] } }),
  service('web', { ports: [{ port: 80, targetPort: 'http' }] }),
];
const moved = (image) => [
  deployment('next', { replicas: 2, container: { image } }),
  service('web', { selector: { app: 'next' } }),
];
const manifestOf = async (user) => (await ok(user.helm(['get', 'manifest', 'web']))).stdout;

describe('the old pods serve until the new ones are ready', () => {
  it(
    'when an adoption gives a port a name',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, [web(), service('web')]);
      const chart = user.chart(named('app:2'));
      await ok(deploy(user, chart));
      expect((await user.get('service/web')).spec.ports[0].targetPort).to.equal('http');
      await app.serves('app:2');
      expect(await manifestOf(user)).to.match(/targetPort\W+http/);
      await ok(user.helm(['upgrade', 'web', chart]));
      expect(app.fewestEndpoints).to.be.above(0);
    }),
  );

  it(
    'when a Service moves to another workload, and back @slow',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, [web(), service('web')], { byHelm: true });
      const names = async () => (await app.list('Deployment')).map(({ metadata }) => metadata.name);
      await ok(deploy(user, user.chart(moved('app:2')), '--wait'));
      await app.serves('app:2');
      expect(await names()).to.eql(['next']);
      expect(await manifestOf(user)).not.to.include('app:1');
      await ok(user.adopt(['rollback', 'web']));
      await app.serves('app:1');
      expect(await names()).to.eql(['web']);
      expect(await manifestOf(user)).not.to.include('next');
      expect(app.fewestEndpoints).to.be.above(0);
    }),
  );

  it(
    'and an atomic run that fails after the switch goes back, for an adoption too @slow',
    onBothHelms(async (helm) => {
      for (const byHelm of [true, false]) {
        const { user, app } = await runningApp(helm, [web(), service('web')], { byHelm });
        await exits(
          1,
          deploy(user, user.chart([...named('app:2'), hookJob('post', 'job:broken')]), user.atomic, '--timeout=60s'),
        );
        await app.serves('app:1');
        expect((await user.get('service/web')).spec.ports[0].targetPort).to.equal(80);
        expect(app.fewestEndpoints).to.be.above(0);
      }
    }),
  );

  it(
    'and go on serving when those never are, until the next deploy ends the move @slow',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, [web(), service('web'), configMap('old')], { byHelm: true });
      const { stderr } = await exits(1, deploy(user, user.chart(moved('app:broken')), '--timeout=3s'));
      expect(stderr).to.include('still goes to the old ones');
      expect(app.endpoints).to.equal(2);
      expect(await user.live(configMap('old'))).to.have.length(1);
      await ok(deploy(user, user.chart(moved('app:2'))));
      expect(await user.live(configMap('old'))).to.eql([]);
      await app.serves('app:2');
      expect(app.fewestEndpoints).to.be.above(0);
    }),
  );
});

describe("a StatefulSet's broken pod", () => {
  it(
    'is replaced by the deploy of a good image, and the post-renderer refuses @slow',
    onBothHelms(async (helm) => {
      const version = (image) => [workload('StatefulSet', { replicas: 1, container: { image } }), service('web')];
      const { user, app } = await runningApp(helm, version('app:1'), { byHelm: true });
      await ok(user.helm(['upgrade', 'web', user.chart(version('app:broken'))]));
      await until(
        'the broken pod',
        async () =>
          (await app.pods()).map(imageOf).includes('app:broken') && !(await user.get('sts/web')).status.readyReplicas,
      );
      const chart = user.chart(version('app:2'));
      expect((await exits(1, user.helmWithRenderer(['upgrade', 'web', chart]))).output).to.include('stalled-rollout');
      await ok(deploy(user, chart));
      await app.serves('app:2');
      await exits(1, deploy(user, user.chart(version('app:broken')), user.atomic, '--timeout=15s'));
      await app.serves('app:2');
    }),
  );
});
