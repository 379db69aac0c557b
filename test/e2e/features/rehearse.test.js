import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect } from 'chai';
import { Cluster } from '../../support/cluster.js';
import { exits, ok, until } from '../../support/exec.js';
import { configMap, crd, deployment, grant, installCrd, secret, service, widget } from '../../support/objects.js';
import { faultProxy, serve } from '../../support/proxy.js';
import { afterTest, lastLine, scenario, toYaml } from '../../support/scenario.js';
import { claimTemplate, workload } from '../../support/serving.js';
import { ROOT, tool } from '../../support/tools.js';

const PASSWORD = 'hunter2-live';
const PASSED = ['adopt', 'redeploy', 'failed-upgrade', 'rollback', 'uninstall'].map((name) => `${name} passed`);
const FLUX = {
  labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps', 'kustomize.toolkit.fluxcd.io/namespace': 'flux' },
};

const results = ({ steps }) => steps.map(({ name, result }) => `${name} ${result}`);
const effect = ({ steps }, step, name) =>
  steps.find((played) => played.name === step).objects.find((object) => object.name === name);
const gap = ({ notRehearsed }, code) =>
  notRehearsed.find((entry) => entry.code === code)?.objects.map(({ name }) => name);
const hook = (events) => ({ annotations: { 'helm.sh/hook': events } });

const job = (name, metadata) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name, ...metadata },
  spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'app', image: 'app:1' }] } } },
});

const webhook = (name) => ({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
  metadata: { name },
});

/** Gives the user these programs in KUBEBUILDER_ASSETS, and a folder of their own for temporary files. */
function equip(user, programs = ['etcd', 'kube-apiserver']) {
  for (const folder of ['assets', 'tmp']) mkdirSync(user.path(folder));
  for (const name of programs) symlinkSync(tool(name), user.path('assets', name));
  Object.assign(user.env, { KUBEBUILDER_ASSETS: user.path('assets'), TMPDIR: user.path('tmp') });
  return user;
}

/** The command lines of the servers that run from this user's programs. */
async function serversOf(user) {
  const { stdout } = await ok(user.run('ps', ['-A', '-ww', '-o', 'args']));
  return stdout.split('\n').filter((line) => line.startsWith(user.path('assets')));
}

async function expectNothingLeft(user) {
  expect(await serversOf(user)).to.eql([]);
  expect(readdirSync(user.path('tmp'))).to.eql([]);
}

function expectOnlyReads(audit) {
  const verbs = audit.all().map(({ verb }) => verb);
  expect([...new Set(verbs)]).to.have.members(['get', 'list']);
}

/** Every Secret and ConfigMap in one text, with their base64 and Helm's packing taken off. */
function inClear(items) {
  const values = items
    .flatMap(({ data = {} }) => Object.values(data))
    .map((value) => Buffer.from(value, 'base64').toString());
  const bodies = values
    .filter((value) => value.startsWith('H4sI'))
    .map((value) => gunzipSync(Buffer.from(value, 'base64')));
  return [JSON.stringify(items), ...values, ...bodies].join('\n');
}

function expectNoPassword(text) {
  expect(text).to.not.include(PASSWORD).and.not.include(btoa(PASSWORD));
}

