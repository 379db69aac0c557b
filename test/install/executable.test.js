import { X509Certificate } from 'node:crypto';
import { readFileSync, symlinkSync } from 'node:fs';
import { pipeline } from 'node:stream';
import { connect, createServer } from 'node:tls';
import { expect } from 'chai';
import { connectsAsKubectl } from '../fixtures/kubeconfigs.js';
import { exits, ok, until } from '../support/exec.js';
import { deploysLargeRender } from '../support/large-render.js';
import { configMap } from '../support/objects.js';
import { faultProxy, serve, tunnelProxy } from '../support/proxy.js';
import { HELMS, KEEP, RECORD, scenario } from '../support/scenario.js';
import { adopts, releasedExecutable, withoutNode } from './support.js';

/** The executable holds another runtime than Node, so this covers the places where runtimes differ. */
describe('the compiled executable', () => {
  async function installed(helm) {
    const user = withoutNode(await scenario({ helm, installed: false }));
    symlinkSync(await releasedExecutable(), user.path('bin', 'kubectl-adopt'));
    return user;
  }
  const adoptsWith = (user, env, flags = []) =>
    adopts(user, (release, chart) => user.adopt([release, '-f', `${chart}/templates`, ...flags], { env }));
  const refused = async (user, env, reason) => {
    const { stderr } = await exits(1, user.adopt(['web', '-f', user.manifest(configMap('a'))], { env }));
    expect(stderr).to.match(reason);
  };

  it("checks the server's certificate against the cluster CA and tls-server-name", async () => {
    const user = await installed();
    const cluster = (fields) => ({ KUBECONFIG: user.kubeconfig({ cluster: fields }) });
    await adoptsWith(user, cluster({ 'tls-server-name': 'kubernetes.default' }));
    await refused(user, cluster({ 'tls-server-name': 'other.test' }), /certificate/i);
    await refused(user, cluster({ 'certificate-authority': undefined }), /certificate/i);
  });

  for (const helm of HELMS) {
    it(`writes a large render whole before it exits, Helm ${helm}`, async () =>
      deploysLargeRender(await installed(helm)));
  }

  it('presents a client certificate', async () => {
    const user = await installed();
    const { cluster } = user;
    const [cert, key] = [cluster.caFile, cluster.path('apiserver.key')];
    const tls = { cert: readFileSync(cert), key: readFileSync(key), requestCert: true, rejectUnauthorized: false };
    const presented = [];
    const front = createServer(tls, (socket) => {
      presented.push(socket.getPeerCertificate().fingerprint256);
      const upstream = connect({ host: '127.0.0.1', port: new URL(cluster.server).port, ca: tls.cert });
      pipeline(socket, upstream, socket, () => {});
    });
    const KUBECONFIG = user.kubeconfig({
      cluster: { server: `https://127.0.0.1:${await serve(front)}` },
      user: { token: cluster.token, 'client-certificate': cert, 'client-key': key },
    });
    await adoptsWith(user, { KUBECONFIG });
    expect([...new Set(presented)]).to.eql([new X509Certificate(tls.cert).fingerprint256]);
  });

  it('tunnels through proxy-url and HTTPS_PROXY, and still checks the certificate', async () => {
    const user = await installed();
    const { url, tunnels } = await tunnelProxy(user);
    await adoptsWith(user, { KUBECONFIG: user.kubeconfig({ cluster: { 'proxy-url': url } }) });
    expect(tunnels.splice(0)).to.include(new URL(user.cluster.server).host);

    const misnamed = user.kubeconfig({ cluster: { server: 'https://cluster.test:6443' } });
    await refused(user, { HTTPS_PROXY: url, KUBECONFIG: misnamed }, /cluster\.test\. is not in the cert's altnames/);
    expect(tunnels).to.include('cluster.test:6443');
  });

  it('takes an intermediate CA, a CA of the system and a SOCKS proxy', async () =>
    connectsAsKubectl(await installed()));

  it('leaves the proxy out for a loopback server, and for the relay', async () => {
    const user = await installed();
    const { url, tunnels } = await tunnelProxy(user);
    const env = { HTTPS_PROXY: url, HTTP_PROXY: url };
    await adopts(user, (release, chart) => user.adopt(['install', release, chart], { env }));
    expect(tunnels).to.eql([]);
  });

  it('runs an exec credential plugin', async () => {
    const user = await installed();
    const apiVersion = 'client.authentication.k8s.io/v1';
    const credential = { apiVersion, kind: 'ExecCredential', status: { token: user.cluster.token } };
    const command = user.write('login', `#!/bin/sh\necho '${JSON.stringify(credential)}'\n`, 0o755);
    const exec = { apiVersion, command, interactiveMode: 'Never' };
    await adoptsWith(user, { KUBECONFIG: user.kubeconfig({ user: { exec } }) });
  });

  it('sends each --as-group by itself', async () => {
    const user = await installed();
    const groups = ['--as-group', 'readers', '--as-group', 'system:masters', '--as-group', 'writers'];
    const release = await adoptsWith(user, {}, ['--as', 'zoe', ...groups]);
    expect((await user.get(`configmap/${release}`)).metadata.annotations[RECORD]).to.include('zoe');
  });

  for (const helm of HELMS) {
    it(`relays the render of Helm ${helm} in \`upgrade\``, async () => {
      const user = await installed(helm);
      const release = await adopts(user, (name, chart) => user.adopt(['upgrade', '--install', name, chart]));
      expect((await ok(user.helm(['get', 'manifest', release]))).stdout).to.include(KEEP);
    });

    it(`is the post-renderer of Helm ${helm}`, async () => {
      const user = await installed(helm);
      await adopts(user, (release, chart) => user.helmWithRenderer(['install', release, chart]));
    });
  }

  it('stops in order on SIGINT', async () => {
    const user = await installed();
    await user.apply(configMap('a'));
    const { env, requests } = await faultProxy(user, ({ phase, hang }) => phase === 'read' && hang());
    const running = user.adopt(['web', '-f', user.manifest(configMap('a')), '--report', 'report.json'], { env });
    await until('a read', () => requests.some(({ phase }) => phase === 'read'));
    running.child.kill('SIGINT');
    await exits(1, running);
    expect(user.readJson('report.json').error).to.include('interrupted by SIGINT');
    expect((await user.get('configmap/a')).metadata.labels).to.equal(undefined);
  });

  it('loads no .env or bunfig.toml from the working folder', async () => {
    const user = await installed();
    user.write('.env', 'HELM_BIN=/missing/helm\n');
    user.write('bunfig.toml', 'preload = ["./preload.js"]\n');
    user.write('preload.js', 'process.exit(9);\n');
    await adopts(user, (release, chart) => user.adopt([release, chart]));
  });
});
