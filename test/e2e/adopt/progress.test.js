import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { configMaps, deployment } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { scenario } from '../../support/scenario.js';
import { hookJob, onBothHelms, runningApp, workload } from '../../support/serving.js';
import { inTerminal } from '../../support/terminal.js';

const running = (image) => workload('Deployment', { container: { image } });
const linesOf = ({ stderr }, name) => stderr.split('\n').filter((line) => line.startsWith(name));

/** Does what a kubelet would for the first pod of this image. */
async function failProbe({ cluster, namespace }, app, image) {
  const find = async () => (await app.pods()).find(({ spec }) => spec.containers[0].image === image);
  await until('the new pod', find);
  const { name, uid } = (await find()).metadata;
  await cluster.request('POST', `/api/v1/namespaces/${namespace}/events`, {
    metadata: { generateName: 'probe-' },
    involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace, name, uid },
    type: 'Warning',
    reason: 'Unhealthy',
    message: 'Readiness probe failed: statuscode: 503',
  });
}

describe('while Helm waits', () => {
  it(
    'a log gets a line for each change of a rollout, and an atomic failure still says why @slow',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, [running('app:1')], { byHelm: true });
      const deployed = await ok(
        user.adopt([
          'upgrade',
          'web',
          user.chart({ ...running('app:2'), spec: { ...running('app:2').spec, minReadySeconds: 2 } }),
          '--wait',
        ]),
      );
      const lines = linesOf(deployed, `Deployment/${user.namespace}/web: `);
      expect(lines.length).to.be.above(1);
      expect(lines.filter((line, index) => line === lines[index - 1])).to.eql([]);

      await app.rolledOut();
      const failing = user.adopt(['upgrade', 'web', user.chart(running('app:broken')), user.atomic, '--timeout=7s']);
      await failProbe(user, app, 'app:broken');
      expect((await exits(1, failing)).stderr).to.match(/shows why:\n {2}Deployment\/\w+\/web: Readiness probe failed/);
    }),
  );

  it(
    'a failed hook is named, and without the rights to look, the deploy goes on',
    onBothHelms(async (helm) => {
      const { user, app } = await runningApp(helm, [running('app:1')], { byHelm: true });
      const hooked = user.chart([running('app:1'), hookJob('pre', 'broken:1')]);
      const { stderr, report } = await exits(1, user.report(['upgrade', 'web', hooked, '--timeout=40s']));
      expect(report.error).to.include('Helm failed');
      expect(stderr).to.match(/^hook Job\/\w+\/pre: has failed/m);

      const { env } = await faultProxy(user, ({ url, status }) => /\/(?:pods|events)\?/.test(url) && status(403));
      await ok(user.adopt(['upgrade', 'web', user.chart(running('app:2')), '--wait'], { env }));
      await app.rolledOut(({ spec }) => spec.containers[0].image === 'app:2');
    }),
  );
});

describe('on a terminal', () => {
  it('a rollout is redrawn in its place until it ends @slow', async () => {
    const { user } = await runningApp(3, [running('app:1')], { byHelm: true });
    const chart = user.chart(workload('Deployment', { container: { image: 'app:broken' } }));
    const { stdout } = await exits(1, inTerminal(user, `kubectl adopt upgrade web ${chart} --wait --timeout=4s`));
    expect(stdout.match(/[⠀-⣿]\S* Deployment\/\w+\/web: 1 of 2 pods/g)).to.have.length.above(1);
  });
});

describe('a routine deploy', () => {
  it('counts the objects that it leaves as they are, and lists the one that changes', async () => {
    const user = await scenario();
    await ok(user.helm(['install', 'web', user.chart([...configMaps(30), deployment('web')])]));
    const changed = [...configMaps(30).with(0, { ...configMaps(1)[0], data: { key: 'new' } }), deployment('web')];
    const { stdout } = await ok(user.adopt(['upgrade', 'web', user.chart(changed)]));
    expect(stdout.match(/^owned .*/gm).map((line) => line.replace(/ +/g, ' '))).to.eql([
      'owned 30 objects no change',
      `owned ConfigMap/${user.namespace}/cm-0 already belongs to this release; the chart changes it`,
    ]);
  });
});
