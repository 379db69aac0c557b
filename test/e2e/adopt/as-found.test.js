import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { deploy, findingsOf, pasted } from '../../support/findings.js';
import { DRIVERS, killedAt, liveMap, paste, records, releases, statuses, userOf } from '../../support/history.js';
import { configMap, crd, deployment, failing, installCrd, secret, service, widget } from '../../support/objects.js';
import { HELMS, KEEP, RENDERER, scenario } from '../../support/scenario.js';

const OLD = { key: 'old', only: 'live' };
const settings = (data) => configMap('settings', {}, data);
const dataOf = async (user) => (await liveMap(user, 'settings')).data;
const chartsOf = async (user) =>
  (await records(user, 'web')).map(({ body }) => `${body.version} ${body.chart.metadata.name}`);
const hook = (events, data) => configMap('hook', { annotations: { 'helm.sh/hook': events } }, data);
const FAILING_HOOK = hook('post-install,post-upgrade', { 'no key': '' });

const ROUTES = {
  bare: async (user, chart) => paste(user, (await ok(user.adopt(['web', chart]))).stderr, /helm upgrade/),
  upgrade: (user, chart) => user.adopt(['upgrade', '--install', 'web', chart]),
  'post-renderer': (user, chart) => user.helmWithRenderer(['upgrade', '--install', 'web', chart]),
};

async function found(helm, objects = settings(OLD), driver = 'secret') {
  const user = await userOf(helm, driver);
  await user.apply(objects);
  return user;
}

