import { readFileSync } from 'node:fs';
import https from 'node:https';
import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { pasted } from '../../support/findings.js';
import { configMap, deployment, secret } from '../../support/objects.js';
import { faultProxy, serve } from '../../support/proxy.js';
import { afterTest, KEEP, RECORD, scenario } from '../../support/scenario.js';

const MERGE = 'application/merge-patch+json';
const pathOf = (user, name) => `/api/v1/namespaces/${user.namespace}/configmaps/${name}`;

describe('believing the server', () => {
  for (const [event, alarm] of [
    ['deleted', 'was deleted'],
    ['recreated', 'was recreated'],
    ['taken', 'does not belong to the release'],
  ]) {
    it(`fails when an adopted object is ${event} while Helm runs`, async () => {
      const user = await scenario();
      await user.apply(configMap('a'));
      let [stamped, done] = [false, false];
      const { env } = await faultProxy(user, async ({ phase, url }) => {
        stamped ||= phase === 'patch';
        if (!stamped || done || phase !== 'read' || !url.endsWith('/a')) return;
        done = true;
        const { labels, annotations } = (await user.get('configmap/a')).metadata;
        if (event === 'taken')
          await user.cluster.request('PATCH', pathOf(user, 'a'), { metadata: { labels: null } }, MERGE);
        else await user.cluster.request('DELETE', pathOf(user, 'a'));
        if (event === 'recreated') await user.apply(configMap('a', { labels, annotations }));
      });
      const { stderr } = await exits(1, user.adopt(['install', 'web', user.chart(configMap('a'))], { env }));
      expect(stderr).to.include('Helm succeeded, but').and.include(`/a ${alarm}`);
    });
  }

  it('gives up on an object that keeps changing', async () => {
    const user = await scenario();
    await user.apply(configMap('a', {}, { key: 'value', edit: '0' }));
    let edits = 0;
    const { env } = await faultProxy(user, async ({ phase }) => {
      if (phase === 'patch')
        await user.cluster.request('PATCH', pathOf(user, 'a'), { data: { edit: `${++edits}` } }, MERGE);
    });
    const { stderr, objects } = await exits(1, user.report(['web', '-f', user.manifest(configMap('a'))], { env }));
    expect([stderr.includes('keeps changing'), objects.a.state, edits]).to.eql([true, 'adoptable', 8]);
    expect((await user.get('configmap/a')).metadata).not.to.have.property('labels');
  });

  it('names a damaged stored release, and writes nothing', async () => {
    const user = await scenario();
    await user.apply(configMap('a'));
    await ok(user.adopt(['install', 'web', user.chart(configMap('a'))]));
    const record = `/api/v1/namespaces/${user.namespace}/secrets/sh.helm.release.v1.web.v1`;
    await user.cluster.request('PATCH', record, { data: { release: btoa(btoa('not a release')) } }, MERGE);
    const audit = user.audit();
    for (const command of ['verify', 'undo', 'diff']) {
      const { stderr } = await exits(1, user.adopt([command, 'web', '-f', user.manifest(configMap('a'))]));
      expect(stderr, command).to.include('sh.helm.release.v1.web.v1').and.include('is damaged');
    }
    expect(audit.writes()).to.eql([]);
  });

  it('fails when a webhook strips part of the stamp, or edits the pod template', async () => {
    const user = await scenario();
    const remove = (section, key) => [{ op: 'remove', path: `/metadata/${section}/${key.replace('/', '~1')}` }];
    const patches = {
      keep: remove('annotations', KEEP),
      record: remove('annotations', RECORD),
      label: remove('labels', 'app.kubernetes.io/managed-by'),
      web: [{ op: 'add', path: '/spec/template/metadata/labels/injected', value: 'yes' }],
    };
    const tls = { cert: readFileSync(user.cluster.caFile), key: readFileSync(user.cluster.path('apiserver.key')) };
    let calls = 0;
    const port = await serve(
      https.createServer(tls, async (request, response) => {
        const review = JSON.parse(Buffer.concat(await request.toArray()));
        const { uid, name, object } = review.request;
        calls++;
        const patch = object.metadata.annotations?.[RECORD] && {
          patchType: 'JSONPatch',
          patch: btoa(JSON.stringify(patches[name])),
        };
        response.end(JSON.stringify({ ...review, request: undefined, response: { uid, allowed: true, ...patch } }));
      }),
    );
    const objects = [configMap('keep'), configMap('record'), configMap('label'), deployment('web')];
    const webhook = {
      name: 'strip.example.test',
      clientConfig: { url: `https://127.0.0.1:${port}`, caBundle: tls.cert.toString('base64') },
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': user.namespace } },
      rules: [
        {
          apiGroups: ['', 'apps'],
          apiVersions: ['v1'],
          operations: ['UPDATE'],
          resources: ['configmaps', 'deployments'],
        },
      ],
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    };
    const configuration = {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'MutatingWebhookConfiguration',
      metadata: { name: user.namespace },
      webhooks: [webhook],
    };
    await user.apply([...objects, configuration]);
    afterTest(() => user.kubectl(['delete', '-f', user.manifest(configuration)]));
    await until(
      'the webhook',
      async () => (await user.cluster.request('PATCH', `${pathOf(user, 'keep')}?dryRun=All`, {}, MERGE)) && calls,
    );
    for (const [index, field] of [KEEP, RECORD, 'managed-by'].entries()) {
      const { stderr } = await exits(1, user.adopt(['web', '-f', user.manifest(objects[index])]));
      expect(stderr).to.include('did not store').and.include(field);
    }
    const adopt = ['web', '-f', user.manifest(objects[3])];
    const refused = await exits(3, user.adopt(adopt));
    expect(refused.stderr).to.include('our stamp would replace its pods');
    expect((await user.live(objects[3]))[0].metadata.generation).to.equal(1);
    await ok(user.adopt([...adopt, ...pasted(refused, '--allow')]));
  });
});