describe('rehearse', () => {
  it("passes docs/rehearse.md: a takeover from Flux's marks with controllers running, by reads alone, Helm 4 @slow", async () => {
    const user = equip(await scenario({ helm: 4 }), ['etcd', 'kube-apiserver', 'kube-controller-manager']);
    await installCrd(user);
    const web = (image, checksum) => {
      const object = deployment('web', { container: { image } });
      object.spec.template.metadata.annotations = { checksum };
      return { ...object, metadata: { name: 'web', ...FLUX } };
    };
    const checksum = createHash('sha256').update(btoa(PASSWORD)).digest('hex');
    const rest = [service('web', { type: 'NodePort' }), widget('w'), job('once')];
    await ok(user.kubectl(['patch', `ns/${user.namespace}`, '--type=merge', '-p', JSON.stringify({ metadata: FLUX })]));
    const live = [web('app:1', checksum), secret('db', FLUX), configMap('settings', FLUX), ...rest];
    await user.apply([...live, configMap('looked-up')], ['--server-side', '--field-manager=kustomize-controller']);
    const uids = await user.uids(live);

    const password = '(lookup "v1" "Secret" .Release.Namespace "db").data.password';
    const unmarked = (object) => ({ ...object, metadata: { name: object.metadata.name } });
    const chart = user.chart(
      [
        unmarked(web('app:2', 'SUM')),
        `apiVersion: v1\nkind: Secret\nmetadata: {name: db}\ndata: {password: {{ ${password} }}}\n`,
        configMap('settings', {}, { key: 'LOOKUP' }),
        configMap('new'),
        ...rest,
        job('migrate', hook('pre-install,pre-upgrade')),
        webhook(user.namespace),
      ].map((object) =>
        toYaml(object)
          .replace('SUM', `{{ ${password} | sha256sum }}`)
          .replace('LOOKUP', '{{ (lookup "v1" "ConfigMap" .Release.Namespace "looked-up").data.key }}'),
      ),
    );
    cpSync(chart, user.path('chart'), { recursive: true });

    const page = readFileSync(join(ROOT, 'docs', 'rehearse.md'), 'utf8');
    const [command, ...others] = [...page.matchAll(/```sh\n(.*)\n/g)].map(([, line]) =>
      line.replace('-n shop', `-n ${user.namespace}`),
    );
    expect(others).to.eql([]);
    const audit = user.audit();
    const run = await ok(user.run('sh', ['-c', command]));
    expectOnlyReads(audit);

    const report = user.readJson('rehearsal.json');
    expect(results(report)).to.eql(PASSED);
    expect(lastLine(run)).to.equal('copied=9 adopted=6 changed=1 restart=1 surprises=0 passed=5 failed=0 lost=0');
    // The checksum of the real password stays, though the scratch cluster has a stand-in.
    const workload = report.objects.find(({ kind }) => kind === 'Deployment');
    expect(workload).to.deep.include({
      state: 'kept',
      adoption: 'adopted',
      uidKept: true,
      podTemplateChanged: true,
      changedFields: ['spec.template.spec.containers[name=app].image'],
    });
    const reactions = report.steps[0].objects.filter(({ generated }) => generated);
    expect(reactions.map(({ kind, fate }) => `${kind} ${fate}`)).to.include.members([
      'ReplicaSet created',
      'Pod created',
      'Pod deleted',
    ]);
    expect(effect(report, 'rollback', 'new')).to.include({ fate: 'deleted', lost: false });
    expect(effect(report, 'uninstall', 'looked-up')).to.include({ fate: 'kept' });
    expect(gap(report, 'pod-hooks')).to.equal(undefined);
    expect(gap(report, 'admission-webhooks')).to.eql([user.namespace]);
    expect(gap(report, 'controllers')).to.equal(undefined);
    expect(run.stdout).to.include('Not rehearsed:').and.include('operators');
    expect(await user.uids(live)).to.eql(uids);
    await expectNothingLeft(user);
  });

  it('reports the loss under --no-guard, and with --keep leaves a faithful copy up that holds no secret, Helm 3 @slow', async () => {
    const user = equip(await scenario());
    const stored = `apiVersion: v1\nkind: Secret\nmetadata: {name: stored}\nstringData: {again: {{ .Values.password }}}\n`;
    const notes = { 'templates/NOTES.txt': 'Log in with {{ .Values.password }}' };
    await ok(
      user.helm(['install', 'web', user.chart([stored, configMap('dropped')], notes), '--set', `password=${PASSWORD}`]),
    );
    await user.apply(configMap('parent'));
    const [uid] = await user.uids(configMap('parent'));
    const child = configMap('child', {
      ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'parent', uid }],
    });
    const spared = secret('spared', { annotations: { 'helm.sh/resource-policy': 'keep' } });
    await user.apply([configMap('settings'), spared]);
    await user.apply(child, ['--server-side', '--field-manager=someone']);
    const passing = configMap('passing', {
      annotations: { 'helm.sh/hook': 'pre-upgrade', 'helm.sh/hook-delete-policy': 'hook-succeeded' },
    });
    const looks = '# {{ (lookup "v1" "ConfigMap" .Release.Namespace "child").kind }}\n';
    const chart = user.chart([stored, configMap('settings'), spared, passing, looks + toYaml(configMap('parent'))]);

    const older = await faultProxy(
      user,
      ({ url, status }) => url === '/version' && status(200, {}, { gitVersion: 'v1.28.2' }),
    );
    const run = await user.report(['rehearse', 'web', chart, '--no-guard', '--keep'], { env: older.env });
    const { report, objects } = run;
    const stop = /^ {2}(kill .*)$/m.exec(run.stderr)?.[1];
    afterTest(() => existsSync(report.scratch.kubeconfig) && user.run('sh', ['-c', stop]));
    await exits(4, run);
    expect(results(report)).to.eql(PASSED.with(3, 'rollback lost'));
    expect(objects.settings).to.include({ state: 'lost', uidKept: false, deletedBy: 'rollback' });
    expect(objects.spared).to.include({ state: 'kept', uidKept: true });
    expect(objects.dropped).to.include({ state: 'removed', deletedBy: 'adopt' });
    expect(objects.stored).to.deep.include({ state: 'removed', deletedBy: 'uninstall', changedFields: [] });
    expect(effect(report, 'adopt', 'passing').fate).to.equal('transient');
    expect(report.summary).to.include({ lost: 2, failed: 1, surprises: 0 });
    expect(gap(report, 'controllers')).to.eql([]);
    expect(run.stderr).to.include('and the source is v1.28.2').and.include('kubernetes-server=1.28');

    const kept = { env: { KUBECONFIG: report.scratch.kubeconfig } };
    const there = async (name) =>
      JSON.parse((await ok(user.kubectl(['get', name, '-o', 'json', '--show-managed-fields'], kept))).stdout);
    const [copy, original] = [await there('configmap/child'), await user.get('configmap/child')];
    const managers = ({ metadata }) =>
      metadata.managedFields.map(({ manager, operation, time }) => [manager, operation, time]);
    expect(managers(copy)).to.eql(managers(original));
    const { items } = await there('secrets');
    expect(items.map(({ metadata }) => metadata.name)).to.eql(['spared']);
    expectNoPassword(inClear(items) + run.output);

    // Even a webhook that gets onto the scratch server is not called.
    let calls = 0;
    const url = `https://127.0.0.1:${await serve(createServer((socket) => socket.destroy(void calls++)))}`;
    const converted = crd('converted.test');
    converted.spec.versions.push({ ...converted.spec.versions[0], name: 'v2', storage: false });
    converted.spec.conversion = {
      strategy: 'Webhook',
      webhook: { conversionReviewVersions: ['v1'], clientConfig: { url } },
    };
    await ok(user.kubectl(['create', '-f', user.manifest(converted)], kept));
    await ok(user.kubectl(['wait', '--for=condition=Established', 'crd', '--all'], kept));
    const body = user.write('widget.json', JSON.stringify({ ...widget('w'), apiVersion: 'converted.test/v2' }));
    const refused = await exits(
      1,
      user.kubectl(['create', '--raw', '/apis/converted.test/v2/namespaces/default/gadgetry', '-f', body], kept),
    );
    expect(refused.stderr).to.include('conversion webhook');
    expect(calls).to.equal(0);

    await ok(user.run('sh', ['-c', stop]));
    await until('the servers to end', async () => (await serversOf(user)).length === 0);
    await expectNothingLeft(user);
  });

  it('stops and removes its servers on a signal', async () => {
    const user = equip(await scenario());
    const running = user.adopt(['rehearse', 'web', user.chart(configMap('settings')), '--keep']);
    await until('the servers', async () => (await serversOf(user)).length === 2);
    running.child.kill('SIGTERM');
    expect((await exits(1, running)).stderr).to.include('interrupted by SIGTERM');
    await expectNothingLeft(user);
  });

  for (const signal of ['SIGQUIT', 'SIGKILL']) {
    it(`leaves no server and no folder after ${signal}`, async () => {
      const user = equip(await scenario());
      const running = user.adopt(['rehearse', 'web', user.chart(configMap('settings'))]);
      await until('the servers', async () => (await serversOf(user)).length === 2);
      running.child.kill(signal);
      await running;
      await until('the folders to go', () => readdirSync(user.path('tmp')).length === 0);
      await expectNothingLeft(user);
    });
  }

  it('reports endpoints, pods and volumes, and fails where a Service would have no endpoint @slow', async () => {
    const user = equip(await scenario(), ['etcd', 'kube-apiserver', 'kube-controller-manager']);
    const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', ...claimTemplate('data') };
    const pod = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };
    const app = (image, spec) => [
      claim,
      service('web'),
      workload('Deployment', { container: { image }, pod, ...spec }),
    ];
    await user.apply(app('app:1'));

    const { steps } = (await ok(user.report(['rehearse', 'web', user.chart(app('app:2'))]))).report;
    expect(steps[0].services[0]).to.include({ name: 'web', before: 2, after: 2, lost: false });
    expect(steps[0].services[0].fewest).to.be.above(0);
    expect([steps[0].pods, steps[0].volumes.map(({ kept }) => kept)]).to.eql([{ kept: 0, replaced: 2 }, [true]]);

    const stops = user.chart(app('app:2', { strategy: { type: 'Recreate', rollingUpdate: null } }));
    const { stdout } = await exits(4, user.adopt(['rehearse', 'web', stops]));
    expect(stdout)
      .to.include('2 before, 0 at the fewest')
      .and.match(/no container ran/i);
  });

  it('names the programs that it lacks, and the command that installs them', async () => {
    const user = equip(await scenario(), ['etcd']);
    const { stderr } = await exits(
      1,
      user.adopt(['rehearse', 'web', user.chart(configMap('settings'))], { env: { PATH: user.path('bin') } }),
    );
    expect(stderr)
      .to.include('needs kube-apiserver,')
      .and.match(/micromamba create .* kubernetes-server=1\.\d+ && export KUBEBUILDER_ASSETS=/);
  });

  it('refuses for a neighbour that the copy would lack', async () => {
    const user = await scenario();
    const inTeam = (team) => {
      const object = deployment('api');
      object.spec.template.metadata = { labels: { app: 'api', team } };
      return object;
    };
    await user.apply([inTeam('a'), service('theirs', { selector: { team: 'a' } })]);
    const audit = user.audit();
    const { objects, stderr } = await exits(3, user.report(['rehearse', 'api', user.chart(inTeam('b')), '--dry-run']));
    expect(objects.api.findings.map(({ code }) => code)).to.include('selector-merge');
    expect(stderr).to.include('the real cluster');
    expectOnlyReads(audit);
  });

  describe('--on a second cluster', () => {
    let second;
    before(async () => {
      second = await Cluster.start({ stock: false });
    });
    after(() => second?.stop());

    /** A user of the source whose kubeconfig also has the contexts `scratch`, and `alias` for the source. */
    async function userOfBoth(helm) {
      const user = await scenario({ helm });
      const alias = { server: user.cluster.server.replace('127.0.0.1', 'localhost'), 'tls-server-name': '127.0.0.1' };
      const others = [
        user.write('scratch', toYaml(second.kubeconfig({ name: 'scratch' }))),
        user.kubeconfig({ name: 'alias', cluster: alias }),
      ];
      user.env.KUBECONFIG = [user.env.KUBECONFIG, ...others].join(':');
      user.there = async (plural, api = 'api/v1') =>
        (await second.request('GET', `/${api}/namespaces/${user.namespace}/${plural}`)).body.items;
      return user;
    }

    it('keeps pods out, finds a chart that never settles, and removes only what it created, Helm 3 @slow', async () => {
      const user = await userOfBoth(3);
      const group = `${user.namespace}.test`;
      await installCrd(user, crd(group));
      const held = {
        ...widget('w', { size: 1 }, group),
        metadata: { name: 'w', finalizers: ['example.test/operator'] },
      };
      await user.apply([deployment('web'), held]);
      await second.request('POST', '/api/v1/namespaces', { metadata: { name: user.namespace } });
      await second.request('POST', `/api/v1/namespaces/${user.namespace}/configmaps`, configMap('theirs'));
      const random = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: random}\ndata: {key: x{{ randAlpha 8 }}}\n';
      const chart = user.chart([deployment('web'), widget('w', { size: 2 }, group), random]);

      const [audit, writes] = [user.audit(), second.watchAudit()];
      // The token is the source's, and the second cluster would turn it away.
      const running = user.adopt([
        'rehearse',
        'web',
        chart,
        '--on',
        'scratch',
        '-o',
        'markdown',
        '--report',
        'report.json',
        '--token',
        user.cluster.token,
      ]);
      await until('the copy', async () => (await user.there('deployments', 'apis/apps/v1')).length > 0);
      await second.request('POST', `/api/v1/namespaces/${user.namespace}/serviceaccounts`, {
        metadata: { name: 'default' },
      });
      const pod = { metadata: { name: 'web' }, spec: deployment('web').spec.template.spec };
      const { body } = await second.request('POST', `/api/v1/namespaces/${user.namespace}/pods`, pod);
      expect(body.message).to.include('exceeded quota');
      const { stdout } = await exits(4, running);

      expectOnlyReads(audit);
      expect(results(user.readJson('report.json'))).to.eql(PASSED.with(1, 'redeploy failed'));
      expect(stdout).to.include(
        `| redeploy | failed | deploy again: it should change nothing, but changed ConfigMap/${user.namespace}/random |`,
      );
      const left = await Promise.all([
        user.there('configmaps'),
        user.there('secrets'),
        user.there('resourcequotas'),
        user.there('deployments', 'apis/apps/v1'),
      ]);
      expect(left.flat().map(({ metadata }) => metadata.name)).to.eql(['theirs']);
      await until(
        'the CRD to go',
        async () =>
          (await second.request('GET', `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgetry.${group}`))
            .status === 404,
      );
      const deleted = writes().filter(({ verb }) => verb === 'delete');
      expect(deleted.map(({ objectRef }) => objectRef.resource))
        .to.include('gadgetry')
        .and.not.include('namespaces');
    });

    it('plays --move-from with real Secrets and pods allowed, and skips what it leaves out anyway, Helm 4 @slow', async () => {
      const user = await userOfBoth(4);
      const moved = [secret('db'), configMap('settings')];
      await ok(user.helm(['install', 'mono', user.chart([...moved, configMap('stays')])]));
      await ok(user.helm(['upgrade', 'mono', user.chart([...moved, configMap('stays', {}, { key: 'later' })])]));
      const chart = user.chart([...moved, webhook(user.namespace)]);
      const adoption = ['--move-from', 'mono', '--skip', `validatingwebhookconfiguration/${user.namespace}`, '--exact'];
      const scratch = ['--on', 'scratch', '--keep', '--real-secrets', '--allow-pods'];
      const audit = user.audit();
      const { report, objects } = await ok(user.report(['rehearse', 'web', chart, ...adoption, ...scratch]));

      expectOnlyReads(audit);
      expect(results(report)).to.eql(PASSED.toSpliced(4, 0, 'uninstall-former passed'));
      expect(objects.db).to.include({ state: 'kept', adoption: 'adopted', uidKept: true });
      expect(objects.stays).to.include({ state: 'removed', deletedBy: 'uninstall-former' });
      expect(report.summary).to.include({ adopted: 2, lost: 0, surprises: 0 });
      expect((await user.there('secrets')).map(({ data }) => atob(data.password))).to.eql([PASSWORD]);
    });

    it('refuses the source under another name, and a cluster that holds an object, before any write', async () => {
      const user = await userOfBoth(4);
      await user.apply(configMap('settings'));
      await second.request('POST', '/api/v1/namespaces', { metadata: { name: user.namespace } });
      await second.request('POST', `/api/v1/namespaces/${user.namespace}/configmaps`, configMap('settings'));
      const args = ['rehearse', 'web', user.chart(configMap('settings'))];
      const [audit, other] = [user.audit(), { all: second.watchAudit() }];
      expect((await exits(3, user.adopt([...args, '--on', 'alias']))).stderr).to.include(
        'is the source cluster itself',
      );
      expect((await exits(3, user.adopt([...args, '--on', 'scratch']))).stderr)
        .to.include('already holds')
        .and.include(`ConfigMap/${user.namespace}/settings`);
      expect((await exits(2, user.adopt([...args, '--on', 'nowhere']))).stderr).to.include(
        'context "nowhere" does not exist',
      );
      expect((await exits(2, user.adopt([...args, '--allow-pods']))).stderr).to.include('--allow-pods needs --on');
      expect(lastLine(await ok(user.adopt([...args, '--dry-run'])))).to.match(/^copyable=2 /);
      expectOnlyReads(audit);
      expectOnlyReads(other);
    });

    it('rejects in the library with the refusal, for an account that may only read its namespace, and copies stand-ins, Helm 4 @slow', async () => {
      const user = await userOfBoth(4);
      const stored = `apiVersion: v1\nkind: Secret\nmetadata: {name: stored}\nstringData: {again: {{ .Values.password }}}\n`;
      const notes = {
        'templates/NOTES.txt': 'Log in with {{ .Values.password }}',
        'values.yaml': `other: ${PASSWORD}`,
      };
      await ok(user.helm(['install', 'old', user.chart(stored, notes), '--set', `password=${PASSWORD}`]));
      await user.apply([configMap('owner'), configMap('kube-root-ca.crt')]);
      const [uid] = await user.uids(configMap('owner'));
      const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid }];
      await user.apply([secret('db', { ownerReferences }), secret('other', {}, { password: 'different' })]);
      const account = await user.serviceAccount('reader');
      await user.apply(grant('reader', account.name, [{ apiGroups: [''], resources: ['*'], verbs: ['get', 'list'] }]));
      const { rehearse, Refusal } = await import('kubectl-adopt');
      const env = { ...user.env, KUBECONFIG: `${account.kubeconfig}:${user.path('scratch')}` };
      const chart = user.chart([stored, secret('db'), secret('other', {}, { password: 'different' })]);
      const progress = [];
      const options = { release: 'web', chart, values: { password: PASSWORD }, on: 'scratch', keep: true, env };
      const error = await rehearse({ ...options, onProgress: (text) => progress.push(text) }).catch(
        (failure) => failure,
      );

      expect(error).to.be.instanceOf(Refusal);
      expect(error.message).to.include('belongs to release "old"').and.not.include('no longer exists');
      expect(results(error.report).slice(0, 2)).to.eql(['adopt refused', 'redeploy skipped']);
      expect(progress).to.include('Rehearsing step 1 of 5: adopt');
      const items = await user.there('secrets');
      const data = Object.fromEntries(items.map(({ metadata, data }) => [metadata.name, data]));
      expect(data.db.password).to.equal(data.stored.again).and.not.equal(data.other.password);
      const record = JSON.parse(gunzipSync(Buffer.from(atob(data['sh.helm.release.v1.old.v1'].release), 'base64')));
      expect(record.config.password).to.equal(atob(data.db.password));
      expect(record.manifest).to.include(atob(data.db.password));
      expectNoPassword(inClear(items));
      const [owner] = await user.there('configmaps');
      const { metadata } = items.find((item) => item.metadata.name === 'db');
      expect(metadata.ownerReferences).to.eql([{ ...ownerReferences[0], uid: owner.metadata.uid }]);
      expect(JSON.stringify(metadata.managedFields)).to.include(owner.metadata.uid).and.not.include(uid);
    });
  });
});
