import { expect } from 'chai';
import { parse } from 'yaml';
import { exits, ok, until } from '../support/exec.js';
import { looseCrd } from '../support/managers.js';
import { KEEP, scenario } from '../support/scenario.js';
import { pathFrom } from '../support/tools.js';
import {
  adoptedRelease,
  app,
  BYSTANDER,
  chartFiles,
  expectAtRest,
  expectHandedOver,
  expectNamespaceStays,
  gitRepository,
  identities,
  levelOf,
  loopback,
  namespaceOf,
  paste,
  pasteSuspend,
  recipe,
  stepsLike,
  withManager,
} from './support.js';

const resource = (group, version, kind, name, spec) => ({
  apiVersion: `${group}.toolkit.fluxcd.io/${version}`,
  kind,
  metadata: { name },
  spec: { interval: '1s', ...spec },
});
const sourceRef = { kind: 'GitRepository', name: 'platform' };
const kustomization = ({ namespace }) =>
  resource('kustomize', 'v1', 'Kustomization', 'apps', {
    sourceRef,
    path: './plain',
    prune: true,
    targetNamespace: namespace,
  });
const helmRelease = resource('helm', 'v2', 'HelmRelease', 'old', {
  chart: { spec: { chart: './chart', sourceRef, reconcileStrategy: 'Revision', interval: '1s' } },
  driftDetection: { mode: 'enabled' },
});

async function withSource(user, files) {
  const repository = await gitRepository(user);
  await repository.commit(files);
  await user.apply(
    resource('source', 'v1', 'GitRepository', 'platform', { url: repository.url, ref: { branch: 'main' } }),
  );
  return repository;
}

const ready = (user, name) => ok(user.kubectl(['wait', '--for=condition=ready', name, '--timeout=60s']));

