import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { deploy, findingsOf, pasted } from '../../support/findings.js';
import { configMap, crd, deployment, installCrd, secret, service, widget } from '../../support/objects.js';
import { HELMS, KEEP, scenario, toYaml } from '../../support/scenario.js';

const hook = (events) => ({ annotations: { 'helm.sh/hook': events } });
const namespace = (name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
const running = (name, ...containers) => deployment(name, { pod: { containers } });
const containersOf = ({ spec }) => (spec.jobTemplate?.spec ?? spec).template.spec.containers.map(({ name }) => name);
const ingress = (name) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  metadata: { name },
  spec: { rules: [{ host: 'shop.example.test' }] },
});

function workloads(container) {
  const plain = (name) => running(name, { name: container, image: 'app:1' });
  const { template } = plain('cron').spec;
  const jobTemplate = { spec: { template: { spec: { ...template.spec, restartPolicy: 'Never' } } } };
  return [
    plain('deployment'),
    { ...plain('daemons'), kind: 'DaemonSet' },
    { ...plain('stateful'), kind: 'StatefulSet', spec: { ...plain('stateful').spec, serviceName: 'db' } },
    {
      apiVersion: 'batch/v1',
      kind: 'CronJob',
      metadata: { name: 'cron' },
      spec: { schedule: '0 0 * * *', jobTemplate },
    },
  ];
}

