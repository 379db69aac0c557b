import { expect } from 'chai';
import { parse } from 'yaml';
import { exits, ok } from '../../support/exec.js';
import { deploy } from '../../support/findings.js';
import { configMap, deployment, mounting, object, rbacObject, secret } from '../../support/objects.js';
import { scenario, toYaml } from '../../support/scenario.js';
import { claimTemplate } from '../../support/serving.js';

/** A workload whose `pod` and `container` are lines of a template, in YAML's flow style. */
const template = ({
  container = '',
  pod = '',
  spec = '',
  kind = 'Deployment',
  labels = '{app: web}',
  name = 'web',
}) => `apiVersion: apps/v1
kind: ${kind}
metadata: {name: ${name}}
spec: { ${spec} selector: {matchLabels: ${labels}}, template: {metadata: {labels: ${labels}},
  spec: { ${pod} containers: [{name: app, image: "app:1", ${container}}]}}}
`;
const web = (container, pod) => deployment('web', { container, pod });
const PROTECTED = template({
  container:
    'securityContext: {{ toJson .Values.security }}, {{ with .Values.probe }}livenessProbe: {{ toJson . }}{{ end }}',
});
const PROTECTIONS = { security: { runAsNonRoot: true }, probe: { httpGet: { port: 80 } } };
const CRON =
  'apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: web-app}\nspec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: "app:1"}]}}}}}\n';
const FULL_NAME = '{{ .Values.fullnameOverride | default "web-app" }}';
const ARGS = 'args: [--serve {{ range .Values.extra }}, {{ . }}{{ end }}]';

