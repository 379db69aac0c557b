import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { deploy, findingsOf } from '../../support/findings.js';
import { grant, service } from '../../support/objects.js';
import { claimTemplate, onBothHelms, runningApp, workload } from '../../support/serving.js';

const web = (options) => workload('Deployment', options);
const relabelled = (labels) => {
  const object = web();
  object.spec.template.metadata = { labels: { app: 'web', ...labels } };
  return object;
};
// Most of these charts hold only a part of the app.
const diffOf = async (user, objects, ...flags) =>
  findingsOf(await user.report(['diff', 'web', user.chart(objects), ...flags])).filter(
    (found) => !found.includes('left-behind'),
  );

describe('findings about the running service', () => {
  it(
    'say in diff when a Service will have no endpoints, and only then',
    onBothHelms(async (helm) => {
      const { user } = await runningApp(helm, [web(), service('web')]);
      const container = { image: 'app:2', ports: [{ name: 'http', containerPort: 80 }] };
      const aimed = (targetPort) => [web({ container }), service('web', { ports: [{ port: 80, targetPort }] })];
      expect(await diffOf(user, aimed('other'))).to.eql(['web no-endpoints refuse']);
      // A deploy keeps the Service on the old pods until the new ones are ready.
      expect(await diffOf(user, aimed('http'))).to.eql([]);
      expect(
        await diffOf(user, [
          relabelled({ tier: 'front' }),
          service('web', { selector: { app: 'web', tier: 'front' } }),
        ]),
      ).to.eql([]);
      expect(await diffOf(user, [web({ container, strategy: { type: 'Recreate' } })], '--exact')).to.eql([
        'web no-endpoints warn',
      ]);
      expect(
        await diffOf(user, [web({ container }), service('web', { ports: [{ port: 80, targetPort: 8080 }] })]),
      ).to.eql([]);
    }),
  );

  it(
    'name a budget outside the chart, a pod of two minds, a claim that is left, and a pause that stays',
    onBothHelms(async (helm) => {
      const budget = {
        apiVersion: 'policy/v1',
        kind: 'PodDisruptionBudget',
        metadata: { name: 'outside' },
        spec: { selector: { matchLabels: { app: 'web' } } },
      };
      const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'setup' } };
      const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', ...claimTemplate('old') };
      const volumes = (claimName) => [{ name: 'data', persistentVolumeClaim: { claimName } }];
      const pod = {
        serviceAccountName: 'setup',
        initContainers: [{ name: 'setup', image: 'setup:1' }],
        volumes: volumes('old'),
      };
      const { user } = await runningApp(helm, [account, claim, budget, web({ pod })]);
      expect(await diffOf(user, web({ labels: { app: 'site' } }), '--recreate=deploy/web')).to.eql([
        'web unselected warn',
      ]);
      expect(await diffOf(user, web({ pod: { serviceAccountName: 'default' } }))).to.eql(['web mixed-pod warn']);
      expect(await diffOf(user, web({ pod: { volumes: volumes('new') } }))).to.eql(['web abandons-volume refuse']);
      expect(await diffOf(user, web(), '--exact')).to.eql(['web abandons-volume refuse']);
      await ok(user.kubectl(['rollout', 'pause', 'deploy/web']));
      expect(await diffOf(user, web({ container: { image: 'app:2' } }))).to.eql(['web stalled-rollout warn']);
    }),
  );

  it('say what they could not check, for an account that may not list pods, until it has the roles of rbac', async () => {
    const { user } = await runningApp(4, [web(), service('web')]);
    const { name, kubeconfig } = await user.serviceAccount('reader');
    await user.apply(
      grant('reader', name, [
        { apiGroups: ['', 'apps'], resources: ['services', 'deployments'], verbs: ['get', 'patch'] },
      ]),
    );
    const file = user.manifest([
      relabelled({ tier: 'front' }),
      service('web', { selector: { app: 'web', tier: 'front' } }),
    ]);
    const dryRun = (code) =>
      exits(code, user.adopt(['web', '-f', file, '--dry-run', '--no-guard'], { env: { KUBECONFIG: kubeconfig } }));
    expect((await dryRun(0)).stderr).to.include('so no-endpoints is not checked');
    await user.apply(
      (await ok(user.adopt(['rbac', 'web', '-f', file, '--service-account', `${user.namespace}:reader`]))).stdout,
    );
    expect((await dryRun(3)).stderr).to.include('[no-endpoints]');
  });

  it('cost a routine upgrade of an image no list of pods or Services', async () => {
    const { user } = await runningApp(4, [web(), service('web')], { byHelm: true });
    const { stderr } = await ok(
      deploy(user, user.chart([web({ container: { image: 'app:2' } }), service('web')]), '--debug'),
    );
    expect(stderr)
      .to.include('/deployments/web')
      .and.not.match(/\/(?:pods|services|endpointslices|persistentvolumeclaims)\?|journal/);
  });
});

describe('verify, with running pods', () => {
  it('accepts a recreate that was asked for, and fails once a broken image has replaced every pod', async () => {
    const set = (labels, image) => [
      service('web', { selector: labels }),
      workload('StatefulSet', { labels, container: { image }, volumeClaimTemplates: [claimTemplate('data')] }),
    ];
    const { user, app } = await runningApp(3, set({ app: 'web' }, 'db:1'));
    const chart = user.chart(set({ name: 'web' }, 'db:2'));
    await ok(user.adopt(['capture', 'web', chart, '--to', 'before.json']));
    await ok(deploy(user, chart, '--recreate=sts/web', '--wait'));
    await app.serves('db:2');
    const verify = (code, ...flags) => exits(code, user.report(['verify', 'web', ...flags]));
    const [front, back] = (await verify(0, '--deployed', '--healthy', '--since', 'before.json')).report.objects;
    expect(front.since.endpoints).to.eql({ before: 2, now: 2 });
    expect(back.since).to.deep.include({
      askedFor: true,
      pods: { kept: 0, replaced: 2, readyBefore: 2, readyNow: 2 },
      volumes: { kept: 2, lost: [] },
    });

    await ok(deploy(user, user.chart(set({ name: 'web' }, 'db:broken'))));
    await ok(user.kubectl(['delete', 'pod', 'web-0', '--wait=false']));
    await until('the outage', () => app.endpoints === 0);
    await verify(0, '--deployed');
    expect((await verify(4, '--healthy')).report.summary.failed).to.equal(2);
    expect((await verify(4, '--deployed', '--since', 'before.json')).report.summary.failed).to.equal(2);
  });
});