describe('the revision "as found"', () => {
  const histories = {
    bare: [
      ['1 as-found', '2 app'],
      ['1 app', '2 app', '3 app'],
    ],
    upgrade: [
      ['1 as-found', '2 app'],
      ['1 app', '2 app', '3 app'],
    ],
    'post-renderer': [
      ['0 as-found', '1 app'],
      ['1 app', '2 app'],
    ],
  };
  for (const [index, [route, run]] of Object.entries(ROUTES).entries())
    for (const helm of HELMS)
      for (const exists of [false, true]) {
        const driver = DRIVERS[(index + helm + exists) % 2];
        const slow = (helm + exists) % 2 ? ' @slow' : '';
        it(`leads back after the ${route} route, into ${exists ? 'a' : 'no'} release, Helm ${helm} in ${driver}s${slow}`, async () => {
          const user = await found(
            helm,
            [settings(OLD), secret('db', {}, { password: 'hunter2-live', only: 'hunter2-alone' })],
            driver,
          );
          const own = exists ? [configMap('own')] : [];
          if (exists) await ok(user.helm(['install', 'web', user.chart(own)]));
          const chart = user.chart([settings({ key: 'new', added: 'x' }), secret('db'), configMap('created'), ...own]);
          await ok(run(user, chart));
          expect(await chartsOf(user)).to.eql(histories[route][Number(exists)]);
          expect(await dataOf(user)).to.eql({ key: 'new', added: 'x', only: 'live' });
          expect(JSON.stringify(await records(user, 'web')))
            .not.to.include('hunter2-alone')
            .and.not.include(btoa('hunter2-alone'));

          await ok(user.adopt(['rollback', 'web']));
          expect([await dataOf(user), await liveMap(user, 'created')]).to.eql([OLD, undefined]);
          expect(Object.keys((await user.get('secret/db')).data)).to.eql(['only', 'password']);
          expect(Boolean(await liveMap(user, 'own'))).to.equal(exists);
        });
      }

  for (const [index, [route, run]] of Object.entries(ROUTES).entries())
    it(`outlasts --history-max, and restores what only a later revision set, after the ${route} route`, async () => {
      const user = await found(HELMS[index % 2]);
      await ok(run(user, user.chart(settings({ key: 'new' }))));
      for (const data of [{ key: 'newer', only: 'taken' }, { key: 'newest' }])
        await ok(user.helm(['upgrade', 'web', user.chart(settings(data)), '--history-max=2']));
      expect([await dataOf(user), (await chartsOf(user)).join().includes('as-found')]).to.eql([
        { key: 'newest' },
        false,
      ]);
      await ok(user.kubectl(['patch', 'configmap/settings', '-p', '{"data":{"since":"by hand"}}']));
      await ok(user.adopt(['rollback', 'web', '--as-found']));
      expect(await dataOf(user)).to.eql({ ...OLD, since: 'by hand' });
    });

  it('is in the plan of a dry run, is stored before the first stamp, and only once', async () => {
    const user = await found(4);
    const args = ['web', user.chart(settings({ key: 'new' }))];
    const audit = user.audit();
    expect((await ok(user.adopt([...args, '--dry-run']))).stdout).to.include(
      '1. store the objects as found, in revision 1',
    );
    expect(audit.everyWrite()).to.eql([]);
    await ok(user.adopt(args));
    await ok(user.adopt(args));
    expect(audit.everyWrite().map((write) => write.split('/')[0])).to.eql([
      'create secrets',
      'create secrets',
      'patch configmaps',
      'update secrets',
    ]);
  });

  it('is not stored where Helm changes nothing, and --as-found then goes by the revision that adopted', async () => {
    const user = await found(3);
    await ok(deploy(user, user.chart([settings({ key: 'old' }), configMap('created')])));
    expect([await chartsOf(user), await user.get('secret/kubectl-adopt.as-found.web')]).to.eql([['1 app'], undefined]);
    await ok(deploy(user, user.chart([settings({ key: 'new' }), configMap('created')])));
    await ok(user.adopt(['rollback', 'web', '--as-found']));
    expect([await dataOf(user), await liveMap(user, 'created')]).to.eql([OLD, undefined]);
  });

  it('is not stored under --no-guard, and --as-found then says so', async () => {
    const user = await found(3);
    await ok(deploy(user, user.chart(settings({ key: 'new' })), '--no-guard'));
    expect(await chartsOf(user)).to.eql(['1 app']);
    expect((await exits(2, user.adopt(['rollback', 'web', '--as-found']))).stderr).to.include('--no-guard');
  });

  it('leaves out what it can do without to fit in 1 MiB, and refuses what still does not fit', async () => {
    const user = await scenario();
    const large = (name) => configMap(name, {}, { key: 'old', blob: randomBytes(450_000).toString('base64') });
    await user.apply([large('a'), large('b')], ['--server-side']);
    const audit = user.audit();
    const small = (data) => user.chart(['a', 'b'].map((name) => configMap(name, {}, data)));
    expect((await exits(3, deploy(user, small({ blob: '' })))).stderr)
      .to.include('1 MiB')
      .and.include('--no-guard');
    expect(audit.everyWrite()).to.eql([]);
    expect((await ok(deploy(user, small({ key: 'new' })))).stderr).to.include('only the fields that this chart sets');
    await ok(user.adopt(['rollback', 'web']));
    const { key, blob } = (await liveMap(user, 'a')).data;
    expect([key, blob.length]).to.eql(['old', 600_000]);
  });

  for (const helm of HELMS) {
    it(`is stored in a namespace that --create-namespace is still to make, Helm ${helm}`, async () => {
      const user = await scenario({ helm });
      const role = (rules) => ({
        apiVersion: 'rbac.authorization.k8s.io/v1',
        kind: 'ClusterRole',
        metadata: { name: user.namespace },
        rules,
      });
      await user.apply(role([]));
      const args = [
        'web',
        user.chart(role([{ nonResourceURLs: ['/a'], verbs: ['get'] }])),
        '-n',
        `${user.namespace}-new`,
      ];
      expect((await exits(1, user.adopt(args))).stderr).to.include('kubectl create namespace');
      await ok(user.adopt(['install', ...args, '--create-namespace']));
      await ok(user.adopt(['rollback', 'web', ...args.slice(2)]));
      expect((await user.get(`clusterrole/${user.namespace}`)).rules ?? []).to.eql([]);
    });

    it(`takes a custom resource there and back, Helm ${helm}`, async () => {
      const user = await scenario({ helm });
      await installCrd(user);
      await user.apply(widget('w', { size: 1, zone: 'a' }));
      const spec = async () => (await user.get('gadgetry.shared.test/w')).spec;
      await ok(ROUTES.bare(user, user.chart(widget('w', { size: 2, colour: 'red' }))));
      expect(await spec()).to.eql({ size: 2, colour: 'red', zone: 'a', mode: 'auto' });
      await ok(user.adopt(['rollback', 'web']));
      expect(await spec()).to.eql({ size: 1, zone: 'a', mode: 'auto' });
    });

    it(`takes back what the server has added for the chart's fields, Helm ${helm}`, async () => {
      const user = await found(helm, deployment('web', { strategy: { type: 'Recreate' } }));
      const { spec } = await user.get('deploy/web');
      const chart = user.chart(
        deployment('web', { strategy: { type: 'RollingUpdate' }, pod: { serviceAccountName: 'own' } }),
      );
      await ok(deploy(user, chart));
      await ok(user.adopt(['rollback', 'web']));
      expect((await user.get('deploy/web')).spec).to.eql(spec);
    });
  }
});