/** What is live, the chart's templates, its defaults, and the values that must be found. */
const CASES = {
  'writes null for a default that the live object lacks': [
    web({}, { nodeSelector: { disk: 'ssd' } }),
    template({ pod: 'nodeSelector: {{ toJson .Values.nodeSelector }},' }),
    { nodeSelector: { os: 'linux' } },
    { nodeSelector: { os: null, disk: 'ssd' } },
  ],
  "leaves the chart's probe and security settings on": [web({}), PROTECTED, PROTECTIONS, {}],
  'turns off what a pod that runs as root cannot have': [
    web({ securityContext: { runAsUser: 0 } }),
    PROTECTED,
    PROTECTIONS,
    { security: { runAsNonRoot: null, runAsUser: 0 } },
  ],
  "gives a probe its live handler in the place of the chart's": [
    web({ livenessProbe: { exec: { command: ['check'] } } }),
    PROTECTED,
    PROTECTIONS,
    { probe: { httpGet: null, exec: { command: ['check'] } } },
  ],
  "moves the chart's probe with the port": [
    web({ args: ['--port=8080'] }),
    template({
      container: 'args: [--port={{ .Values.port }}], livenessProbe: {httpGet: {port: {{ .Values.probePort }}}}',
    }),
    { port: 80, probePort: 80 },
    { port: 8080, probePort: 8080 },
  ],
  "gives the chart's probe the live one's TLS": [
    web({ readinessProbe: { httpGet: { port: 80, scheme: 'HTTPS' } } }),
    template({
      container: 'readinessProbe: {httpGet: {port: 80, scheme: HTTPS}}, livenessProbe: {{ toJson .Values.probe }}',
    }),
    { probe: { httpGet: { port: 80 } } },
    { probe: { httpGet: { scheme: 'HTTPS' } } },
  ],
  "keeps the pod's user from being overridden": [
    web({}, { securityContext: { runAsUser: 999 } }),
    template({
      pod: 'securityContext: {{ toJson .Values.pod }},',
      container: 'securityContext: {{ toJson .Values.security }}',
    }),
    { pod: {}, security: { runAsUser: 1001, runAsNonRoot: true } },
    { pod: { runAsUser: 999 }, security: { runAsUser: null } },
  ],
  "keeps the pod's token": [
    web({}),
    template({ pod: 'automountServiceAccountToken: {{ .Values.automount }},' }),
    { automount: false },
    { automount: true },
  ],
  'leaves no variable blank': [
    web({}),
    template({ container: 'env: [{name: TZ, value: {{ quote .Values.tz }}}]' }),
    { tz: 'UTC' },
    {},
  ],
  'keeps no value that makes an object invalid': [
    web({ resources: { limits: { memory: '64Mi' } }, args: ['--serve', '--fast'] }),
    template({ container: `resources: {requests: {memory: 1Gi}, limits: {memory: {{ .Values.limit }}}}, ${ARGS}` }),
    { limit: '2Gi', extra: [] },
    { extra: ['--fast'] },
  ],
  'finds a kind that the templates compare, and then its name': [
    [web({}), configMap('web-policy')],
    [
      `{{ if eq .Values.kind "CronJob" }}\n${CRON}{{ else if eq .Values.kind "Deployment" }}\n${template({ name: FULL_NAME })}{{ end }}`,
      configMap(FULL_NAME),
    ],
    { kind: 'CronJob', fullnameOverride: '' },
    { kind: 'Deployment', fullnameOverride: 'web' },
  ],
  'finds a mode that only a comparison names': [
    web({ args: ['--cluster-wide'] }),
    template({ container: 'args: [{{ if eq .Values.scope "cluster" }}--cluster-wide{{ end }}]' }),
    { scope: 'namespace' },
    { scope: 'cluster' },
  ],
  'finds flags that are live in command': [
    web({ command: ['app', '--serve', '--fast'] }),
    template({ container: ARGS }),
    { extra: [] },
    { extra: ['--fast'] },
  ],
  'finds flags that the chart has in command': [
    web({ args: ['--serve', '--fast'] }),
    template({ container: ARGS.replace('args: [', 'command: [app, ') }),
    { extra: [] },
    { extra: ['--fast'] },
  ],
  'finds a value that stands apart from its flag': [
    web({ args: ['--every', '30m'] }),
    template({ container: 'command: {{ toJson .Values.command }}, args: [--every={{ .Values.every }}]' }),
    { command: ['app'], every: '5m' },
    { command: [], every: '30m' },
  ],
  'takes the switch before a free map': [
    web({ args: ['--serve', '--tracing=true', '--zone=eu'] }),
    template({
      container:
        'args: [--serve, {{ if .Values.tracing }}--tracing=true,{{ end }} {{ range $k, $v := .Values.extra }}--{{ $k }}={{ $v }},{{ end }}]',
    }),
    { tracing: false, extra: {} },
    { tracing: true, extra: { zone: 'eu' } },
  ],
  'finds the value that replaces a whole selector': [
    web({}),
    template({ labels: '{{ .Values.selectorOverride | default (dict "app" "web" "release" "x") | toJson }}' }),
    { selectorOverride: {} },
    { selectorOverride: { app: 'web' } },
  ],
  'escapes braces for tpl': [
    configMap('web', {}, { rule: 'pod {{ $labels.pod }} is down' }),
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {rule: {{ tpl .Values.rule . | quote }}}',
    { rule: '' },
    { rule: 'pod {{`{{`}} $labels.pod }} is down' },
  ],
  'writes a line separator so that Helm reads it': [
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {text: "a\\u2028 b"}\n',
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {text: {{ toJson .Values.text }}}',
    { text: '' },
    { text: 'a\u2028 b' },
  ],
  'reads JSON in another layout': [
    configMap('web', {}, { config: '{\n"paths":["/data"]\n}' }),
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {config: {{ dict "paths" .Values.paths | toPrettyJson | quote }}}',
    { paths: ['/opt'] },
    { paths: ['/data'] },
  ],
  "carries a database's claim, Secret, key and path into another chart": [
    [
      secret('db-auth', {}, { 'root-pw': 'hunter2-live' }),
      {
        ...deployment('web', {
          container: { ...mounting('').container, envFrom: [{ secretRef: { name: 'db-auth' } }] },
          volumeClaimTemplates: [claimTemplate('data')],
        }),
        kind: 'StatefulSet',
      },
    ],
    [
      `{{ if not .Values.auth.existingSecret }}\n${toYaml(secret('web', {}, { password: '{{ randAlphaNum 9 }}' }))}{{ end }}`,
      template({
        kind: 'StatefulSet',
        spec: '{{ if not .Values.disk.existingClaim }}volumeClaimTemplates: [{metadata: {name: store}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],{{ end }}',
        pod: '{{ with .Values.disk.existingClaim }}volumes: [{name: store, persistentVolumeClaim: {claimName: {{ . }}}}],{{ end }}',
        container:
          'volumeMounts: [{name: store, mountPath: {{ .Values.disk.mountPath }}}], env: [{name: ROOT_PASSWORD, valueFrom: {secretKeyRef: {name: {{ .Values.auth.existingSecret | default "web" }}, key: {{ .Values.auth.passwordKey }}}}}]',
      }),
    ],
    { auth: { existingSecret: '', passwordKey: 'password' }, disk: { existingClaim: '', mountPath: '/var/lib/db' } },
    {
      auth: { existingSecret: 'db-auth', passwordKey: 'root-pw' },
      disk: { existingClaim: 'data-web-0', mountPath: '/data' },
    },
  ],
};

