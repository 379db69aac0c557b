import { readFileSync } from 'node:fs';
import https from 'node:https';
import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { failingHook } from '../../support/model/charts.js';
import { configMap, deployment, helmMarks, secret } from '../../support/objects.js';
import { faultProxy, serve } from '../../support/proxy.js';
import { afterTest, HELMS, KEEP, RECORD, scenario } from '../../support/scenario.js';

const OWNER = 'meta.helm.sh/release-name';
const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

for (const helm of HELMS) {
  describe(`sequences that put the guard at risk, Helm ${helm} @slow`, () => {
    const force = helm === 3 ? ['--force'] : ['--force-replace', '--server-side=false'];

    /** Live objects, and a chart that renders them and `own`. */
    async function estate(live = [configMap('data')], rendered = live) {
      const user = await scenario({ helm });
      await user.apply(live);
      const uids = await user.uids(live);
      const chart = user.chart([...rendered, configMap('own')]);
      const survives = async () => expect(await user.uids(live)).to.eql(uids);
      return {
        user,
        chart,
        survives,
        deploy: (path = chart, ...flags) => user.adopt(['upgrade', '--install', 'web', path, ...flags]),
        survivesUninstall: async () => {
          await ok(user.helm(['uninstall', 'web']));
          expect(await user.get('configmap/own')).to.equal(undefined);
          await survives();
        },
      };
    }

    it('holds when a rollback follows a forced deploy', async () => {
      const { user, chart, deploy, survivesUninstall } = await estate();
      await ok(deploy());
      await ok(deploy(chart, ...force));
      await ok(user.helm(['rollback', 'web', '1']));
      await ok(deploy());
      await survivesUninstall();
    });

    it('holds when a forced atomic upgrade fails', async () => {
      const { user, chart, deploy, survivesUninstall } = await estate();
      await ok(deploy());
      const broken = user.chart([configMap('data'), configMap('own'), failingHook]);
      const { stderr } = await exits(1, user.helmWithRenderer(['upgrade', 'web', broken, user.atomic, ...force]));
      expect(stderr).to.include('rolled back');
      await ok(user.helmWithRenderer(['upgrade', 'web', chart]));
      await survivesUninstall();
    });

    it('comes back after a plain forced upgrade', async () => {
      const { user, chart, deploy, survivesUninstall } = await estate();
      await ok(deploy());
      await ok(user.helm(['upgrade', 'web', chart, ...force]));
      expect((await user.get('configmap/data')).metadata.annotations).to.not.have.any.keys(KEEP, RECORD);
      await exits(4, user.adopt(['verify', 'web', '--deployed']));
      await ok(deploy());
      await survivesUninstall();
    });

    it('is mended by the bare command with plain manifests, when only the history remembers it', async () => {
      const { user, chart, deploy } = await estate();
      await ok(deploy(chart, ...force));
      await ok(user.helm(['upgrade', 'web', chart]));
      expect((await user.get('configmap/data')).metadata.annotations).to.not.have.property(RECORD);
      await ok(user.adopt(['web', '-f', user.manifest(configMap('data'))]));
      expect((await user.get('configmap/data')).metadata.annotations).to.include.keys(KEEP, RECORD);
    });

    it('comes back after a forced install was undone, and plain Helm installed again', async () => {
      const { user, chart, deploy, survivesUninstall } = await estate();
      await exits(1, deploy(user.chart([configMap('data'), failingHook]), user.atomic, ...force));
      await ok(user.helm(['install', 'web', chart]));
      await ok(deploy());
      await survivesUninstall();
    });

    it('leaves keep on an object that an upgrade lists during undo, without writing to it', async () => {
      const { user, chart, survives } = await estate();
      const file = user.manifest(configMap('data'));
      await ok(user.adopt(['web', '-f', file]));
      let landed;
      const { env } = await faultProxy(user, async ({ phase }) => {
        const flags = helm === 4 ? ['--server-side=false'] : [];
        if (phase === 'patch') landed ??= ok(user.helm(['install', 'web', chart, ...flags]));
        await landed;
      });
      const { stderr } = await ok(user.adopt(['undo', 'web', '-f', file], { env }));
      expect(stderr).to.include('keep stays');
      await ok(user.helm(['upgrade', 'web', user.chart(configMap('own'))]));
      await survives();
    });

    it("brings back the user's own keep after a plain upgrade", async () => {
      const live = configMap('data', { annotations: { [KEEP]: 'keep' } });
      const { user, chart, deploy, survivesUninstall } = await estate([live], [configMap('data')]);
      await ok(deploy());
      await ok(user.helm(['upgrade', 'web', chart]));
      await ok(user.helmWithRenderer(['upgrade', 'web', chart]));
      await survivesUninstall();
    });

    it('does not let a deploy drop an object whose live keep a plain upgrade removed', async () => {
      const { user, chart, deploy, survives } = await estate();
      await ok(deploy(chart, ...(helm === 4 ? ['--server-side=false'] : [])));
      await ok(user.helm(['upgrade', 'web', chart]));
      expect((await user.get('configmap/data')).metadata.annotations).to.not.have.property(KEEP);
      const without = user.chart(configMap('own'));
      expect((await exits(3, deploy(without))).output).to.include('loses-adopted');
      await survives();
      await ok(user.adopt(['web', chart]));
      await ok(deploy(without));
      await survives();
    });

    it("guards what a lost history left behind, through either route's failed atomic install", async () => {
      const user = await scenario({ helm });
      const claim = {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: { name: 'volume' },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
      };
      const routes = [
        ['web', [claim, configMap('data')], (args) => user.adopt(args)],
        ['api', [secret('password')], (args) => user.helmWithRenderer(args)],
      ];
      for (const [release, objects, run] of routes) {
        await ok(user.helm(['install', release, user.chart(objects)]));
        const uids = await user.uids(objects);
        await ok(user.kubectl(['delete', 'secret', '-l', `owner=helm,name=${release}`]));
        const { stderr } = await exits(
          1,
          run(['install', release, user.chart([...objects, failingHook]), user.atomic, '--timeout=10s']),
        );
        expect(stderr).to.include('has been uninstalled');
        const after = await user.live(objects);
        expect(after.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.uid)).to.eql(
          uids,
        );
      }
    });

    it('holds through a rollback when the chart spells it "Keep"', async () => {
      const rendered = configMap('data', { annotations: { [KEEP]: 'Keep' } });
      const { user, deploy, survives } = await estate([configMap('data')], [rendered]);
      await ok(user.helm(['install', 'web', user.chart(configMap('own'))]));
      await ok(deploy());
      await ok(user.helm(['rollback', 'web', '1']));
      await survives();
    });

    it("keeps Argo CD's Prune=false when the chart sets sync options too", async () => {
      const user = await scenario({ helm });
      const tracking = { 'argocd.argoproj.io/tracking-id': `app:/ConfigMap:${user.namespace}/data` };
      const options = { [SYNC_OPTIONS]: 'ServerSideApply=true' };
      await user.apply(configMap('data', { annotations: { ...tracking, ...options } }), [
        '--server-side',
        '--field-manager=argocd-controller',
      ]);
      const chart = user.chart(configMap('data', { annotations: options }));
      for (const flags of [['--from', 'argocd'], []]) {
        await ok(user.adopt(['upgrade', '--install', 'web', chart, ...flags]));
        const { annotations } = (await user.get('configmap/data')).metadata;
        expect(annotations[SYNC_OPTIONS].split(',')).to.have.members([
          'ServerSideApply=true',
          'Prune=false',
          'Delete=false',
        ]);
      }
    });

    if (helm === 4) {
      it('keeps live-only keys and the record when a failed client-side upgrade drops the object', async () => {
        const live = configMap('data', {}, { key: 'value', extra: 'live' });
        const { user, chart, deploy, survives } = await estate([live], [configMap('data')]);
        await ok(deploy(chart, '--server-side=false'));
        const broken = user.chart([configMap('own'), failingHook]);
        expect((await deploy(broken, user.atomic)).code).to.be.oneOf([1, 3]);
        await survives();
        const { data, metadata } = await user.get('configmap/data');
        expect(data).to.eql(live.data);
        expect(metadata.annotations).to.include.keys(KEEP, RECORD);
      });
    }
  });
}