describe('going back to the objects as found', () => {
  for (const helm of HELMS) {
    it(`restores the order of a list, and the next plain upgrade removes nothing that only the rollback wrote, Helm ${helm}`, async () => {
      const env = (...names) =>
        deployment('web', { container: { env: names.map((name) => ({ name, value: name === 'B' ? '$(A)' : '1' })) } });
      const user = await found(helm, env('A', 'B', 'C'));
      const names = async () =>
        (await user.get('deploy/web')).spec.template.spec.containers[0].env.map(({ name }) => name);
      await ok(deploy(user, user.chart(env('C', 'A'))));
      await ok(user.adopt(['rollback', 'web']));
      expect(await names()).to.eql(['A', 'B', 'C']);
      await ok(user.helm(['upgrade', 'web', user.chart(env('A', 'C'))]));
      expect(await names()).to.have.members(['A', 'B', 'C']);
    });

    it(`keeps a Secret's own key and removes an added one, where the adoption stored nothing, Helm ${helm}`, async () => {
      const user = await found(helm, secret('db', {}, { a: '1', b: '2' }));
      await ok(deploy(user, user.chart(secret('db', {}, { a: '1' }))));
      await ok(deploy(user, user.chart({ ...secret('db', {}, { added: '3' }), data: { a: btoa('1'), b: btoa('2') } })));
      await ok(user.adopt(['rollback', 'web', '--as-found']));
      expect((await user.get('secret/db')).data).to.eql({ a: btoa('1'), b: btoa('2') });
    });

    it(`goes around what cannot go back: an immutable ConfigMap and a stored version, Helm ${helm}`, async () => {
      const user = await found(helm);
      const definition = crd(`${user.namespace}.test`);
      await installCrd(user, definition);
      const [v1] = definition.spec.versions;
      const newer = {
        ...definition,
        spec: {
          ...definition.spec,
          versions: [
            { ...v1, storage: false },
            { ...v1, name: 'v2' },
          ],
        },
      };
      const chart = user.chart([{ ...settings({ key: 'new' }), immutable: true }, newer, FAILING_HOOK]);
      expect((await exits(1, deploy(user, chart, user.atomic))).stderr).to.include('Rolled back');
      const { versions } = (await user.get(`crd/${definition.metadata.name}`)).spec;
      expect([await dataOf(user), versions.map(({ storage }) => storage)]).to.eql([OLD, [true, false]]);
    });
  }

  it('restores the rest when the kind of one object is gone', async () => {
    const user = await found(4);
    const group = `${user.namespace}.test`;
    await installCrd(user, crd(group));
    await user.apply(widget('w', { size: 1 }, group));
    await ok(deploy(user, user.chart([settings({ key: 'new' }), widget('w', { size: 2 }, group)])));
    await ok(deploy(user, user.chart(settings({ key: 'newer' }))));
    await ok(user.kubectl(['delete', `crd/gadgetry.${group}`]));
    await until('the kind to go', async () => (await user.cluster.request('GET', `/apis/${group}/v1`)).status === 404);
    expect((await ok(user.adopt(['rollback', 'web', '--as-found']))).stderr).to.include('no longer serves Widget');
    expect(await dataOf(user)).to.eql(OLD);
  });

  it('acts in place after a rename into another namespace', async () => {
    const user = await found(3);
    const other = await user.addNamespace(`${user.namespace}-other`);
    await ok(deploy(user, user.chart(configMap('settings', { namespace: user.namespace }, { key: 'new' }))));
    await ok(user.adopt(['rename', 'web', 'site', '--to-namespace', other]));
    await ok(user.adopt(['rollback', 'site', '--as-found', '-n', other]));
    expect([await dataOf(user), await liveMap(user, 'settings', other)]).to.eql([OLD, undefined]);
  });

  it('is refused for a later release of the same name, and offers no flag that rollback lacks', async () => {
    const user = await found(3);
    await ok(deploy(user, user.chart(settings({ key: 'new' }))));
    await ok(user.helm(['uninstall', 'web']));
    await ok(user.kubectl(['delete', 'configmap/settings']));
    await ok(user.helm(['install', 'web', user.chart(configMap('other'))]));
    await exits(2, user.adopt(['rollback', 'web', '--as-found']));
    await ok(user.helm(['upgrade', 'web', user.chart({ ...configMap('other', {}, { key: 'new' }), immutable: true })]));
    const refusal = await exits(3, user.adopt(['rollback', 'web']));
    expect(refusal.stderr).not.to.include('--skip');
    await ok(user.adopt(['rollback', 'web', ...pasted(refusal, '--recreate')]));
  });
});