describe('Flux', () => {
  const world = withManager('ADOPT_FLUX_CRDS', async (launch, { cluster }) => {
    const storage = await loopback();
    const more = {
      source: [
        `--storage-path=${cluster.path('source')}`,
        `--storage-addr=${storage}`,
        `--storage-adv-addr=${storage}`,
      ],
      kustomize: ['--no-remote-bases', '--requeue-dependency=1s'],
      helm: ['--requeue-dependency=1s'],
    };
    for (const [name, args] of Object.entries(more)) {
      const listeners = [`--metrics-addr=${await loopback()}`, `--health-addr=${await loopback()}`];
      launch(name, pathFrom(`ADOPT_${name.toUpperCase()}_CONTROLLER`), [...listeners, ...args], {
        RUNTIME_NAMESPACE: 'default',
      });
    }
  });

  const KUSTOMIZATION_ENDS = {
    'the objects leave its source': async (user, repository) => {
      await repository.commit({ 'plain/all.yaml': configMapOf('second') });
      await until('the new source', () => user.get('configmap/second'));
    },
    'it is deleted': (user) => ok(user.kubectl(['delete', 'kustomization/apps'])),
  };
  for (const [index, [ending, end]] of Object.entries(KUSTOMIZATION_ENDS).entries()) {
    it(`gives up a Kustomization's objects when ${ending}, Helm ${3 + index}`, async () => {
      const user = await scenario({ cluster: world.cluster, helm: 3 + index });
      const repository = await withSource(user, { 'plain/all.yaml': [...app('flux'), BYSTANDER] });
      await user.apply(kustomization(user));
      const before = await identities(user);
      await ready(user, 'kustomization/apps');
      const deploy = ['upgrade', '--install', 'web', user.chart(app('helm'))];
      await exits(3, user.adopt(deploy));
      expect((await ok(user.adopt([...deploy, '--from', 'flux']))).stderr).not.to.include('manager-active');
      await expectAtRest(user, before, 'helm');
      await stepsLike(user, /remove it from the source/);
      await end(user, repository);
      await until('the pruning', async () => !(await user.get('configmap/bystander')));
      await expectHandedOver(user, before);

      // The other direction: plain manifests under a Kustomization again.
      const { stderr } = await ok(user.adopt(['disown', 'web']));
      for (const [, command] of stderr.matchAll(/to hand it back: (kubectl .*)/g)) await paste(user, command);
      await repository.commit({ 'plain/all.yaml': app('back') });
      await user.apply(kustomization(user));
      await until('the way back', async () => (await levelOf(user)) === 'back');
      await ready(user, 'kustomization/apps');
      expect(await identities(user)).to.eql(before);
    });
  }

  const HELM_RELEASE_ENDS = {
    'the objects leave its chart': async (user, repository) => {
      const commit = await repository.commit(chartFiles([BYSTANDER, configMapOf('second')]));
      const chart = `helmchart/${user.namespace}-old`;
      await until('the new chart', async () =>
        (await user.get(chart)).status.artifact.revision.includes(commit.slice(0, 12)),
      );
      await ok(user.kubectl(['patch', 'helmrelease/old', '--type=merge', '-p', '{"spec":{"suspend":false}}']));
      await until('the upgrade', () => user.get('configmap/second'));
      await ready(user, 'helmrelease/old');
      await stepsLike(user, undefined);
      await ok(user.kubectl(['delete', 'helmrelease/old']));
      expect(await user.get('configmap/bystander')).to.equal(undefined);
    },
    'it is deleted': (user, _, [{ command }]) => paste(user, command),
  };
  for (const [index, [ending, end]] of Object.entries(HELM_RELEASE_ENDS).entries()) {
    it(`gives up a HelmRelease's objects when ${ending}, Helm ${4 - index}`, async () => {
      const user = await scenario({ cluster: world.cluster, helm: 4 - index });
      const repository = await withSource(user, chartFiles([...app('flux'), BYSTANDER]));
      await user.apply(helmRelease);
      const before = await identities(user);
      await ready(user, 'helmrelease/old');
      const deploy = ['upgrade', '--install', 'web', user.chart(app('helm'))];
      await exits(3, user.adopt(['disown', 'old']));
      await exits(3, user.adopt([...deploy, '--from', 'flux', '--move-from', 'old']));
      await pasteSuspend(user, await exits(3, user.adopt(deploy)));
      await ok(user.adopt([...deploy, '--from', 'flux', '--move-from', 'old']));
      await expectAtRest(user, before, 'helm');
      await end(user, repository, await stepsLike(user, /take it out of the chart/));
      await expectHandedOver(user, before);
    });
  }

  /** A Kustomization in a namespace of its own, so that it can hold the user's. */
  async function underKustomization(helm, files) {
    const [user, home] = [await scenario({ cluster: world.cluster, helm }), await scenario({ cluster: world.cluster })];
    const repository = await withSource(home, files(user, home));
    await home.apply(kustomization(user));
    const before = await identities(user);
    await ready(home, 'kustomization/apps');
    return { user, home, repository, before, deploy: ['upgrade', '--install', 'web', user.chart(app('helm'))] };
  }

  it('deletes neither the Namespace nor the CRD around our objects with the Kustomization', async () => {
    const widget = { apiVersion: 'example.test/v1', kind: 'Widget', metadata: { name: 'one' } };
    const { user, home, before } = await underKustomization(3, (user) => ({
      'plain/all.yaml': [namespaceOf(user), looseCrd('example.test', 'Widget'), widget, ...app('flux'), BYSTANDER],
    }));
    const uids = await user.uids(widget);
    await ok(user.adopt(['upgrade', '--install', 'web', user.chart([...app('helm'), widget]), '--from', 'flux']));
    // Flux goes on applying both meanwhile, and must leave our marks on them.
    await expectAtRest(user, before, 'helm');
    await ok(home.kubectl(['delete', 'kustomization/apps']));
    await until('the pruning', async () => !(await user.get('configmap/bystander')));
    await expectNamespaceStays(user);
    await stepsLike(user, undefined);
    await expectAtRest(user, before, 'helm');
    expect(await user.uids(widget)).to.eql(uids);
  });

  for (const helm of [3, 4]) {
    it(`gives up a release that has our name, Helm ${helm}`, async () => {
      const user = await scenario({ cluster: world.cluster, helm });
      await withSource(user, chartFiles(app('flux')));
      await user.apply({ ...helmRelease, metadata: { name: 'web' } });
      const before = await identities(user);
      await ready(user, 'helmrelease/web');
      const chart = user.chart(app('helm'));
      const deploy = ['upgrade', '--install', 'web', chart];
      await exits(1, user.helmWithRenderer(deploy));
      await pasteSuspend(user, await exits(3, user.adopt(deploy)));
      await ok(user.adopt(deploy));
      await expectAtRest(user, before, 'helm');
      await ok(user.adopt(['verify', 'web', '--deployed']));
      expect((await user.get('configmap/settings')).metadata.annotations).to.include({ [KEEP]: 'keep' });

      // Whoever resumes it gets Flux's chart back, and the next deploy says so.
      await ok(user.kubectl(['patch', 'helmrelease/web', '--type=merge', '-p', '{"spec":{"suspend":false}}']));
      await until('the relapse', async () => (await levelOf(user)) === 'flux');
      await ready(user, 'helmrelease/web');
      await pasteSuspend(user, await exits(3, user.adopt(deploy)));
      await ok(user.adopt(deploy));
      await paste(user, (await stepsLike(user, /^delete the HelmRelease/))[0].command);
      await expectHandedOver(user, before);
    });
  }

  for (const [helm, spelt] of [
    [3, true],
    [4, false],
  ]) {
    it(`keeps a HelmRelease suspended whose Kustomization would undo ${spelt ? 'any' : "kubectl's"} patch, Helm ${helm}`, async () => {
      const { user, home, repository, before, deploy } = await underKustomization(helm, (user, home) => {
        const { spec } = structuredClone(helmRelease);
        spec.chart.spec.sourceRef.namespace = home.namespace;
        const release = {
          ...helmRelease,
          metadata: { name: 'web' },
          spec: { ...spec, ...(spelt && { suspend: false }) },
        };
        return { ...chartFiles(app('flux')), 'plain/all.yaml': [namespaceOf(user), release] };
      });
      await ready(user, 'helmrelease/web');
      const isSuspended = async () => (await user.get('helmrelease/web')).spec.suspend;
      await ok(user.kubectl(['patch', 'helmrelease/web', '--type=merge', '-p', '{"spec":{"suspend":true}}']));
      await until('the undoing', async () => !(await isSuspended()));

      await pasteSuspend(user, await exits(3, user.adopt(deploy)));
      await ok(user.adopt(deploy));
      await expectAtRest(user, before, 'helm');
      expect(await isSuspended()).to.equal(true);
      const [{ command }] = await stepsLike(user, /before it has left the source/);
      expect(command).to.equal(undefined);

      await repository.commit({ 'plain/all.yaml': configMapOf('second') });
      await until('the new source', () => user.get('configmap/second'));
      await ready(home, 'kustomization/apps');
      // The Kustomization prunes the HelmRelease, unless it was told to pass over that.
      if (spelt) await paste(user, (await stepsLike(user, /Do not resume it$/))[0].command);
      await expectNamespaceStays(user);
      await expectHandedOver(user, before);
    });
  }

  for (const [helm, guards] of [
    [3, true],
    [4, true],
    [4, false],
  ]) {
    it(`takes a release of Helm ${helm} over ${guards ? 'by the recipe, which keeps the guard' : 'without the patch, and then deletes it'}`, async () => {
      const { user, before } = await adoptedRelease(world.cluster, helm);
      await withSource(user, chartFiles(app('flux')));
      const wanted = parse(recipe(user, 'To a Flux HelmRelease'));
      if (!guards) delete wanted.spec.postRenderers;
      await user.apply(wanted);
      await until('the upgrade', async () => (await levelOf(user)) === 'flux');
      await ready(user, 'helmrelease/web');
      await expectAtRest(user, before, 'flux');
      await exits(guards ? 0 : 4, user.adopt(['verify', 'web', '--deployed']));
      await ok(user.kubectl(['delete', 'helmrelease/web']));
      expect(await user.live(app(''))).to.have.length(guards ? 3 : 0);
    });
  }
});

function configMapOf(name) {
  return { ...BYSTANDER, metadata: { name } };
}