describe('the wrong target', () => {
  it('is an error for an empty connection flag of upgrade, and for a usual verb', async () => {
    const user = await scenario();
    await user.apply(configMap('a'));
    const chart = user.chart(configMap('a'));
    await ok(user.run('cp', ['-r', chart, 'web']));
    const audit = user.audit();
    for (const flag of ['--kube-context=', '--kubeconfig=', '--kube-apiserver=', '--context='])
      expect((await exits(2, user.adopt(['upgrade', '--install', 'web', chart, flag]))).stderr).to.include('is empty');
    expect((await exits(2, user.adopt(['status', 'web']))).stderr)
      .to.include('scan --release web')
      .and.include('apply status web');
    expect(audit.everyWrite()).to.eql([]);
    await ok(user.adopt(['apply', 'status', 'web']));
    expect((await user.get('configmap/a')).metadata.annotations).to.include({ 'meta.helm.sh/release-name': 'status' });
  });

  it("follows --context to its namespace under Helm, unless Helm's -n was given", async () => {
    const user = await scenario();
    const other = await user.addNamespace(`${user.namespace}-prod`);
    const env = { KUBECONFIG: `${user.env.KUBECONFIG}:${user.kubeconfig({ name: 'prod', namespace: other })}` };
    user.write('helm/data/plugins/adopt/plugin.yaml', 'name: adopt\nversion: 1.0.0\ncommand: kubectl-adopt\n');
    const args = ['adopt', 'web', user.chart(configMap('a')), '--context', 'prod', '--dry-run', '-o', 'json'];
    const namespaceOf = async (...more) =>
      JSON.parse((await ok(user.helm([...args, ...more], { env }))).stdout).release.namespace;
    expect([await namespaceOf(), await namespaceOf('-n', user.namespace)]).to.eql([other, user.namespace]);
  });

  it("warns of what Kubernetes makes, and never stamps Helm's records", async () => {
    const user = await scenario();
    await ok(user.helm(['install', 'other', user.chart([])]));
    await user.apply(configMap('kube-root-ca.crt'));
    const input = (await ok(user.kubectl(['get', 'cm,secret', '-o', 'yaml']))).stdout;
    const { objects } = await ok(user.report(['web'], { input }));
    expect(objects['kube-root-ca.crt'].warnings.join()).to.include('Kubernetes makes');
    expect((await user.get('secret/sh.helm.release.v1.other.v1')).metadata).not.to.have.property('annotations');
  });
});

describe('telling what went wrong', () => {
  it("shows requests, Helm's command line and a stack under --debug, and no secret", async () => {
    const user = await scenario();
    await user.apply(secret('s'));
    const chart = user.chart(secret('s', {}, { password: '{{ .Values.password }}' }));
    const flags = [
      '--debug',
      '--set',
      'password=hunter2-live',
      '--token',
      user.cluster.token,
      '-s',
      user.cluster.server,
    ];
    const { output, stderr } = await ok(user.adopt(['upgrade', '--install', 'web', chart, ...flags]));
    expect(stderr)
      .to.match(/^debug: PATCH \S+\/secrets\/s\S*: 200/m)
      .and.match(/^debug: helm upgrade .*--set=\(hidden\)/m);
    expect(output)
      .not.to.match(/hunter2|aHVudGVy/)
      .and.not.include(user.cluster.token);
    expect((await exits(2, user.adopt(['web', '-f', 'gone.yaml', '--debug']))).stderr).to.match(
      /\n {4}at .*manifestSource/,
    );
  });

  it('prints the JSON of a dry run that fails early, and says why the server named nobody', async () => {
    const user = await scenario();
    const { report } = await exits(2, user.report(['web', '-f', 'gone.yaml', '--dry-run']));
    expect(report).to.include({ dryRun: true }).and.have.property('error').that.includes('gone.yaml');
    await user.apply(configMap('a', { labels: { 'kapp.k14s.io/app': '1' } }));
    const { env } = await faultProxy(user, ({ phase, status }) => phase === 'identity' && status(500));
    const { stderr } = await exits(
      1,
      user.adopt(['web', '-f', user.manifest(configMap('a')), '--from', 'kapp'], { env }),
    );
    expect(stderr).to.include('HTTP 500').and.not.include('names no identity');
  });
});