describe('plain Helm after the bare command', () => {
  for (const helm of HELMS) {
    it(`rolls a failed atomic run back, and keeps the live keep through later upgrades, Helm ${helm}`, async () => {
      const objects = [settings(OLD), secret('db', {}, { password: 'hunter2-live', only: 'live' }), service('web')];
      const user = await found(helm, objects);
      const before = await user.live(objects);
      const next = [settings({ key: 'new' }), secret('db'), service('web', { ports: [{ port: 81 }] })];
      await ok(user.adopt(['web', user.chart(next), '--exact=svc/web']));
      await exits(1, user.helm(['upgrade', '--install', 'web', user.chart([...next, FAILING_HOOK]), user.atomic]));
      const content = (live) => live.map(({ metadata, data, spec }) => [metadata.uid, data, spec]);
      expect(content(await user.live(objects))).to.eql(content(before));

      for (const chart of [next, next, configMap('other')])
        await ok(user.helm(['upgrade', '--install', 'web', user.chart(chart)]));
      expect((await user.live(objects)).map(({ metadata }) => metadata.annotations[KEEP])).to.eql([
        'keep',
        'keep',
        'keep',
      ]);
    });

    it(`gets the user's flags without their secrets, and the chart's defaults under --reuse-values, Helm ${helm}`, async () => {
      const user = await found(helm, [settings(OLD), secret('db')]);
      const templates = [
        settings({ key: '{{ .Values.a }}-{{ .Values.b }}' }),
        secret('db', {}, { password: '{{ .Values.db }}' }),
      ];
      const chart = user.chart(templates, { 'values.yaml': 'a: default\n' });
      const { stderr } = await ok(
        user.adopt(['web', chart, '--set', "b=it's", '--set', 'db=hunter2-live', '--reuse-values']),
      );
      expect(stderr).not.to.include('hunter2');
      expect((await paste(user, stderr, /helm upgrade/)).code).not.to.equal(0);
      user.env.DB = 'hunter2-live';
      await ok(paste(user, stderr, /helm upgrade/));
      expect([(await dataOf(user)).key, (await user.get('secret/db')).data.password]).to.eql([
        "default-it's",
        btoa('hunter2-live'),
      ]);
    });

    it(`is refused where the chart tells an upgrade from an install, which our install then makes, Helm ${helm}`, async () => {
      const user = await found(helm);
      const group = `${user.namespace}.test`;
      const ofInstall = configMap(
        'first',
        {},
        { install: '{{ .Release.IsInstall }}', once: '{{ if eq .Release.Revision 1 }}{{ randAlpha 9 }}{{ end }}' },
      );
      const alike = configMap(
        'alike',
        {},
        { random: '{{ randAlpha 9 }}', revision: '{{ .Release.Revision }}', time: '{{ now | unixEpoch }}' },
      );
      const chart = user.chart([settings({ key: 'new' }), hook('pre-install'), ofInstall, alike], {
        'crds/a.yaml': JSON.stringify(crd(group)),
      });
      const refusal = await exits(3, user.report(['web', chart]));
      expect(findingsOf(refusal).filter((text) => text.endsWith('refuse'))).to.have.members(
        ['settings', 'hook', `gadgetry.${group}`].map((name) => `${name} install-differs refuse`),
      );
      expect(refusal.stderr)
        .to.include('ConfigMap/first data.install, ConfigMap/first data.once')
        .and.not.include('alike data');
      expect(await releases(user)).to.eql([]);

      await ok(user.adopt(['web', chart, '--allow=install-differs']));
      await ok(paste(user, refusal.stderr, /adopt install/));
      expect([(await liveMap(user, 'first')).data.install, Boolean(await liveMap(user, 'hook'))]).to.eql([
        'true',
        true,
      ]);
      expect([await statuses(user), Boolean(await user.get(`crd/gadgetry.${group}`))]).to.eql([
        ['superseded', 'deployed'],
        true,
      ]);
    });
  }

  it('is judged by the hooks where only manifests are given, and is told of crds/', async () => {
    const user = await found(3);
    await exits(3, user.adopt(['web', '-f', user.manifest([settings(OLD), hook('post-install')])]));
    const file = user.manifest([settings(OLD), hook('post-install,post-upgrade')]);
    expect((await ok(user.adopt(['web', '-f', file]))).stderr).to.include("will not install the chart's crds/");
  });

  for (const command of [
    ['undo', 'web'],
    ['disown', 'web', 'configmap/settings'],
  ])
    for (const exists of [false, true])
      it(`stops at the object again after ${command[0]}, with ${exists ? 'the old' : 'no'} release`, async () => {
        const user = await found(3);
        if (exists) await ok(user.helm(['install', 'web', user.chart(configMap('own'))]));
        const chart = user.chart(settings({ key: 'new' }));
        await ok(user.adopt(['web', chart]));
        await ok(user.adopt(command));
        expect(await releases(user)).to.eql(exists ? ['web'] : []);
        if (command[0] === 'undo') expect(await statuses(user)).to.eql(exists ? ['deployed'] : []);
        expect((await exits(1, user.helm(['upgrade', '--install', 'web', chart]))).stderr).to.include(
          'cannot be imported',
        );
      });
});

