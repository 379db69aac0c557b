import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { deploy, findingsOf } from '../../support/findings.js';
import { paste } from '../../support/history.js';
import { imitate, sh, stillToDo, suspendIn } from '../../support/managers.js';
import { configMap, grant } from '../../support/objects.js';
import { scenario } from '../../support/scenario.js';

describe('the handover from another manager', () => {
  it('refuses every edit of a history under an active HelmRelease, until its command has suspended that', async () => {
    const user = await scenario();
    const labels = { 'helm.toolkit.fluxcd.io/name': 'old', 'helm.toolkit.fluxcd.io/namespace': user.namespace };
    await ok(user.helm(['install', 'old', user.chart([configMap('a', { labels }), configMap('b', { labels })])]));
    await (await imitate(user, 'helm.toolkit.fluxcd.io', 'HelmRelease'))('old', { spec: {} });
    const audit = user.audit();
    const flags = ['--from', 'flux', '--move-from', 'old'];
    const chart = user.chart(configMap('a'));
    const refused = await exits(3, deploy(user, chart, ...flags));
    expect(findingsOf(refused)).to.include('a manager-active refuse');
    for (const args of [
      ['disown', 'old'],
      ['disown', 'old', 'cm/b'],
      ['rename', 'old', 'new'],
    ])
      expect((await exits(3, user.adopt(args))).stderr).to.include('[manager-active]');
    expect(audit.writes()).to.eql([]);

    await ok(paste(user, refused.stderr, /^ +kubectl patch helmrelease/));
    await ok(deploy(user, chart, ...flags));
    expect(audit.writes().join()).not.to.include('helmreleases');
    const step = await stillToDo(user);
    expect(step.manager).to.equal(`Flux (HelmRelease/${user.namespace}/old)`);
    await sh(user, step.command);
    expect(await stillToDo(user)).to.equal(undefined);
  });

  it('verifies a release that a HelmRelease has taken over with its guard', async () => {
    const user = await scenario();
    await user.apply(configMap('a'));
    await ok(deploy(user, user.chart(configMap('a'))));
    const labels = { 'helm.toolkit.fluxcd.io/name': 'web', 'helm.toolkit.fluxcd.io/namespace': user.namespace };
    const annotations = { 'helm.sh/resource-policy': 'keep', 'kubectl-adopt/guarded': 'true' };
    await ok(user.helm(['upgrade', 'web', user.chart(configMap('a', { labels, annotations }))]));
    expect(findingsOf(await ok(user.report(['verify', 'web', '--deployed'])))).to.eql([]);
  });

  it('raises no alarm over a Kustomization, and names the step until its inventory lacks the object', async () => {
    const user = await scenario();
    const apply = await imitate(user, 'kustomize.toolkit.fluxcd.io', 'Kustomization');
    await apply('apps', { status: { inventory: { entries: [{ id: `${user.namespace}_a__ConfigMap` }] } } });
    await user.apply(
      configMap('a', {
        labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps', 'kustomize.toolkit.fluxcd.io/namespace': user.namespace },
      }),
    );
    expect(findingsOf(await ok(deploy(user, user.chart(configMap('a')), '--from', 'flux')))).to.eql([]);
    expect((await stillToDo(user)).step).to.equal('remove it from the source');
    await apply('apps', { status: { inventory: { entries: [] } } });
    expect(await stillToDo(user)).to.equal(undefined);

    const { stderr } = await ok(user.adopt(['disown', 'web']));
    await sh(user, /to hand it back: (kubectl .*)/.exec(stderr)[1]);
    expect(JSON.stringify((await user.get('cm/a')).metadata.annotations)).not.to.include('disabled');
  });

  it("takes kro's pruning label off, and follows its instance from active to done", async () => {
    const user = await scenario();
    const graph = await imitate(user, 'kro.run', 'ResourceGraphDefinition', 'Cluster');
    await graph(user.namespace, { spec: { resources: [{ id: 'a', template: configMap('a') }] } });
    const metadata = { labels: { 'kro.run/resource-graph-definition-name': user.namespace } };
    await (await imitate(user, 'kro.run', 'Shop'))('one', { metadata, spec: {} });
    const instance = { group: 'kro.run', kind: 'Shop', name: 'one', namespace: user.namespace };
    const labels = Object.fromEntries(
      Object.entries(instance).map(([key, value]) => [`kro.run/instance-${key}`, value]),
    );
    await user.apply(configMap('a', { labels: { ...labels, 'applyset.kubernetes.io/part-of': 'applyset-x-v1' } }));
    const chart = user.chart(configMap('a'));
    await sh(user, suspendIn(await exits(3, deploy(user, chart))));
    expect(findingsOf(await ok(deploy(user, chart, '--from', 'kro')))).to.eql(['a contested warn']);
    expect((await user.get('cm/a')).metadata.labels).not.to.have.property('applyset.kubernetes.io/part-of');
    await sh(user, (await stillToDo(user)).command);
    const status = { conditions: [{ type: 'Ready', status: 'True', observedGeneration: 3 }] };
    await ok(
      user.kubectl([
        'patch',
        `resourcegraphdefinition/${user.namespace}`,
        '--type=merge',
        '-p',
        JSON.stringify({ status }),
      ]),
    );
    for (const words of ['resume the instance', "remove kro's labels"]) {
      const { step, command } = await stillToDo(user);
      expect(step).to.include(words);
      await sh(user, command);
    }
    expect(await stillToDo(user)).to.equal(undefined);
    await ok(deploy(user, chart, '--strict'));

    // With its label back, kro would prune it.
    await ok(user.adopt(['undo', 'web', chart]));
    expect((await user.get('cm/a')).metadata.labels ?? {}).not.to.have.property('applyset.kubernetes.io/part-of');
  });

  it('finds an Application in any namespace, and says when it may not read it @slow', async () => {
    const user = await scenario();
    const name = `app-${user.namespace}`;
    const apply = await imitate(user, 'argoproj.io', 'Application');
    const listed = { kind: 'ConfigMap', namespace: user.namespace, name: 'a' };
    await apply(name, { spec: { syncPolicy: { automated: { selfHeal: true } } }, status: { resources: [listed] } });
    await user.apply(
      configMap('a', { annotations: { 'argocd.argoproj.io/tracking-id': `${name}:/ConfigMap:${user.namespace}/a` } }),
    );
    const chart = user.chart(configMap('a'));

    const reader = await user.serviceAccount('reader');
    await user.apply(grant('reader', reader.name, [{ apiGroups: [''], resources: ['*'], verbs: ['*'] }]));
    const blind = await ok(deploy(user, chart, '--from', 'argocd', '--dry-run', '--kubeconfig', reader.kubeconfig));
    expect(blind.stderr).to.match(/may be active.*may not read it \[manager-active\]/);

    await sh(user, suspendIn(await exits(3, deploy(user, chart, '--from', 'argocd'))));
    expect(findingsOf(await ok(deploy(user, chart, '--from', 'argocd')))).to.eql([]);
    expect((await stillToDo(user)).step).to.include('remove it from the source');
    await apply(name, { spec: {}, status: { resources: [{ ...listed, requiresPruning: true }] } });
    await sh(user, (await stillToDo(user)).command);
    expect(await stillToDo(user)).to.equal(undefined);
  });

  it('names Terraform through later deploys, until the user says that it is done', async () => {
    const user = await scenario({ helm: 4 });
    await user.apply(configMap('a'), ['--server-side', '--field-manager=Terraform']);
    const chart = user.chart(configMap('a'));
    await ok(deploy(user, chart, '--from', 'terraform'));
    await ok(deploy(user, chart));
    const { manager, step, command } = await stillToDo(user);
    expect([manager, step.includes('`removed` block')]).to.eql(['Terraform', true]);
    await sh(user, command);
    await ok(deploy(user, chart));
    expect(await stillToDo(user)).to.equal(undefined);
  });
});
