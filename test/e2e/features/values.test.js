import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect } from 'chai';
import { parse } from 'yaml';
import { exits, ok } from '../../support/exec.js';
import { deploy, findingsOf } from '../../support/findings.js';
import { configMap, deployment, rbacObject, roleBinding, secret, service } from '../../support/objects.js';
import { serve } from '../../support/proxy.js';
import { scenario, toYaml } from '../../support/scenario.js';
import { claimTemplate, onBothHelms, runningApp, uidsOf, workload } from '../../support/serving.js';
import { CREATED_SETTINGS, largeChart, merged } from '../../support/value-charts.js';

const withValues = (user, templates, values, files) =>
  user.chart(templates, { 'values.yaml': toYaml(values), ...files });

/** Applies the chart's render with kubectl, as a project's static manifests would be. */
async function applyRender(user, chart, values) {
  const args = ['template', 'web', chart, '--no-hooks', '-f', '-'];
  await user.apply((await ok(user.helm(args, { input: JSON.stringify(values) }))).stdout);
}

const find = (user, chart, ...flags) => ok(user.report(['values', 'web', chart, ...flags]));

/** Runs the `values` command that a message holds. */
const pasteValues = (user, message) =>
  ok(user.run('sh', ['-c', /kubectl adopt values .*? --to live-values\.yaml/.exec(message)[0]]));

const APP = `apiVersion: apps/v1
kind: {{ .Values.kind }}
metadata:
  name: {{ .Values.fullnameOverride | default (printf "%s-app" .Release.Name) }}
spec:
  {{- if ne .Values.kind "DaemonSet" }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  selector:
    matchLabels: {app: {{ .Values.nameOverride | default "chart" }}}
  template:
    metadata:
      labels: {app: {{ .Values.nameOverride | default "chart" }}}
    spec:
      containers:
        - name: app
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          args:
            - --serve
            {{- range .Values.extraArgs }}
            - {{ . }}
            {{- end }}
          resources: {{ toJson .Values.resources }}
`;
const APP_VALUES = {
  kind: 'Deployment',
  fullnameOverride: 'web',
  nameOverride: 'web',
  replicas: 1,
  image: { repository: 'app', tag: '1.0' },
  extraArgs: [],
  resources: { limits: { memory: '128Mi' } },
};
const DEFAULT_CONTAINER = { image: 'app:1.0', args: ['--serve'], resources: APP_VALUES.resources };