describe('a failed adoption', () => {
  for (const helm of HELMS) {
    it(`ends as found when it is atomic, and the same command then installs, Helm ${helm}`, async () => {
      const user = await found(helm);
      const objects = [settings({ key: '{{ .Release.IsInstall }}' }), configMap('created')];
      await exits(1, user.adopt(['install', 'web', user.chart([...objects, FAILING_HOOK]), user.atomic]));
      expect([await dataOf(user), await liveMap(user, 'created')]).to.eql([OLD, undefined]);
      await ok(user.adopt(['install', 'web', user.chart(objects), user.atomic]));
      expect((await dataOf(user)).key).to.equal('true');
    });

    it(`keeps the first state through a second attempt with another chart, Helm ${helm}`, async () => {
      const user = await found(helm, [settings(OLD), configMap('second')]);
      await exits(1, deploy(user, user.chart([settings({ key: 'new', typo: 'x' }), failing]), '--allow=helm-fails'));
      await ok(deploy(user, user.chart([settings({ key: 'newer' }), configMap('second', {}, { key: 'new' })])));
      expect(await dataOf(user)).to.eql({ key: 'newer', only: 'live' });
      await ok(user.adopt(['rollback', 'web']));
      expect([await dataOf(user), (await liveMap(user, 'second')).data]).to.eql([OLD, { key: 'value' }]);
    });

    it(`is refused by the post-renderer where Helm could not put pods back, and has a way back all the same, Helm ${helm}`, async () => {
      const user = await found(helm, [settings(OLD), deployment('web', { replicas: 0 })]);
      const chart = user.chart([
        settings({ key: 'new' }),
        deployment('web', { replicas: 0, container: { image: 'app:2' } }),
      ]);
      const args = ['install', 'web', chart, user.atomic, '--timeout=1s'];
      expect((await exits(1, user.helmWithRenderer(args))).stderr)
        .to.include('[not-atomic]')
        .and.include('kubectl adopt upgrade');
      await exits(1, user.helmWithRenderer([...args, '--post-renderer-args=--allow=not-atomic']));
      await ok(paste(user, (await exits(2, user.adopt(['rollback', 'web']))).stderr, /as-found/));
      expect([await dataOf(user), (await user.get('deploy/web')).spec.template.spec.containers[0].image]).to.eql([
        OLD,
        'app:1',
      ]);
    });

    it(`by a post-renderer that was killed lets no plain atomic run delete, and still gets its install, Helm ${helm} @slow`, async () => {
      const killed = async (objects) => {
        const user = await found(helm);
        const args = ['upgrade', '--install', 'web', user.chart(objects), ...RENDERER];
        if (helm === 4) await ok(user.adopt(['setup']));
        expect((await killedAt(user, 3, (options) => user.helm(args, options))).signal).to.equal('SIGKILL');
        return { user, args };
      };
      const plain = await killed(settings({ key: 'new' }));
      await exits(
        1,
        plain.user.helm([
          'upgrade',
          '--install',
          'web',
          plain.user.chart([settings({ key: 'new' }), FAILING_HOOK]),
          plain.user.atomic,
        ]),
      );
      expect(await dataOf(plain.user)).to.eql(OLD);

      const { user, args } = await killed([settings({ key: 'new' }), hook('pre-install')]);
      expect((await exits(1, user.helm(args))).stderr).to.include('Run the same command again');
      await ok(user.helm(args));
      expect(await liveMap(user, 'hook')).not.to.equal(undefined);
    });

    it(`of a rollback's hook leaves nothing pending, Helm ${helm}`, async () => {
      const user = await scenario({ helm });
      await ok(user.helm(['install', 'web', user.chart([settings(OLD), hook('pre-rollback', { 'no key': '' })])]));
      await ok(user.helm(['upgrade', 'web', user.chart(settings({ key: 'new' }))]));
      await exits(1, user.adopt(['rollback', 'web', '1', '--timeout', '.5h']));
      await ok(user.adopt(['rollback', 'web', '1', '--no-hooks']));
      expect(await dataOf(user)).to.eql(OLD);
    });
  }
});

