import { expect } from 'chai';
import { parse } from 'yaml';
import { exits, ok, until } from '../support/exec.js';
import { configMap, secret } from '../support/objects.js';
import { scenario } from '../support/scenario.js';
import { pathFrom, tool } from '../support/tools.js';
import {
  adoptedRelease,
  app,
  BYSTANDER,
  chartFiles,
  expectAtRest,
  expectHandedOver,
  gitRepository,
  identities,
  levelOf,
  loopback,
  paste,
  pasteSuspend,
  recipe,
  stepsLike,
  withManager,
} from './support.js';

const portOf = (address) => address.split(':')[1];

/** The manual's Application, with pruning and self-healing, for this folder of the repository. */
function application(user, { url }, path) {
  const wanted = parse(recipe(user, 'To an Argo CD Application'));
  Object.assign(wanted.spec.source, { repoURL: url, path, ...(path === 'plain' && { helm: undefined }) });
  wanted.metadata = {
    ...wanted.metadata,
    name: user.namespace,
    finalizers: ['resources-finalizer.argocd.argoproj.io'],
  };
  return wanted;
}

const applyApplication = (user, ...rest) => user.apply(application(user, ...rest), ['-n', 'argocd']);
const statusOf = async (user) => (await user.get(`application/${user.namespace}`, 'argocd')).status;
const synced = (user) =>
  until('the sync', async () => {
    const status = await statusOf(user);
    return status?.sync.status === 'Synced' && status.operationState?.phase !== 'Running';
  });
/** Argo CD keeps a branch's commit for minutes, unless a webhook or a person asks it to look. */
const refresh = (user) =>
  ok(
    user.kubectl([
      'annotate',
      '-n',
      'argocd',
      `application/${user.namespace}`,
      'argocd.argoproj.io/refresh=normal',
      '--overwrite',
    ]),
  );
const deleteApplication = (user) =>
  ok(user.kubectl(['delete', '-n', 'argocd', `application/${user.namespace}`, '--timeout=60s']));

describe('Argo CD', () => {
  const world = withManager('ADOPT_ARGOCD_CRDS', async (launch, { admin, cluster }) => {
    await admin.addNamespace('argocd');
    const labels = { 'app.kubernetes.io/part-of': 'argocd' };
    const anything = { sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }] };
    const project = {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'AppProject',
      metadata: { name: 'default' },
      spec: anything,
    };
    await admin.apply(
      [
        configMap('argocd-cm', { labels }, {}),
        secret('argocd-secret', { labels }, { 'server.secretkey': 'test' }),
        project,
      ],
      ['-n', 'argocd'],
    );

    const [redis, repo, repoMetrics, metrics] = [
      await loopback(),
      await loopback(),
      await loopback(),
      await loopback(),
    ];
    launch('redis', tool('redis'), ['--bind', '127.0.0.1', '--port', portOf(redis), '--save', '']);
    const program = pathFrom('ADOPT_ARGOCD');
    const folders = ['PLUGINSOCKFILEPATH', 'SSH_DATA_PATH', 'TLS_DATA_PATH', 'GNUPGHOME'].map((name) => [
      `ARGOCD_${name}`,
      cluster.path('repo-server'),
    ]);
    launch(
      'repo-server',
      program,
      [
        '--address=127.0.0.1',
        `--port=${portOf(repo)}`,
        '--metrics-address=127.0.0.1',
        `--metrics-port=${portOf(repoMetrics)}`,
        `--redis=${redis}`,
        '--disable-tls',
        '--client-ca-path=',
      ],
      {
        ARGOCD_BINARY_NAME: 'argocd-repo-server',
        ARGOCD_GPG_ENABLED: 'false',
        ARGOCD_ASK_PASS_SOCK: cluster.path('askpass.sock'),
        ...Object.fromEntries(folders),
      },
    );
    const timing = ['--app-resync=2', '--app-resync-jitter=0', '--self-heal-timeout-seconds=1'];
    launch(
      'controller',
      program,
      [
        '--namespace=argocd',
        `--repo-server=${repo}`,
        '--repo-server-plaintext',
        `--commit-server=${await loopback()}`,
        `--redis=${redis}`,
        `--metrics-port=${portOf(metrics)}`,
        ...timing,
      ],
      {
        ARGOCD_BINARY_NAME: 'argocd-application-controller',
        ARGOCD_FAKE_IN_CLUSTER: 'true',
      },
    );
  });

  const ENDS = {
    'they leave its source': async (user, repository, automated) => {
      await repository.commit({ 'plain/all.yaml': configMap('second') });
      await refresh(user);
      for (const { command } of await stepsLike(user, /tracking mark/)) await paste(user, command);
      await stepsLike(user, undefined);
      const patch = `{"spec":{"syncPolicy":{"automated":${automated}}}}`;
      await ok(user.kubectl(['patch', '-n', 'argocd', `application/${user.namespace}`, '--type=merge', '-p', patch]));
      await until('the new source', () => user.get('configmap/second'));
      await synced(user);
    },
    'it is deleted': deleteApplication,
  };
  for (const [index, [ending, end]] of Object.entries(ENDS).entries()) {
    it(`gives up an Application's objects when ${ending}, Helm ${4 - index}`, async () => {
      const user = await scenario({ cluster: world.cluster, helm: 4 - index });
      const repository = await gitRepository(user);
      await repository.commit({ 'plain/all.yaml': [...app('argo'), BYSTANDER] });
      await applyApplication(user, repository, 'plain');
      const before = await identities(user);
      await synced(user);

      const deploy = ['upgrade', '--install', 'web', user.chart(app('helm'))];
      const refused = await exits(3, user.adopt(deploy));
      await exits(3, user.adopt([...deploy, '--from', 'argocd']));
      await pasteSuspend(user, refused);
      expect((await ok(user.adopt([...deploy, '--from', 'argocd']))).stderr).not.to.include('manager-active');
      await expectAtRest(user, before, 'helm');
      await stepsLike(user, /remove it from the source/);
      await end(user, repository, /automated is now (\{.*?\})/.exec(refused.stderr)[1]);
      await until('the pruning', async () => !(await user.get('configmap/bystander')));
      await expectHandedOver(user, before);
    });
  }

  for (const [helm, path] of [
    [3, 'chart'],
    [4, 'plain'],
  ]) {
    it(`takes over what Helm ${helm} has disowned, from ${path === 'chart' ? 'the chart' : 'plain manifests'}, and may then delete it`, async () => {
      const { user, before } = await adoptedRelease(world.cluster, helm);
      const repository = await gitRepository(user);
      await repository.commit({ ...chartFiles(app('argo')), 'plain/all.yaml': app('argo') });
      await ok(user.adopt(['disown', 'web']));
      await applyApplication(user, repository, path);
      await until('the sync', async () => (await levelOf(user)) === 'argo');
      await synced(user);
      await expectAtRest(user, before, 'argo');
      await deleteApplication(user);
      expect(await user.get('configmap/settings')).to.equal(undefined);
    });
  }
});