describe('believing the server @slow', () => {
  /** Has the server send each update in the user's namespace to `mutate`, which answers with a JSON patch. */
  async function mutatingWebhook(user, mutate) {
    const { cluster, namespace } = user;
    const tls = { cert: readFileSync(cluster.caFile), key: readFileSync(cluster.path('apiserver.key')) };
    let called = false;
    const server = https.createServer(tls, async (incoming, outgoing) => {
      const { request, ...review } = JSON.parse(Buffer.concat(await incoming.toArray()));
      called = true;
      const patch = Buffer.from(JSON.stringify(mutate(request.object))).toString('base64');
      const response = { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch };
      outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response }));
    });
    const path = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';
    const webhook = {
      name: 'mutate.test.example',
      clientConfig: { url: `https://127.0.0.1:${await serve(server)}`, caBundle: tls.cert.toString('base64') },
      namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
      rules: [
        { operations: ['UPDATE'], apiGroups: ['*'], apiVersions: ['*'], resources: ['configmaps', 'deployments'] },
      ],
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    };
    await cluster.request('POST', path, { metadata: { name: namespace }, webhooks: [webhook] });
    afterTest(() => cluster.request('DELETE', `${path}/${namespace}`));
    await user.apply(configMap('canary'));
    const canary = `/api/v1/namespaces/${namespace}/configmaps/canary?dryRun=All`;
    await until('the webhook', async () => {
      await cluster.request('PATCH', canary, {}, 'application/merge-patch+json');
      return called;
    });
  }

  it('fails when a webhook strips a mark from the stamp, or edits the pod template', async () => {
    const user = await scenario();
    const stripped = {
      keep: ['annotations', KEEP],
      record: ['annotations', RECORD],
      label: ['labels', 'app.kubernetes.io/managed-by'],
    };
    await user.apply([...Object.keys(stripped).map((name) => configMap(name)), deployment('web')]);
    await mutatingWebhook(user, ({ kind, metadata }) => {
      if (kind === 'Deployment')
        return [{ op: 'add', path: '/spec/template/metadata/annotations', value: { sidecar: 'on' } }];
      const [section, key] = stripped[metadata.name] ?? [];
      return metadata[section]?.[key] ? [{ op: 'remove', path: `/metadata/${section}/${key.replace('/', '~1')}` }] : [];
    });
    const cases = [
      ...Object.entries(stripped).map(([name, [, key]]) => [configMap(name), key]),
      [deployment('web'), 'spec'],
    ];
    for (const [object, field] of cases) {
      const { code, stderr } = await user.adopt(['web', '-f', user.manifest(object)]);
      expect(code, object.metadata.name).to.be.oneOf([1, 3]);
      expect(stderr).to.include(field).and.include('webhook');
    }
  });

  /** Runs kubectl-adopt, and lets a plain upgrade of `release` take in `data` just before its first write. */
  async function overtaken(user, release, args) {
    let upgrade;
    const { env } = await faultProxy(user, async ({ phase }) => {
      if (phase !== 'patch') return;
      upgrade ??= user.helm(['upgrade', release, user.chart(configMap('data', {}, { key: 'upgraded' }))]);
      await upgrade;
    });
    const result = await user.adopt(args, { env });
    await ok(upgrade);
    expect(result.code, result.output).to.be.oneOf([1, 3]);
    return (await user.get('configmap/data')).metadata.annotations;
  }

  it('reads the release again when an upgrade overtakes undo', async () => {
    const user = await scenario();
    await user.apply(configMap('data'));
    await ok(user.helm(['install', 'web', user.chart(configMap('own'))]));
    const source = ['web', '-f', user.manifest(configMap('data'))];
    await ok(user.adopt(source));
    expect(await overtaken(user, 'web', ['undo', ...source])).to.include({ [OWNER]: 'web', [KEEP]: 'keep' });
  });

  it('reads the former release again when its upgrade overtakes --from-release', async () => {
    const user = await scenario();
    await user.apply(configMap('data', helmMarks('old', user.namespace)));
    await ok(user.helm(['install', 'old', user.chart(configMap('own'))]));
    const take = ['web', '-f', user.manifest(configMap('data')), '--from-release', 'old'];
    expect(await overtaken(user, 'old', take)).to.include({ [OWNER]: 'old' });
  });
});