describe('values', () => {
  it('recovers what a team changed in a chart of `helm create`, only reads, and says where each value is from', async () => {
    const user = await scenario({ helm: 4 });
    await ok(user.helm(['create', 'app']));
    const wanted = CREATED_SETTINGS.reduce(merged);
    await applyRender(user, 'app', wanted);
    const audit = user.audit();
    const { stdout, stderr } = await ok(user.adopt(['values', 'web', 'app']));
    expect(audit.everyWrite()).to.eql([]);
    expect(parse(stdout)).to.eql(wanted);
    expect(stdout).to.include(`# Deployment/${user.namespace}/legacy: spec.replicas\nreplicaCount: 5`);
    expect(stderr).to.include('Under them the chart renders what is live.').and.include('Adopting replaces no pod.');
    await ok(user.adopt(['diff', 'web', 'app', '-f', user.write('found.yaml', stdout)]));
  });

  it('recovers globals, switches, free maps, removed defaults and parts of a string', async () => {
    const user = await scenario();
    const { files, settings } = largeChart(3);
    const chart = user.chart([], files);
    await applyRender(user, chart, settings.reduce(merged));
    const { report } = await find(user, chart);
    expect(report.remainder).to.eql([]);
    expect(report.values).to.eql(settings.reduce(merged));
  });

  it('fetches an archive once, finds the values of a subchart, and keeps to the schema', async () => {
    const user = await scenario();
    const settings = (name) => configMap(name, {}, { level: '{{ .Values.level }}', site: '{{ .Values.global.site }}' });
    const properties = { level: { enum: ['info', 'debug'] } };
    const chart = withValues(
      user,
      settings('top'),
      { level: 'info', global: { site: 'a' } },
      {
        'values.schema.json': JSON.stringify({ type: 'object', properties }),
        'charts/cache/Chart.yaml': 'apiVersion: v2\nname: cache\nversion: 1.0.0\n',
        'charts/cache/values.yaml': 'level: info\n',
        'charts/cache/templates/a.yaml': toYaml(settings('cache')),
      },
    );
    await ok(user.helm(['package', chart]));
    let fetched = 0;
    const archive = readFileSync(user.path('app-1.0.0.tgz'));
    const port = await serve(createServer((_, response) => response.end(archive)).on('request', () => fetched++));
    await user.apply([
      configMap('top', {}, { level: 'loud', site: 'berlin' }),
      configMap('cache', {}, { level: 'trace', site: 'berlin' }),
    ]);
    const { report } = await find(user, `http://127.0.0.1:${port}/app-1.0.0.tgz`);
    expect(fetched).to.equal(1);
    expect(report.values).to.eql({ global: { site: 'berlin' }, cache: { level: 'trace' } });
    expect(report.remainder).to.have.length(1);
    expect(report.remainder[0]).to.include({ name: 'top', type: 'changed', path: 'data.level', live: 'loud' });
  });

  it("finds the size of a StatefulSet's claim, which no upgrade could change", async () => {
    const user = await scenario();
    const set = (...sizes) =>
      workload('StatefulSet', {
        volumeClaimTemplates: sizes.map((size, index) => claimTemplate(`data${index}`, size)),
      });
    await user.apply(set('20Gi', '5Gi'));
    const { report } = await find(
      user,
      withValues(user, set('{{ .Values.data }}', '{{ .Values.logs }}'), { data: '1Gi', logs: '1Gi' }),
    );
    expect(report.values).to.eql({ data: '20Gi', logs: '5Gi' });
  });

  it('gives the workload its live name, where one value cannot name the roles too, beside the roles of strangers', async () => {
    const user = await scenario();
    const role = (kind, name) =>
      rbacObject(kind, name, { rules: [{ apiGroups: [''], resources: ['nodes'], verbs: ['get'] }] });
    const objects = (own, roles) => [
      { ...deployment('web'), metadata: { name: own } },
      role('Role', roles),
      role('ClusterRole', roles),
    ];
    const strangers = ['Role', 'ClusterRole'].map((kind) => role(kind, `other:${user.namespace}x:web`));
    await user.apply([...objects(user.namespace, `${user.namespace}-role`), ...strangers]);
    const name = '{{ .Values.fullnameOverride | default .Release.Name }}';
    const { report } = await find(user, withValues(user, objects(name, name), { fullnameOverride: '' }));
    expect(report.values).to.eql({ fullnameOverride: user.namespace });
  });

  it('loses only the probe under which the chart fails', async () => {
    const user = await scenario();
    const picky = '{{ if ne .Values.mode "safe" }}{{ fail "no such mode" }}{{ end }}\n';
    const template = picky + toYaml(configMap('web', {}, { a: '{{ .Values.a }}', b: 'x-{{ .Values.b }}' }));
    await user.apply(configMap('web', {}, { a: 'one', b: 'x-two' }));
    const { report } = await find(user, withValues(user, template, { a: 'a', mode: 'safe', b: 'b' }));
    expect(report.values).to.eql({ a: 'one', b: 'two' });
  });

  it('says what no value can express, and that it restarts pods', async () => {
    const user = await scenario();
    await user.apply(deployment('web', { replicas: 4, container: { ...DEFAULT_CONTAINER, args: ['--legacy'] } }));
    const chart = withValues(user, [APP.replace(/\s+\{\{- range[\s\S]*?end \}\}/, ''), service('web')], APP_VALUES);
    const { report, stderr } = await find(user, chart);
    expect(report).to.deep.include({ values: { replicas: 4 }, restarts: true });
    expect(report.remainder.map(({ kind, type }) => `${kind} ${type}`)).to.have.members([
      'Deployment changed',
      'Service created',
    ]);
    expect(stderr).to.include(`kubectl adopt upgrade --install web ${chart}`);
  });

  it('refuses a chart that matches nothing, and a file that it did not write', async () => {
    const user = await scenario();
    const chart = withValues(user, APP, APP_VALUES);
    const { stderr } = await exits(2, user.adopt(['values', 'web', chart, '--to', 'found.yaml']));
    expect(stderr).to.include('the chart matches nothing that is live');
    expect(existsSync(user.path('found.yaml'))).to.equal(false);

    await user.apply(deployment('web', { replicas: 2, container: DEFAULT_CONTAINER }));
    await exits(2, user.adopt(['values', 'web', chart, '--to', user.write('mine.yaml', 'replicas: 9 # ours\n')]));
    expect(readFileSync(user.path('mine.yaml'), 'utf8')).to.equal('replicas: 9 # ours\n');
    for (const _ of ['new', 'again']) await ok(user.adopt(['values', 'web', chart, '--to', 'found.yaml']));
    expect(parse(readFileSync(user.path('found.yaml'), 'utf8'))).to.eql({ replicas: 2 });
  });

  describe('with a Secret', () => {
    const PASSWORD = 'hunter2-live';
    const from = (name) => ({ env: [{ name: 'PW', valueFrom: { secretKeyRef: { name, key: 'password' } } }] });
    const expectUnseen = ({ output }) =>
      expect(output).not.to.include(PASSWORD).and.not.include(Buffer.from(PASSWORD).toString('base64'));

    it('points the chart at the live one where it can', async () => {
      const user = await scenario();
      await user.apply([secret('by-hand'), deployment('web', { container: from('by-hand') })]);
      const own = toYaml(secret('web', {}, { password: '{{ .Values.auth.password | default (randAlphaNum 9) }}' }));
      const templates = [
        `{{- if not .Values.auth.existingSecret }}\n${own}{{- end }}\n`,
        deployment('web', { container: from('{{ .Values.auth.existingSecret | default .Release.Name }}') }),
      ];
      const result = await find(user, withValues(user, templates, { auth: { password: '', existingSecret: '' } }));
      expect(result.report).to.deep.include({ values: { auth: { existingSecret: 'by-hand' } }, remainder: [] });
      expectUnseen(result);
    });

    it('else names the key to supply, and repeats no password that was given', async () => {
      const user = await scenario();
      await user.apply([secret('web'), configMap('web', {}, { url: `db://me:${PASSWORD}@db` })]);
      const templates = [
        'apiVersion: v1\nkind: Secret\nmetadata: {name: web}\ndata:\n  password: {{ required "give it" .Values.db.password | b64enc }}\n',
        configMap('web', {}, { url: '{{ .Values.db.url }}' }),
      ];
      const chart = withValues(user, templates, { db: { password: '', url: 'none' } });
      for (const flags of [[], ['--set', `db.password=${PASSWORD}`]]) {
        const result = await find(user, chart, '--debug', ...flags);
        expect(result.report.supply.map(({ key }) => key)).to.eql(['db.password']);
        expectUnseen(result);
      }
    });
  });
});

