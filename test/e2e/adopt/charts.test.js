import { createHash } from 'node:crypto';
import { cpSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { expect } from 'chai';
import { generateKey } from 'openpgp';
import { exits, ok } from '../../support/exec.js';
import { configMap, crd, installCrd, widget } from '../../support/objects.js';
import { serve } from '../../support/proxy.js';
import { HELMS, lastLine, scenario, toYaml } from '../../support/scenario.js';

const named = (expression) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ ${expression} }}\n`;
const names = ({ report }) => report.objects.map(({ name }) => name);

/** Serves one packaged chart both as a repository and as an OCI registry. */
async function chartServer(user, chart, { signing = [], onRequest, url = 'app-1.0.0.tgz' } = {}) {
  await ok(user.helm(['package', chart, '-d', 'packages', ...signing]));
  const archive = readFileSync(user.path('packages', 'app-1.0.0.tgz'));
  const config = Buffer.from(JSON.stringify({ apiVersion: 'v2', name: 'app', version: '1.0.0' }));
  const describe = (mediaType, bytes) => ({
    mediaType,
    size: bytes.length,
    digest: `sha256:${createHash('sha256').update(bytes).digest('hex')}`,
  });
  const layers = [
    describe('application/vnd.cncf.helm.config.v1+json', config),
    describe('application/vnd.cncf.helm.chart.content.v1.tar+gzip', archive),
  ];
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  const manifest = Buffer.from(JSON.stringify({ schemaVersion: 2, mediaType, config: layers[0], layers: [layers[1]] }));
  const index = Buffer.from(
    toYaml({
      apiVersion: 'v1',
      entries: { app: [{ apiVersion: 'v2', name: 'app', version: '1.0.0', urls: [url] }] },
    }),
  );
  const files = {
    'index.yaml': index,
    'app-1.0.0.tgz': archive,
    ...(signing.length > 0 && { 'app-1.0.0.tgz.prov': readFileSync(user.path('packages', 'app-1.0.0.tgz.prov')) }),
    [layers[0].digest]: config,
    [layers[1].digest]: archive,
    list: Buffer.from('{"tags":["1.0.0"]}'),
  };
  const server = createServer(({ url, headers }, response) => {
    onRequest?.(url, files, headers);
    const body = url.includes('/manifests/') ? manifest : (files[url.split('/').at(-1)] ?? Buffer.from('{}'));
    const type = body === manifest ? mediaType : 'application/octet-stream';
    response
      .writeHead(200, {
        'content-type': type,
        'content-length': body.length,
        'docker-content-digest': describe(type, body).digest,
      })
      .end(body);
  });
  return `127.0.0.1:${await serve(server)}`;
}

for (const helm of HELMS) {
  describe(`rendering a chart, Helm ${helm}`, () => {
    it("uses the cluster's API versions, lookup, and the release's history", async () => {
      const user = await scenario({ helm });
      await installCrd(user);
      await user.apply([configMap('pointer', {}, { name: 'looked-up' }), configMap('looked-up')]);
      await ok(user.helm(['install', 'web', user.chart(configMap('first')), '--set', 'earlier=reused']));
      const chart = user.chart([
        named('.Capabilities.APIVersions.Has "shared.test/v1/Widget" | ternary "has-api" "no-api"'),
        named('(lookup "v1" "ConfigMap" .Release.Namespace "pointer").data.name'),
        named('.Release.IsUpgrade | ternary "upgrade" "install"'),
        named('.Values.earlier'),
      ]);
      const result = await ok(user.report(['web', chart, '--reuse-values']));
      expect(names(result)).to.eql(['has-api', 'looked-up', 'upgrade', 'reused']);
      expect((await user.get('configmap/looked-up')).metadata.labels).to.include({
        'app.kubernetes.io/managed-by': 'Helm',
      });
    });

    it('takes values as Helm does, and never through a shell', async () => {
      const user = await scenario({ helm });
      const chart = user.chart([...'abcdef'].map((key) => named(`.Values.${key} | trim | quote`)));
      user.write('my values.yaml', 'a: overridden\nb: file');
      user.write('text', 'set-file');
      const flags = [
        '-f',
        'my values.yaml',
        '-f',
        '-',
        '--set',
        'c=$(id);x',
        '--set-string=d=1',
        '--set-file',
        'e=text',
        '--set-json',
        'f="json"',
      ];
      const result = await ok(user.report(['web', chart, ...flags], { input: 'a: stdin' }));
      expect(names(result)).to.eql(['stdin', 'file', '$(id);x', '1', 'set-file', 'json']);
    });

    it("still finds the user's downloader plugins", async () => {
      const user = await scenario({ helm });
      const downloaders = [{ command: 'get.sh', protocols: ['vault'] }];
      user.write('helm/data/plugins/vault/plugin.yaml', toYaml({ name: 'vault', version: '1.0.0', downloaders }));
      user.write('helm/data/plugins/vault/get.sh', '#!/bin/sh\necho "a: downloaded"\n', 0o755);
      expect(names(await ok(user.report(['web', user.chart(named('.Values.a')), '-f', 'vault://values'])))).to.eql([
        'downloaded',
      ]);
    });

    it('fetches from an archive, a repository and an OCI registry', async () => {
      const user = await scenario({ helm });
      await user.apply(configMap('a'));
      const host = await chartServer(user, user.chart(configMap('a')));
      const sources = [
        ['packages/app-1.0.0.tgz'],
        ['app', '--repo', `http://${host}`, '--version', '1.0.0'],
        [`oci://${host}/charts/app`, '--version=1.0.0', '--plain-http'],
      ];
      for (const source of sources)
        expect(lastLine(await ok(user.adopt(['web', ...source, '--dry-run'])))).to.match(/^adoptable=1 /);
      expect(
        (await exits(2, user.adopt(['web', 'app', '--repo', `http://${host}`, '--version', '9.9.9']))).stderr,
      ).to.include('9.9.9');
    });

    it("sends a repository's password to the hosts to which Helm's install sends it", async () => {
      const user = await scenario({ helm });
      const chart = user.chart(configMap('a'));
      const sent = [];
      const noting = (server) => (url, _, headers) => headers.authorization && sent.push(`${server} ${url}`);
      const other = await chartServer(user, chart, { onRequest: noting('other') });
      const url = `http://${other}/app-1.0.0.tgz`;
      const pointing = await chartServer(user, chart, { onRequest: noting('repo'), url });
      const holding = await chartServer(user, chart, { onRequest: noting('repo') });
      for (const [host, flags, expected] of [
        [pointing, [], ['repo /index.yaml']],
        [pointing, ['--pass-credentials'], ['repo /index.yaml', 'other /app-1.0.0.tgz']],
        [holding, [], ['repo /index.yaml', 'repo /app-1.0.0.tgz']],
      ]) {
        const args = ['install', 'web', 'app', `--repo=http://${host}`, '--username=u', '--password=p', '--dry-run'];
        await ok(user.helm([...args, ...flags]));
        await ok(user.adopt([...args, ...flags]));
        expect(sent.splice(0)).to.eql([...expected, ...expected]);
      }
    });

    it("takes the chart that Helm's install takes, also for values @slow", async () => {
      const user = await scenario({ helm });
      await user.apply([configMap('remote'), configMap('local')]);
      const sent = [];
      const onRequest = (url, _, headers) => url.endsWith('.tgz') && sent.push(headers.authorization);
      const host = await chartServer(user, user.chart(configMap('remote')), { onRequest });
      cpSync(user.chart(configMap('local')), user.path('app'), { recursive: true });
      await ok(user.helm(['repo', 'add', 'added', `http://${host}`, '--username=u', '--password=p']));
      for (const source of [['app', `--repo=http://${host}`], ['added/app'], [`http://${host}/app-1.0.0.tgz`]]) {
        const env = { HELM_CONTENT_CACHE: user.path(`content-${source[0].length}`) };
        const [, name] = /name: (\w+)/.exec((await ok(user.helm(['template', 'web', ...source], { env }))).stdout);
        const byHelm = sent.splice(0);
        for (const command of ['apply', 'values']) {
          const dryRun = command === 'apply' ? ['--dry-run'] : [];
          expect(names(await ok(user.report([command, 'web', ...source, ...dryRun])))).to.eql([name]);
          expect(sent.splice(0)).to.eql(byHelm);
        }
      }
      const unsigned = await exits(2, user.adopt(['values', 'web', 'packages/app-1.0.0.tgz', '--verify']));
      expect(unsigned.stderr).to.include('provenance');
    });

    it('fetches a remote chart once, and deploys it only if its signature holds', async () => {
      const user = await scenario({ helm });
      await user.apply(configMap('a'));
      const key = await generateKey({ type: 'rsa', rsaBits: 2048, userIDs: [{ name: 'test' }], format: 'binary' });
      const signing = ['--sign', '--key=test', `--keyring=${user.write('secring', key.privateKey)}`];
      let [fetches, tampers] = [0, true];
      const onRequest = (url, files) => {
        if (!url.endsWith('.tgz')) return;
        fetches++;
        files.signed ??= files['app-1.0.0.tgz'];
        files['app-1.0.0.tgz'] = tampers ? Buffer.concat([files.signed, Buffer.alloc(1)]) : files.signed;
      };
      const host = await chartServer(user, user.chart(configMap('a', {}, { key: 'chart' })), { signing, onRequest });
      const source = [
        'web',
        'app',
        '--repo',
        `http://${host}`,
        '--verify',
        '--keyring',
        user.write('pubring', key.publicKey),
      ];
      const audit = user.audit();
      expect((await exits(2, user.adopt(['install', ...source]))).stderr).to.include('sha256 sum does not match');
      expect(audit.everyWrite()).to.eql([]);

      tampers = false;
      for (const [code, ...verb] of [
        [4, 'diff'],
        [0, 'upgrade', '--install'],
        [0, 'upgrade'],
      ]) {
        fetches = 0;
        await exits(code, user.adopt([...verb, ...source]));
        expect(fetches, verb.join(' ')).to.equal(1);
      }
      expect((await user.get('configmap/a')).data).to.eql({ key: 'chart' });
    });

    it('counts resources as absent when their CRD is in crds/ or among the templates', async () => {
      const user = await scenario({ helm });
      const [a, b, c] = ['a', 'b', 'c'].map((prefix) => `${prefix}.${user.namespace}.test`);
      const files = { 'crds/a.yaml': toYaml(crd(a)), 'crds/b.yaml': toYaml(crd(b)) };
      const chart = user.chart([widget('a', {}, a), widget('b', {}, b), crd(c), widget('c', {}, c)], files);
      const audit = user.audit();
      expect(lastLine(await ok(user.adopt(['web', chart])))).to.include('absent=4');
      expect(audit.everyWrite()).to.eql([]);
    });

    it("passes on Helm's reason for a chart that does not render", async () => {
      const user = await scenario({ helm });
      const { stderr } = await exits(
        2,
        user.adopt(['web', user.chart(named('required "name is needed" .Values.name'))]),
      );
      expect(stderr)
        .to.include('name is needed')
        .and.not.match(/\n\s+at /);
    });
  });
}
