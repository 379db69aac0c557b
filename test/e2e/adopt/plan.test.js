import { readFileSync, statSync } from 'node:fs';
import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { deploy } from '../../support/findings.js';
import { liveMap, NAME, paste, records } from '../../support/history.js';
import { configMap, crd, deployment, helmMarks, secret } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { HELMS, scenario, toYaml } from '../../support/scenario.js';

const MERGE = 'application/merge-patch+json';
const writesOf = ({ plan }) =>
  plan
    .filter(({ type }) => type === 'write')
    .flatMap(({ objects }) => objects.map(({ verb, name }) => `${verb} ${name}`));
const sent = (audit) => audit.writes().map((write) => write.replace('update', 'replace').replace(/\w+\//, ''));
const writeStatus = (user, replicas) =>
  user.cluster.request(
    'PATCH',
    `/apis/apps/v1/namespaces/${user.namespace}/deployments/web/status`,
    { status: { replicas } },
    MERGE,
  );

describe("a dry run's plan", () => {
  it('holds the backup, the history edits and Helm, and is what the real run writes', async () => {
    const user = await scenario();
    const old = user.chart([secret('db'), configMap('stays')]);
    await ok(user.helm(['install', 'mono', old]));
    await ok(user.helm(['upgrade', 'mono', old]));
    const chart = user.chart(secret('db'));
    const dry = await ok(deploy(user, chart, '--move-from', 'mono', '--dry-run', '--hide-secret'));
    expect(dry.report.plan.map(({ type }) => type)).to.eql([
      'backup',
      'write',
      'write',
      'confirm-history',
      'write',
      'confirm-not-deletable',
      'helm',
      'read-back',
    ]);
    expect(dry.stdout).to.include('sh.helm.release.v1.mono.v2').and.include('if Helm fails, restore the guard');
    expect(dry.output + JSON.stringify(dry.report)).not.to.match(/hunter2|aHVudGVyMi1saXZl|H4sI|SDRzS/);
    expect(statSync(dry.report.plan[0].file, { throwIfNoEntry: false })).to.equal(undefined);

    const before = await records(user, 'mono');
    const audit = user.audit();
    const real = await ok(deploy(user, chart, '--move-from', 'mono'));
    expect(sent(audit)).to.eql(writesOf(dry.report)).and.eql(writesOf(real.report));
    expect(statSync(real.report.plan[0].file).mode & 0o777).to.equal(0o600);
    await ok(paste(user, real.stderr, /--server-side/));
    expect((await records(user, 'mono')).map(({ text }) => text)).to.eql(before.map(({ text }) => text));
  });

  it('is what undo, unguard, rename and disown write too', async () => {
    const user = await scenario();
    await user.apply([configMap('a'), configMap('b')]);
    await ok(deploy(user, user.chart([configMap('a'), configMap('b')])));
    for (const args of [
      ['undo', 'web', 'cm/b'],
      ['unguard', 'web'],
      ['rename', 'web', 'shop'],
      ['disown', 'shop'],
    ]) {
      const { report } = await ok(user.report([...args, '--dry-run']));
      const audit = user.audit();
      await ok(user.adopt(args));
      const made = sent(audit).map((write) => write.replace('create undefined', 'create sh.helm.release.v1.shop.v1'));
      // The second patch of undo is sent only if the first has left a claim.
      expect([...new Set(made)], args[0])
        .to.have.members([...new Set(writesOf(report))])
        .and.not.eql([]);
    }
  });

  it("hides a Secret's values in a patch of its content", async () => {
    const user = await scenario();
    await user.apply(secret('db', {}, { password: 'hunter2-live', old: 'hunter2-old' }));
    const chart = user.chart(
      secret('db', { annotations: { copy: 'hunter2-new' } }, { password: 'hunter2-live', next: 'hunter2-new' }),
    );
    const { stdout, report } = await ok(user.report(['web', chart, '--exact=secret/db', '--no-guard', '--dry-run']));
    const patches = report.plan.flatMap((operation) => operation.objects.flatMap(({ content }) => content?.data ?? []));
    expect(patches).to.eql([{ old: null }]);
    expect(stdout).not.to.match(/hunter2|aHVudGVy/);
  });
});

describe('--plan', () => {
  const objects = (password = 'hunter2-live', container = {}) => [
    deployment('web', { container: { image: 'app:2', ...container } }),
    secret('db'),
    secret('new', {}, { password }),
    configMap('job', { annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade' } }, { step: '{{ .Values.step }}' }),
  ];
  const review = (user, chart, ...flags) =>
    ok(user.adopt(['upgrade', '--install', 'web', chart, '--dry-run', '--report', 'plan.json', ...flags]));

  for (const helm of HELMS) {
    it(`runs what was approved, at install and at upgrade, though a status has moved: Helm ${helm}`, async () => {
      const user = await scenario({ helm });
      await user.apply([deployment('web'), secret('db')]);
      for (const image of ['app:2', 'app:3']) {
        const chart = user.chart(objects(undefined, { image }));
        await review(user, chart);
        await writeStatus(user, Number(image.at(-1)));
        await ok(deploy(user, chart, '--plan', 'plan.json'));
        expect((await user.get('deployment/web')).spec.template.spec.containers[0].image).to.equal(image);
      }
      expect(readFileSync(user.path('plan.json'), 'utf8')).not.to.match(/hunter2|aHVudGVy/);
    });

    it(`refuses before any write, and says what differs: Helm ${helm} @slow`, async () => {
      const user = await scenario({ helm });
      await user.apply([deployment('web'), secret('db')]);
      const chart = user.chart(objects());
      await review(user, chart);
      const refuses = async (text, ...args) => {
        const audit = user.audit();
        expect((await exits(3, deploy(user, ...args, '--plan', 'plan.json'))).stderr)
          .to.include(text)
          .and.not.include('hunter2');
        expect(audit.everyWrite()).to.eql([]);
      };
      await refuses('/web, the rendered spec.template: differs', user.chart(objects(undefined, { args: ['x'] })));
      await refuses('/new, the rendered content: differs', user.chart(objects('hunter2-other')));
      await refuses('/job, the rendered data.step: differs', chart, '--set', 'step=2');
      await refuses('/extra, Helm will create it: new', user.chart([...objects(), configMap('extra')]));
      await refuses('Helm runs with --no-hooks: new', chart, '--no-hooks');
      await refuses('/db, our patch of', chart, '--no-guard');
      await ok(user.kubectl(['set', 'image', 'deploy/web', 'app=app:hotfix']));
      await refuses('.image: differs', chart);
      await review(user, chart);
      await ok(user.kubectl(['delete', 'secret/db']));
      await user.apply(secret('db'));
      await refuses('/db, our patch of', chart);
    });
  }

  for (const helm of HELMS) {
    it(`takes a random value for unknown, and still compares the rest: Helm ${helm}`, async () => {
      const user = await scenario({ helm });
      await ok(user.helm(['install', 'web', user.chart(deployment('web', { replicas: 2 }))]));
      const random = '{{ randAlpha 12 | lower }}';
      const version = (name) =>
        user.chart([
          deployment('web', { replicas: 2, container: { env: [{ name: 'ROLL', value: random }] } }),
          secret('db', {}, { password: random, name }),
          `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: job-${random}\n  annotations: {helm.sh/hook: pre-upgrade}\n`,
        ]);
      await review(user, version('shop'));
      expect(user.readJson('plan.json').objects.find(({ name }) => name === 'web').changes[0].rendered).to.equal(
        '(unknown until deploy)',
      );
      const sorted = (_, value) =>
        value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value;
      user.write('plan.json', JSON.stringify(user.readJson('plan.json'), sorted));
      await exits(3, deploy(user, version('other'), '--plan', 'plan.json'));
      // Only a client-side Helm overwrites the count that an autoscaler has set.
      if (helm === 3) await ok(user.kubectl(['scale', 'deploy/web', '--replicas=3']));
      await ok(deploy(user, version('shop'), '--plan', 'plan.json'));
      expect((await user.get('secret/db')).data.name).to.equal(btoa('shop'));
    });

    it(`runs again with the password that a first try drew, but runs no hook that the review did not: Helm ${helm} @slow`, async () => {
      const user = await scenario({ helm });
      const password =
        '{{ (lookup "v1" "Secret" .Release.Namespace "db").data | default dict | dig "password" (randAlpha 12 | b64enc) }}';
      const db = `apiVersion: v1\nkind: Secret\nmetadata: {name: db}\ndata:\n  password: ${password}\n`;
      for (const [hooks, code] of [
        [[], 0],
        [[configMap('job', { annotations: { 'helm.sh/hook': 'pre-upgrade' } })], 3],
      ]) {
        const chart = user.chart([db, ...hooks]);
        await review(user, chart);
        await ok(deploy(user, chart, '--plan', 'plan.json'));
        await exits(code, deploy(user, chart, '--plan', 'plan.json'));
        await ok(user.helm(['uninstall', 'web']));
      }
    });

    it(`runs again after a kill: Helm ${helm} @slow`, async () => {
      const user = await scenario({ helm });
      await user.apply([deployment('web'), secret('db')]);
      const chart = user.chart(objects());
      await review(user, chart);
      let stamps = 0;
      const { env } = await faultProxy(user, ({ phase }) => {
        if (phase === 'patch' && ++stamps === 2) running.child.kill('SIGKILL');
      });
      const running = user.adopt(['upgrade', '--install', 'web', chart, '--plan', 'plan.json', '--concurrency=1'], {
        env,
      });
      expect((await running).signal).to.equal('SIGKILL');
      await ok(deploy(user, chart, '--plan', 'plan.json'));
      expect((await user.get('deployment/web')).spec.template.spec.containers[0].image).to.equal('app:2');
    });

    it(`refuses a hook that appears with crds/, and the deletion of an object that was made again: Helm ${helm} @slow`, async () => {
      const user = await scenario({ helm });
      const group = `${user.namespace}.test`;
      const hook = toYaml(configMap('job', { annotations: { 'helm.sh/hook': 'pre-install' } }));
      const guarded = `{{- if lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "gadgetry.${group}" }}\n${hook}{{- end }}\n`;
      const chart = user.chart([configMap('a'), guarded], { 'crds/crd.yaml': toYaml(crd(group)) });
      await review(user, chart);
      expect((await exits(3, deploy(user, chart, '--plan', 'plan.json'))).stderr).to.include('/job, the rendered');
      expect(await liveMap(user, 'job')).to.equal(undefined);

      await ok(user.helm(['install', 'web', user.chart([configMap('a'), secret('b')])]));
      const dropping = user.chart(configMap('a'));
      await review(user, dropping);
      await ok(user.kubectl(['delete', 'secret/b']));
      await user.apply(secret('b', helmMarks('web', user.namespace)));
      expect((await exits(3, deploy(user, dropping, '--plan', 'plan.json'))).stderr).to.include(
        '/b, Helm will delete it: differs',
      );
    });
  }

  it('refuses when the object changes between the comparison and its stamp', async () => {
    const user = await scenario();
    await user.apply(configMap('a'));
    const chart = user.chart(configMap('a'));
    await review(user, chart);
    let edited = false;
    const { env } = await faultProxy(user, async ({ phase }) => {
      if (phase !== 'patch' || edited) return;
      edited = true;
      await user.apply(configMap('a', {}, { key: 'hotfix' }));
    });
    await exits(3, user.adopt(['upgrade', '--install', 'web', chart, '--plan', 'plan.json'], { env }));
    expect((await liveMap(user, 'a')).data).to.eql({ key: 'hotfix' });
  });

  it('takes only the report of a dry run that passed, also as an editor saves it', async () => {
    const user = await scenario();
    const chart = user.chart(configMap('a'));
    await review(user, chart);
    const text = readFileSync(user.path('plan.json'), 'utf8');
    const report = JSON.parse(text);
    for (const content of [
      '',
      '[]',
      text.slice(0, 200),
      ...[{ dryRun: false }, { error: 'no' }, { plan: undefined }].map((more) =>
        JSON.stringify({ ...report, ...more }),
      ),
    ])
      expect((await exits(2, deploy(user, chart, '--plan', user.write('bad.json', content)))).stderr).to.include(
        '--dry-run --report',
      );
    await exits(2, deploy(user, chart, '--plan', 'missing.json'));
    expect(await liveMap(user, 'a')).to.equal(undefined);
    await ok(
      deploy(
        user,
        chart,
        '--plan',
        user.write('saved.json', Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')),
      ),
    );
  });
});

describe('a report tells the truth', () => {
  it('when undo follows --move-from', async () => {
    const user = await scenario();
    const old = user.chart([configMap('a'), configMap('b')]);
    await ok(user.helm(['install', 'mono', old]));
    const chart = user.chart(configMap('a'));
    await ok(user.adopt(['web', chart, '--move-from', 'mono']));
    const { objects } = await ok(user.report(['undo', 'web', chart]));
    expect(objects.a.warnings.join()).to.include("does not put it back in that release's history");
    await ok(user.helm(['upgrade', 'mono', old]));
    expect((await ok(user.report(['verify', 'mono', '--deployed']))).objects).to.have.keys('a', 'b');
    expect((await liveMap(user, 'a')).metadata.annotations[NAME]).to.equal('mono');
  });

  it('when a controller writes a status in the middle of --exact', async () => {
    const user = await scenario();
    await user.apply(deployment('web', { container: { env: [{ name: 'OLD', value: '1' }] } }));
    let writes = 0;
    const { env } = await faultProxy(user, async ({ phase }) => {
      if (phase === 'patch' && ++writes === 1) await writeStatus(user, 1);
    });
    const { objects } = await ok(user.report(['web', user.chart(deployment('web')), '--exact'], { env }));
    expect(writes).to.be.above(1);
    expect(objects.web.warnings.join()).to.include('--exact drops');
    expect(objects.web.findings.map(({ code }) => code)).to.include('restart');
  });
});