async function search(live, templates, defaults) {
  const user = await scenario();
  await user.apply(live);
  const chart = user.chart(templates, { 'values.yaml': toYaml(defaults) });
  return {
    user,
    chart,
    ...(await ok(user.adopt(['values', 'web', chart, '--to', 'found.yaml', '--report', 'found.json']))),
  };
}

describe('values, on the way to an official chart', () => {
  for (const [name, [live, templates, defaults, expected]] of Object.entries(CASES))
    it(name, async () => {
      const { user, chart } = await search(live, templates, defaults);
      expect(parse((await ok(user.run('cat', ['found.yaml']))).stdout)).to.eql(expected);
      await ok(user.helm(['template', 'web', chart, '-f', 'found.yaml']));
    });

  it('says behaviour first and labels in one line, and ends with a command that gives a fresh install', async () => {
    const rules = (...resources) => resources.map((one) => ({ apiGroups: [''], resources: [one], verbs: ['get'] }));
    const rights = (name, ...resources) => [
      rbacObject('Role', 'web', { rules: rules(...resources) }),
      rbacObject('RoleBinding', name, {
        roleRef: { kind: 'Role', name: 'web' },
        subjects: [{ kind: 'ServiceAccount', name: 'default' }],
      }),
    ];
    const live = [
      web({ args: ['--old'], env: [{ name: 'OLD', value: 'x' }] }),
      ...rights('web-rolebinding', 'pods', 'nodes', 'secrets'),
    ];
    const labelled = (one) => ({ ...one, metadata: { ...one.metadata, labels: { team: 'a' } } });
    const { user, stdout, stderr } = await search(
      live,
      [web({ args: ['--new'] }), ...rights('web-role-binding', 'nodes', 'pods')].map(labelled),
      {},
    );
    const lines = (stdout + stderr).split('\n').map((line) => line.trim());
    expect(lines).to.include.members([
      '- loses arguments of "app": --old',
      '+ gains arguments of "app": --new',
      '- loses variables of "app": OLD',
      `- loses permissions: get secrets in ${user.namespace}`,
      'Labels are added to 2 objects: team.',
    ]);
    expect(
      user
        .readJson('found.json')
        .remainder.filter(({ path }) => path?.startsWith('rules'))
        .map(({ path }) => path),
    ).to.eql(['rules[secrets]']);

    const command = lines.findLast((line) => line.startsWith('kubectl adopt '));
    expect(command).to.match(/ --exact --prune$/);
    // No controller runs here, so the test reports the rollout.
    const status = { observedGeneration: 99, replicas: 1, updatedReplicas: 1, readyReplicas: 1 };
    await ok(
      user.kubectl(['patch', 'deploy/web', '--subresource=status', '--type=merge', '-p', JSON.stringify({ status })]),
    );
    await ok(user.run('sh', ['-c', command]));
    expect((await user.get('deploy/web')).spec.template.spec.containers[0]).not.to.have.property('env');
    expect(await user.get('rolebinding/web-rolebinding')).to.equal(undefined);
  });

  it('names first a workload that it could not match, and no refusal then advises it again', async () => {
    const account = object('v1', 'ServiceAccount', 'web');
    const { user, chart, stderr } = await search([account, web({})], [account, template({ name: 'web-app' })], {});
    expect(stderr.split('\n')[2]).to.include(`No values make the chart render Deployment/${user.namespace}/web`);
    expect((await exits(3, deploy(user, chart))).stderr).to.include('adopt values');
    expect((await exits(3, deploy(user, chart, '-f', 'found.yaml'))).stderr).not.to.include('adopt values');
  });
});
