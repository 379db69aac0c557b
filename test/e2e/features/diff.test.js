import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import {
  configMap,
  crd,
  deployment,
  grant,
  installCrd,
  roleBinding,
  secret,
  service,
  widget,
} from '../../support/objects.js';
import { HELMS, KEEP, lastLine, scenario } from '../../support/scenario.js';

const paths = (fields) => fields.map(({ path }) => path);
const APP = 'spec.template.spec.containers[name=app]';
const web = (cpu, extra = {}) =>
  deployment('web', {
    container: { resources: { requests: { cpu, memory: '1024Mi' } }, ports: [{ containerPort: 80 }], ...extra },
    replicas: null,
    pod: { hostNetwork: false },
  });

async function readOnly(user) {
  await user.apply(grant('read', 'reader', [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }]));
  return ['--as', 'reader'];
}

for (const helm of HELMS) {
  describe(`diff, Helm ${helm}`, () => {
    it('sees no difference in defaults, marks, stringData or the spelling of a quantity', async () => {
      const user = await scenario({ helm });
      await installCrd(user);
      const same = [service('web'), widget('w'), roleBinding('b', 'r', [{ kind: 'User', name: 'x' }])];
      await user.apply([
        ...same,
        web('1'),
        { ...secret('s'), stringData: undefined, data: { password: btoa('hunter2-live') } },
      ]);
      const file = user.manifest([...same, web('1000m'), secret('s')]);
      const audit = user.audit();
      const before = await ok(user.report(['diff', 'web', '-f', file]));
      expect(before.report.objects.flatMap(({ changes, liveOnly }) => [...changes, ...liveOnly])).to.eql([]);
      expect(audit.everyWrite()).to.eql([]);
      await ok(user.adopt(['diff', 'web', '-f', file, ...(await readOnly(user))]));
      await ok(user.adopt(['web', '-f', file]));
      expect((await ok(user.adopt(['diff', 'web', '-f', file]))).stdout).to.include('No differences');
    });

    it('lists a live-only field and exits 0, and the field survives', async () => {
      const user = await scenario({ helm });
      const env = [
        { name: 'A', value: '1' },
        { name: 'EXTRA', value: 'live' },
      ];
      await user.apply(web('1', { env }));
      const chart = user.chart(web('1', { env: env.slice(0, 1) }));
      const { objects } = await ok(user.report(['diff', 'web', chart]));
      expect(objects.web).to.deep.include({
        restarts: false,
        changes: [],
        liveOnly: [{ path: `${APP}.env[name=EXTRA]`, live: env[1] }],
      });
      await ok(user.adopt(['install', 'web', chart]));
      expect((await user.get('deployment/web')).spec.template.spec.containers[0].env).to.eql(env);
    });

    it('shows changes, restarts, removals and deletions as the upgrade then makes them, with Secrets masked', async () => {
      const user = await scenario({ helm });
      const first = [
        web('1', { env: [{ name: 'OLD', value: '1' }] }),
        secret('s'),
        configMap('dropped'),
        configMap('kept', { annotations: { [KEEP]: 'keep' } }),
      ];
      await ok(user.helm(['install', 'web', user.chart(first)]));
      const next = [web('2'), secret('s', {}, { password: 'hunter2-new' }), configMap('new')];
      const [chart, file] = [user.chart(next), user.manifest(next)];
      for (const args of [[chart], ['-f', file, ...(await readOnly(user))]]) {
        const { objects, output } = await exits(4, user.report(['diff', 'web', ...args]));
        expect(paths(objects.web.changes)).to.have.members([`${APP}.env`, `${APP}.resources.requests.cpu`]);
        expect(objects.web).to.deep.include({ restarts: true, liveOnly: [] });
        expect(objects.s.changes).to.eql([{ path: 'data.password', live: '(hidden)', rendered: '(hidden)' }]);
        expect([objects.new.action, objects.dropped.action, objects.kept.action]).to.eql(['create', 'delete', 'none']);
        expect(output).not.to.match(/hunter2|aHVudGVy/);
      }
      const text = await exits(4, user.adopt(['diff', 'web', chart]));
      expect(text.stdout)
        .to.include(`~ ${APP}.resources.requests.cpu: "1" -> "2"`)
        .and.not.match(/hunter2|aHVudGVy/);
      expect(lastLine(text)).to.equal('create=1 update=2 delete=1 restart=1 fail=0 live-only=0 conflict=0');

      await ok(user.helm(['upgrade', 'web', chart]));
      expect((await user.live(first.slice(2))).map(({ metadata }) => metadata.name)).to.eql(['kept']);
      await ok(user.adopt(['diff', 'web', chart]));
    });

    it('predicts what Helm fails on in objects that it owns or creates', async () => {
      const user = await scenario({ helm });
      const chart = user.chart([configMap('patched'), deployment('web')]);
      await ok(user.helm(['install', 'web', chart]));
      await ok(user.kubectl(['patch', 'configmap/patched', '-p', '{"data":{"key":"hotfix"}}']));
      const { objects } = await exits(4, user.report(['diff', 'web', chart]));
      expect(objects.patched.failures).to.eql(
        helm === 4 ? ['data.key: conflict with field manager "kubectl-patch"'] : [],
      );
      expect((await user.helm(['upgrade', 'web', chart])).code).to.equal(helm === 4 ? 1 : 0);

      const broken = await exits(
        4,
        user.report([
          'diff',
          'web',
          user.chart([
            deployment('web', { labels: { app: 'web', a: 'b' } }),
            service('bad', { ports: [{ port: 99999 }] }),
          ]),
        ]),
      );
      expect(broken.objects.web.failures[0]).to.match(/spec.selector.*immutable/);
      expect(paths(broken.objects.web.changes)).to.include('spec.selector.matchLabels.a');
      expect(broken.objects.bad.failures[0]).to.include('port');
    });

    it('previews everything under a new release name, despite the conflicts', async () => {
      const user = await scenario({ helm });
      await ok(
        user.helm(['install', 'old', user.chart([configMap('a', {}, { key: 'old', extra: 'x' }), configMap('b')])]),
      );
      const chart = user.chart([configMap('a'), configMap('b'), configMap('c')]);
      const { objects } = await exits(4, user.report(['diff', 'new', chart]));
      expect(objects.a).to.deep.include({
        state: 'conflict',
        changes: [{ path: 'data.key', live: 'old', rendered: 'value' }],
        failures: [],
      });
      expect(paths(objects.a.liveOnly)).to.eql(['data.extra']);
      expect(lastLine(await exits(3, user.adopt(['new', chart, '--dry-run'])))).to.include('absent=1 conflict=2');
      await exits(4, user.adopt(['diff', 'new', '-f', user.manifest(configMap('b'))]));
    });

    it('sees no difference in a CRD, and shows the changes of a custom resource', async () => {
      const user = await scenario({ helm });
      await installCrd(user);
      await user.apply(widget('w', { size: 1, colour: 'red' }));
      const { objects } = await exits(
        4,
        user.report(['diff', 'web', '-f', user.manifest([crd('shared.test'), widget('w', { size: 2 })])]),
      );
      expect(objects['gadgetry.shared.test']).to.deep.include({ changes: [], liveOnly: [] });
      expect([paths(objects.w.changes), paths(objects.w.liveOnly)]).to.eql([['spec.size'], ['spec.colour']]);
      expect(objects.w.warnings).to.eql([]);
    });
  });
}
