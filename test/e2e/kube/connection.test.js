import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { connectsAsKubectl } from '../../fixtures/kubeconfigs.js';
import { freePorts } from '../../support/cluster.js';
import { exits, ok } from '../../support/exec.js';
import { configMap, configMaps, grant } from '../../support/objects.js';
import { faultProxy, tunnelProxy } from '../../support/proxy.js';
import { HELMS, lastLine, RECORD, scenario, toYaml } from '../../support/scenario.js';

const CAN_ADOPT = [
  { apiGroups: [''], resources: ['configmaps'], verbs: ['get', 'patch'] },
  { apiGroups: [''], resources: ['secrets'], verbs: ['list', 'create', 'update'] },
];

async function estate(options, objects = [configMap('a')]) {
  const user = await scenario(options);
  await user.apply(objects);
  const adopter = async () =>
    JSON.parse((await user.get(`configmap/${objects[0].metadata.name}`)).metadata.annotations[RECORD]).by;
  return { user, args: ['web', '-f', user.manifest(objects)], adopter };
}

async function deadEnd(user) {
  const [port] = await freePorts(1);
  return user.kubeconfig({ name: 'dead', cluster: { server: `https://127.0.0.1:${port}` } });
}

/** A credential plugin that logs each call, and prints the tokens one after another. */
function plugin(user, tokens, cluster) {
  const script = `const fs = require('node:fs');
    fs.appendFileSync('calls', process.env.KUBERNETES_EXEC_INFO + '\\n');
    const tokens = JSON.parse(process.env.TOKENS);
    const token = tokens[fs.readFileSync('calls', 'utf8').trim().split('\\n').length - 1] ?? tokens.at(-1);
    console.log(JSON.stringify({ apiVersion: 'client.authentication.k8s.io/v1', kind: 'ExecCredential', status: { token } }));`;
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1',
    command: 'node',
    args: [user.write('plugin.cjs', script)],
    env: [{ name: 'TOKENS', value: JSON.stringify(tokens) }],
    interactiveMode: 'Never',
    provideClusterInfo: true,
  };
  const calls = () =>
    readFileSync(user.path('calls'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return { env: { KUBECONFIG: user.kubeconfig({ user: { exec }, cluster }) }, calls };
}

describe('connecting', () => {
  it('is an error without configuration, or with an unknown or empty context', async () => {
    const { user, args } = await estate();
    const audit = user.audit();
    expect((await exits(2, user.adopt(args, { env: { KUBECONFIG: undefined } }))).stderr).to.include(
      'no cluster is configured',
    );
    expect((await exits(2, user.adopt([...args, '--context', 'typo']))).stderr).to.include(
      'context "typo" does not exist',
    );
    expect((await exits(2, user.adopt([...args, '--context=']))).stderr).to.include('--context is empty');
    expect((await exits(2, user.adopt([...args, '--kubeconfig', 'gone']))).stderr).to.include(
      'cannot read the kubeconfig',
    );
    expect(audit.requests()).to.eql([]);
  });

  it('merges KUBECONFIG as kubectl does: the first file wins, and a missing one is passed over', async () => {
    const { user, args, adopter } = await estate();
    const duplicate = user.kubeconfig({ user: { token: 'wrong' }, namespace: 'wrong' });
    await ok(
      user.adopt(args, {
        env: { KUBECONFIG: ['missing', user.env.KUBECONFIG, await deadEnd(user), duplicate].join(':') },
      }),
    );
    expect(await adopter()).to.equal('admin');
  });

  it('names the cluster that it assumes for a caller that is not Helm', async () => {
    const { user } = await estate();
    const args = ['post-render', '--release=web', '-n', user.namespace, '--dry-run'];
    const input = toYaml(configMap('a'));
    expect((await ok(user.adopt(args, { input }))).stderr).to.include(`${user.cluster.server} is assumed`);
    expect((await ok(user.adopt([...args, '--context=test'], { input }))).stderr).not.to.include('assumed');
  });

  it('picks up no .env from the working folder', async () => {
    const { user, args } = await estate();
    user.write('.env', `KUBECONFIG=${user.env.KUBECONFIG}\n`);
    expect((await exits(2, user.adopt(args, { env: { KUBECONFIG: undefined } }))).stderr).to.include(
      'no cluster is configured',
    );
  });

  for (const helm of HELMS) {
    it(`aims Helm ${helm} at the same cluster, whatever Helm's own variables say`, async () => {
      const { user, adopter } = await estate({ helm });
      const chart = user.chart(
        'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ (lookup "v1" "ConfigMap" .Release.Namespace "a").metadata.name }}\n',
      );
      const env = {
        KUBECONFIG: `${await deadEnd(user)}:${user.env.KUBECONFIG}`,
        HELM_KUBECONTEXT: 'dead',
        HELM_NAMESPACE: 'wrong',
      };
      expect((await ok(user.adopt(['web', chart, '--context', 'test', '--dry-run'], { env }))).stderr).to.include(
        'HELM_KUBECONTEXT',
      );
      const { server, token, caFile } = user.cluster;
      const flags = ['--server', server, '--token', token, '--certificate-authority', caFile, '-n', user.namespace];
      const { output } = await ok(user.adopt(['web', chart, ...flags], { env: { KUBECONFIG: undefined } }));
      expect(output).not.to.include(token);
      expect(await adopter()).to.equal('admin');
    });
  }

  it('impersonates a user and each group', async () => {
    const { user, args, adopter } = await estate();
    const { env, requests } = await faultProxy(user, () => false);
    await ok(
      user.adopt([...args, '--as', 'déployeur', '--as-group', 'first', '--as-group', 'system:masters'], { env }),
    );
    expect(await adopter()).to.equal('déployeur');
    for (const { headers } of requests) expect(headers['impersonate-group']).to.eql(['first', 'system:masters']);
  });

  it("reads tokenFile and as-groups, relative to the kubeconfig's folder", async () => {
    const { user, args, adopter } = await estate();
    user.write('config/token', `${user.cluster.token}\n`);
    const credentials = { tokenFile: 'token', as: 'robot', 'as-groups': ['system:masters'] };
    user.write('config/file', toYaml(user.cluster.kubeconfig({ namespace: user.namespace, user: credentials })));
    await ok(user.adopt([...args, '--kubeconfig', 'config/file']));
    expect(await adopter()).to.equal('robot');
  });

  it('presents a client certificate', async () => {
    const { user, args } = await estate();
    const proxy = await faultProxy(user, ({ headers, peer }) => {
      if (peer.subject) headers.authorization = `Bearer ${user.cluster.token}`;
    });
    const certificate = {
      'client-certificate': user.cluster.caFile,
      'client-key-data': readFileSync(user.cluster.path('apiserver.key'), 'base64'),
    };
    const KUBECONFIG = user.kubeconfig({ cluster: { server: proxy.server }, user: certificate });
    expect(lastLine(await ok(user.adopt(args, { env: { KUBECONFIG } })))).to.match(/^adopted=1/);
  });

  it('takes the token of an oidc auth-provider', async () => {
    const { user, args, adopter } = await estate();
    const account = await user.serviceAccount('oidc');
    await user.apply(grant('adopt', account.name, CAN_ADOPT));
    const KUBECONFIG = user.kubeconfig({
      user: { 'auth-provider': { name: 'oidc', config: { 'id-token': account.token } } },
    });
    await ok(user.adopt(args, { env: { KUBECONFIG } }));
    expect(await adopter()).to.equal(account.name);
  });

  it('runs a credential plugin once, and tells it about the cluster', async () => {
    const { user, args } = await estate({}, configMaps(20));
    const { env, calls } = plugin(user, [user.cluster.token]);
    expect(lastLine(await ok(user.adopt(args, { env })))).to.match(/^adopted=20/);
    expect(calls().map(({ spec }) => spec.cluster.server)).to.eql([user.cluster.server]);
  });

  it('renews an expired credential once, and reports one that stays bad without showing it', async () => {
    const { user, args } = await estate({}, configMaps(5));
    const { stderr } = await exits(1, user.adopt([...args, '--token', 'not-a-real-token']));
    expect(stderr).to.include('401').and.not.include('not-a-real-token');
    const { env, calls } = plugin(user, ['expired', user.cluster.token]);
    expect(lastLine(await ok(user.adopt(args, { env })))).to.match(/^adopted=5/);
    expect(calls()).to.have.length(2);
  });

  it('runs a credential plugin once for a chart too, Helm 3 and 4', async () => {
    for (const helm of HELMS) {
      const { user, adopter } = await estate({ helm });
      const { env, calls } = plugin(user, [user.cluster.token]);
      await ok(user.adopt(['web', user.chart(configMap('a'))], { env }));
      expect([await adopter(), calls().length]).to.eql(['admin', 1]);
    }
  });

  for (const phase of ['list', 'permissions', 'preflight', 'patch']) {
    it(`renews a credential that expires in the ${phase} phase`, async () => {
      const { user, args } = await estate({}, configMaps(10));
      let expired = false;
      const { server } = await faultProxy(user, (exchange) => {
        expired ||= exchange.phase === phase;
        if (expired && exchange.headers.authorization === 'Bearer first') return exchange.status(401);
        exchange.headers.authorization = `Bearer ${user.cluster.token}`;
      });
      const { env, calls } = plugin(user, ['first', 'second'], { server });
      expect(lastLine(await ok(user.adopt(args, { env })))).to.match(/^adopted=10/);
      expect(calls()).to.have.length(2);
    });
  }

  it("checks the server's certificate", async () => {
    const { user, args } = await estate();
    const KUBECONFIG = user.kubeconfig({ cluster: { 'certificate-authority': undefined } });
    expect((await exits(1, user.adopt(args, { env: { KUBECONFIG } }))).stderr).to.include('certificate');
    await exits(1, user.adopt([...args, '--tls-server-name', 'other.test']));
    expect(lastLine(await ok(user.adopt([...args, '--insecure-skip-tls-verify'], { env: { KUBECONFIG } })))).to.match(
      /^adopted=1/,
    );
  });

  it('takes an intermediate CA, a CA of the system and a SOCKS proxy as kubectl does', async () =>
    connectsAsKubectl(await scenario()));

  it('tunnels through proxy-url and HTTPS_PROXY, and reuses its connections', async () => {
    const { user, args } = await estate({}, configMaps(30));
    const { url, tunnels } = await tunnelProxy(user);
    const viaUrl = { KUBECONFIG: user.kubeconfig({ cluster: { 'proxy-url': url } }) };
    await ok(user.adopt([...args, '--dry-run', '--concurrency', '2'], { env: viaUrl }));
    expect(tunnels.splice(0).length).to.be.within(1, 4);

    // Go sends nothing for plain "localhost" to a proxy, but does for a name below it.
    const server = user.cluster.server.replace('127.0.0.1', 'api.localhost');
    const viaEnv = {
      HTTPS_PROXY: url,
      KUBECONFIG: user.kubeconfig({ cluster: { server, 'tls-server-name': 'kubernetes.default' } }),
    };
    expect(lastLine(await ok(user.adopt(args, { env: viaEnv })))).to.match(/^adopted=30/);
    expect(tunnels.splice(0)).to.include(new URL(server).host);
    await ok(user.adopt(args, { env: { HTTPS_PROXY: url } }));
    expect(tunnels).to.eql([]);
  });
});