describe("onto someone else's chart", () => {
  it(
    'names each downgrade, and its remedy adopts with no pod replaced',
    onBothHelms(async (helm) => {
      const container = { image: 'app:2.4', args: ['--serve', '--fast'], resources: { limits: { memory: '2Gi' } } };
      const { user, app } = await runningApp(helm, [
        workload('Deployment', { replicas: 5, container }),
        service('web'),
      ]);
      const chart = withValues(user, [APP, service('web')], APP_VALUES);
      const refused = await exits(3, deploy(user, chart));
      expect(findingsOf(refused)).to.eql(['web downgrade refuse']);
      for (const words of [
        'replicas from 5 to 1',
        'from app:2.4 to app:1.0',
        'limits.memory from 2Gi to 128Mi',
        '--fast',
      ])
        expect(refused.stderr).to.include(words);

      await pasteValues(user, refused.stderr);
      await ok(user.adopt(['diff', 'web', chart, '-f', 'live-values.yaml']));
      await ok(deploy(user, chart, '--strict', '-f', 'live-values.yaml'));
      expect(uidsOf(await app.serves('app:2.4'))).to.eql(uidsOf(app.before.pods));
    }),
  );

  it('mends a twin and another selector with values', async () => {
    const { user, app } = await runningApp(3, [
      workload('DaemonSet', { container: DEFAULT_CONTAINER }),
      service('web'),
    ]);
    const defaults = { ...APP_VALUES, kind: 'DaemonSet', nameOverride: '' };
    const otherSelector = await exits(3, deploy(user, withValues(user, APP, defaults)));
    expect(otherSelector.stderr).to.match(/kubectl adopt values [\s\S]*--recreate/);

    const chart = withValues(user, [APP, service('web')], { ...defaults, fullnameOverride: '' });
    const twin = await exits(3, deploy(user, chart, '--fail-on', 'twin'));
    await pasteValues(user, twin.stderr);
    await ok(deploy(user, chart, '--strict', '-f', 'live-values.yaml'));
    expect((await app.list('DaemonSet')).map(({ metadata }) => metadata.name)).to.eql(['web']);
    expect(uidsOf(await app.serves('app:1.0'))).to.eql(uidsOf(app.before.pods));
  });

  it("offers a value before it gives up on a StorageClass's provisioner", async () => {
    const user = await scenario();
    const storageClass = (provisioner) => ({
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name: user.namespace },
      provisioner,
    });
    await user.apply(storageClass('old.test/path'));
    const uids = await user.uids(storageClass(''));
    const chart = withValues(user, storageClass('{{ .Values.provisioner }}'), { provisioner: 'new.test/path' });
    await pasteValues(user, (await exits(3, deploy(user, chart))).stderr);
    await ok(deploy(user, chart, '-f', 'live-values.yaml'));
    expect(await user.uids(storageClass(''))).to.eql(uids);
  });

  it("names what the old install leaves behind, and not the neighbour's objects", async () => {
    const user = await scenario();
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'runner' } };
    const pod = { serviceAccountName: 'runner' };
    const kept = [account, deployment('web', { pod })];
    await user.apply([
      ...kept,
      rbacObject('Role', 'reader', { rules: [] }),
      roleBinding('reads', 'reader', [{ kind: 'ServiceAccount', name: 'runner', namespace: user.namespace }]),
      deployment('sweeper', { pod }),
      service('metrics', { selector: { app: 'web' } }),
      deployment('neighbour'),
      service('neighbour'),
    ]);
    const { objects } = await ok(deploy(user, user.chart(kept), '--dry-run'));
    const said = Object.values(objects).flatMap(({ findings }) =>
      findings.filter(({ code }) => code === 'left-behind'),
    );
    const text = said.map(({ message }) => message.replaceAll(`/${user.namespace}/`, '/')).join('\n');
    for (const name of ['Role/reader', 'RoleBinding/reads', 'Deployment/sweeper', 'Service/metrics', 'adopt values'])
      expect(text).to.include(name);
    expect(text).not.to.include('neighbour');
  });
});