for (const helm of HELMS) {
  describe(`what a stamp would let Helm ${helm} lose`, () => {
    it('refuses to overwrite a password on every route, and its remedies get through', async () => {
      const user = await scenario({ helm });
      await user.apply([secret('random'), secret('default')]);
      const chart = user.chart([
        secret('random', {}, { password: '{{ randAlphaNum 8 }}' }),
        secret('default', {}, { password: 'hunter2-new' }),
      ]);
      const audit = user.audit();
      const refused = await exits(3, deploy(user, chart));
      expect(findingsOf(refused)).to.eql(['random secret-overwrite refuse', 'default secret-overwrite refuse']);
      expect(refused.objects.random.state).to.equal('blocked');
      const bare = await exits(3, user.adopt(['web', chart, '--no-preflight']));
      const inHelm = await exits(1, user.helmWithRenderer(['install', 'web', chart]));
      expect(refused.output + bare.output + inHelm.output).not.to.match(/hunter2|aHVudGVy/);
      expect(audit.everyWrite()).to.eql([]);

      await ok(
        user.helmWithRenderer([
          'install',
          'web',
          chart,
          ...pasted(inHelm, '--skip').slice(0, 1),
          ...pasted(inHelm, '--allow').slice(1),
        ]),
      );
      const [random, overwritten] = await user.live([secret('random'), secret('default')]);
      expect([atob(random.data.password), random.metadata.labels]).to.eql(['hunter2-live', undefined]);
      expect(atob(overwritten.data.password)).to.equal('hunter2-new');
    });

    it('checks a Secret that an earlier run stamped, until Helm has written it', async () => {
      const user = await scenario({ helm });
      await user.apply(secret('s'));
      await ok(user.adopt(['web', user.chart(secret('s'))]));
      const changed = user.chart(secret('s', {}, { password: 'other' }));
      expect(findingsOf(await exits(3, deploy(user, changed)))).to.eql(['s secret-overwrite refuse']);
      await ok(deploy(user, user.chart(secret('s'))));
      await ok(deploy(user, changed));
      expect(atob((await user.get('secret/s')).data.password)).to.equal('other');
    });

    it('refuses a selector that would match no pod, and --exact gives the chart its own', async () => {
      const user = await scenario({ helm });
      await user.apply([
        deployment('old', { labels: { app: 'web' } }),
        service('web'),
        deployment('api'),
        service('api'),
      ]);
      const renamed = [
        deployment('new', { labels: { tier: 'web' }, container: { image: 'other:1' } }),
        service('web', { selector: { tier: 'web' } }),
      ];
      const narrowed = [deployment('api'), service('api', { selector: { app: 'api', nobody: 'has-this' } })];
      const refused = await exits(3, deploy(user, user.chart([...renamed, ...narrowed])));
      // Server-side, a selector is replaced whole.
      expect(findingsOf(refused)).to.have.members([
        ...(helm === 3 ? ['web selector-merge refuse'] : []),
        'api selector-merge refuse',
        'api left-behind warn',
      ]);
      await ok(deploy(user, user.chart(renamed), ...(helm === 3 ? pasted(refused, '--exact') : [])));
      expect((await user.get('service/web')).spec.selector).to.eql({ tier: 'web' });
    });

    it("refuses to take a label from pods that another chart's Service selects", async () => {
      const user = await scenario({ helm });
      const tracked = (track) => {
        const object = deployment('web');
        return {
          ...object,
          spec: { ...object.spec, template: { ...object.spec.template, metadata: { labels: { app: 'web', track } } } },
        };
      };
      await user.apply([tracked('stable'), service('outside', { selector: { track: 'stable' } })]);
      const { objects } = await exits(3, user.report(['web', user.chart(tracked('blue'))]));
      expect(objects.web.reason).to.include(`Service/${user.namespace}/outside would have no endpoints`);
    });

    it('refuses a renamed container in every kind of workload, and --exact leaves one, in place', async () => {
      const user = await scenario({ helm });
      await user.apply(workloads('server'));
      const uids = await user.uids(workloads('server'));
      const chart = user.chart(workloads('app'));
      const refused = await exits(3, deploy(user, chart));
      expect(findingsOf(refused)).to.have.members(
        ['deployment', 'daemons', 'stateful', 'cron'].map((name) => `${name} container-merge refuse`),
      );
      const { objects } = await exits(4, user.report(['diff', 'web', chart, '--exact']));
      expect(objects.deployment.changes.find(({ rendered }) => !rendered).path).to.include('containers[name=server]');

      await ok(deploy(user, chart, ...pasted(refused, '--exact')));
      expect((await user.live(workloads('app'))).map(containersOf)).to.eql(Array(4).fill(['app']));
      expect(await user.uids(workloads('app'))).to.eql(uids);
      await ok(user.helm(['upgrade', 'web', user.chart(running('deployment', { name: 'app', image: 'app:2' }))]));
      expect((await user.get('deployment/deployment')).metadata.annotations).to.include(
        helm === 4 ? { [KEEP]: 'keep' } : {},
      );
    });

    it('raises no alarm over a sidecar, an added key, another spelling or a restart', async () => {
      const user = await scenario({ helm });
      const app = (tag, cpu) => ({ name: 'app', image: `app:${tag}`, resources: { limits: { cpu } } });
      const shell = (name, script) => ({ name, image: 'busybox', command: ['sh', '-c', script] });
      await user.apply([running('web', app(1, '1'), shell('logs', 'tail -f log')), service('web'), secret('s')]);
      const chart = user.chart([
        running('web', app(2, '1000m'), shell('metrics', 'serve')),
        service('web'),
        { ...secret('s', {}, { added: 'new' }), data: { password: btoa('hunter2-live') } },
      ]);
      const result = await ok(deploy(user, chart));
      expect(findingsOf(result)).to.eql([]);
      expect(result.objects.web.findings.map(({ code }) => code)).to.eql(['restart']);
      expect(containersOf(await user.get('deployment/web'))).to.have.members(['app', 'logs', 'metrics']);
    });

    it('refuses a hook that would replace an adopted object, unless hooks are off', async () => {
      const user = await scenario({ helm });
      await user.apply(configMap('a'));
      const uids = await user.uids(configMap('a'));
      await ok(deploy(user, user.chart(configMap('a'))));
      const chart = user.chart([configMap('a', hook('pre-upgrade')), configMap('other')]);
      expect(findingsOf(await exits(3, deploy(user, chart)))).to.eql(['a loses-adopted refuse']);
      expect((await exits(4, user.adopt(['diff', 'web', chart]))).stdout).to.include('[loses-adopted]');
      expect((await ok(deploy(user, chart, '--no-hooks'))).stderr).not.to.include('replace');
      expect(await user.uids(configMap('a'))).to.eql(uids);
    });

    it("takes another release's hook for a conflict, and its own former hook for adoptable", async () => {
      const user = await scenario({ helm });
      await ok(user.helm(['install', 'billing', user.chart(secret('db', hook('pre-install,pre-upgrade')))]));
      await ok(user.helm(['install', 'web', user.chart(secret('own', hook('pre-install')))]));
      const { objects } = await exits(3, deploy(user, user.chart([secret('db'), secret('own')])));
      expect([objects.db.state, objects.own.state]).to.eql(['conflict', 'adoptable']);
      expect(objects.db.reason).to.include('"billing"');
    });

    it('says what a dropped Namespace, CRD or claim takes along, and refuses where that was adopted @slow', async () => {
      const user = await scenario({ helm });
      const [space, group] = [`${user.namespace}-own`, `${user.namespace}.test`];
      const claim = {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name: 'data' },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
      };
      const created = [namespace(space), crd(group), claim, configMap('plain')];
      await ok(user.helm(['install', 'web', user.chart(created)]));
      await installCrd(user, crd(`wait.${group}`));
      const inside = configMap('inside', { namespace: space });
      await user.apply([inside, widget('w', {}, group)]);
      const bare = user.chart(configMap('stays'));
      const dryRun = await exits(3, deploy(user, bare, '--dry-run'));
      expect(findingsOf(dryRun)).to.have.members([
        `${space} cascade refuse`,
        `gadgetry.${group} cascade refuse`,
        'data delete warn',
        'plain delete warn',
      ]);
      expect(dryRun.stderr).to.include(`ConfigMap/${space}/inside`).and.include(`Widget/${user.namespace}/w`);
      await exits(3, deploy(user, bare, '--allow=cascade', '--fail-on', 'delete'));

      await ok(deploy(user, user.chart([...created, inside])));
      const audit = user.audit();
      const refused = await exits(3, deploy(user, bare));
      expect(findingsOf(refused)).to.include(`${space} loses-adopted refuse`);
      expect((await exits(1, user.helmWithRenderer(['upgrade', 'web', bare]))).stderr).to.include('[loses-adopted]');
      expect(audit.everyWrite()).to.eql([]);
      for (const [, command] of refused.stderr.matchAll(/^ {2}(kubectl annotate .*)/gm))
        await ok(user.run('sh', ['-c', command]));
      await ok(deploy(user, bare));
      expect((await user.get(`namespace/${space}`)).metadata).not.to.have.property('deletionTimestamp');
    });

    it('refuses a second copy, and warns of what a former owner keeps', async () => {
      const user = await scenario({ helm });
      const flux = { labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps' } };
      await ok(user.helm(['install', 'front', user.chart(ingress('front'))]));
      await user.apply([
        deployment('old'),
        deployment('unlike', { container: { image: 'db:1' } }),
        configMap('taken', flux),
        configMap('left', flux),
      ]);
      const chart = user.chart([
        deployment('new', { container: { image: 'mirror.example.test/app:2' } }),
        ingress('web'),
        configMap('taken'),
      ]);
      const result = await ok(
        deploy(user, chart, '--dry-run', '--from-release', 'front', '--from', 'flux', '--allow=twin'),
      );
      expect(findingsOf(result)).to.have.members([
        'new twin warn',
        'new left-behind warn',
        'web twin warn',
        'taken left-behind warn',
      ]);
      expect(result.objects.new.findings[0].message).to.include('/old').and.not.include('unlike');
      expect(result.objects.taken.findings[0].message).to.include('/left');
      await exits(3, deploy(user, chart, '--from', 'flux'));
      expect(await user.get('deployment/new')).to.equal(undefined);
    });

    it("shows crds/ in the plan, and keeps Helm 4 from applying them over another's", async () => {
      const user = await scenario({ helm });
      const [theirs, applied] = ['theirs', 'applied'].map((name) => `${name}.${user.namespace}.test`);
      await ok(user.helm(['install', 'platform', user.chart(crd(theirs))]));
      await installCrd(user, crd(applied));
      await installCrd(user, crd(`wait.${theirs}`));
      await user.apply(widget('w', { colour: 'red' }, theirs));
      const fields = (definition) => definition.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;
      const [older, newer] = [crd(theirs), crd(applied)];
      delete fields(older).colour;
      fields(newer).shape = { type: 'string' };
      const over = user.chart(configMap('a'), { 'crds/a.yaml': toYaml(older) });
      const dryRun = await exits(helm === 4 ? 3 : 0, deploy(user, over, '--dry-run'));
      expect(dryRun.objects[older.metadata.name].state).to.equal('skipped');
      expect(findingsOf(dryRun)).to.eql([
        `${older.metadata.name} ${helm === 4 ? 'crd-overwrite refuse' : 'stale-crd warn'}`,
      ]);
      if (helm === 4)
        expect(dryRun.stderr).to.include('"platform"').and.include('spec.colour').and.include('--skip-crds');

      const disabled = {
        'Chart.yaml': toYaml({
          apiVersion: 'v2',
          name: 'app',
          version: '1.0.0',
          dependencies: [{ name: 'sub', version: '1.0.0', condition: 'sub.enabled' }],
        }),
        'values.yaml': 'sub: {enabled: false}',
        'charts/sub/Chart.yaml': 'apiVersion: v2\nname: sub\nversion: 1.0.0\n',
        'charts/sub/crds/a.yaml': toYaml(older),
      };
      await ok(deploy(user, user.chart(configMap('a'), { ...disabled, 'crds/b.yaml': toYaml(newer) })));
      const [platform, ours] = await user.live([older, newer]);
      expect(fields(platform)).to.have.property('colour');
      expect(fields(ours)).to.have.property('shape');
    });
  });
}