describe('--exact with a client-side Helm', () => {
  it('spares what another manager has set beside the fields that go, or refuses', async () => {
    const user = await found(3, deployment('web', { container: { env: [{ name: 'OLD', value: '1' }] } }));
    const added = {
      spec: { template: { spec: { containers: [{ name: 'app', env: [{ name: 'AGENT', value: '1' }] }] } } },
    };
    await ok(user.kubectl(['patch', 'deploy/web', '--field-manager=agent', '-p', JSON.stringify(added)]));
    const chart = user.chart(deployment('web'));
    expect(findingsOf(await exits(3, user.report(['web', chart, '--exact'])))).to.include('web not-exact refuse');
    expect(
      (await exits(1, user.helmWithRenderer(['install', 'web', chart, '--post-renderer-args=--exact']))).stderr,
    ).to.include('[not-exact]');
    await ok(deploy(user, chart, '--exact'));
    expect((await user.get('deploy/web')).spec.template.spec.containers[0].env).to.eql([{ name: 'AGENT', value: '1' }]);
  });

  it('takes a name beside the bare flag, and a rollback brings back what a deployed object lost', async () => {
    const user = await found(3, configMap('deployed', {}, OLD));
    await ok(deploy(user, user.chart(configMap('deployed', {}, { key: 'old' }))));
    await user.apply(settings(OLD));
    const chart = user.chart([configMap('deployed', {}, { key: 'old' }), settings({ key: 'old' })]);
    const both = async () => [(await liveMap(user, 'deployed')).data, await dataOf(user)];
    await ok(deploy(user, chart, '--exact', '--exact=configmap/deployed'));
    expect(await both()).to.eql([{ key: 'old' }, { key: 'old' }]);
    await ok(user.adopt(['rollback', 'web']));
    await ok(deploy(user, chart));
    expect(await both()).to.eql([OLD, OLD]);
  });
});
