import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { exits, ok } from '../../support/exec.js';
import { configMap, configMaps, deployment, grant, rbacObject, secret } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { HELMS, lastLine, RECORD, scenario } from '../../support/scenario.js';

const rule = (resources, verbs, resourceNames) => ({
  apiGroups: ['', 'apps', 'rbac.authorization.k8s.io'],
  resources,
  verbs,
  resourceNames,
});
const recordOf = async (user, name) => JSON.parse((await user.get(name)).metadata.annotations[RECORD]);

describe('permissions', () => {
  it('lists all that is missing and writes nothing, respecting roles limited to names', async () => {
    const user = await scenario();
    const objects = [configMap('allowed'), configMap('denied'), secret('s'), deployment('web')];
    await user.apply([
      ...objects,
      ...grant('some', 'limited', [rule(['*'], ['get']), rule(['configmaps'], ['patch'], ['allowed'])]),
    ]);
    const audit = user.audit();
    const { stderr } = await exits(1, user.adopt(['web', '-f', user.manifest(objects), '--as', 'limited']));
    const scope = `in namespace "${user.namespace}"`;
    expect(stderr)
      .to.include(`patch configmaps ${scope}: denied\n`)
      .and.include(`patch secrets ${scope}: s`)
      .and.include(`patch deployments.apps ${scope}: web`);
    await ok(user.adopt(['web', '-f', user.manifest(objects), '--as', 'limited', '--dry-run', '--no-preflight']));
    const one = ['web', '-f', user.manifest(objects[0]), '--as', 'limited'];
    expect((await exits(1, user.adopt(one))).stderr).to.include('add --no-guard');
    await user.apply(grant('more', 'limited', [rule(['secrets'], ['list'])]));
    expect((await exits(1, user.adopt(one))).stderr)
      .to.include(`create secrets ${scope}`)
      .and.include('add --no-guard');
    expect(audit.writes()).to.eql([]);
    expect(lastLine(await ok(user.adopt([...one, '--no-guard'])))).to.match(/^adopted=1/);
  });

  it('asks once for each verb, resource and namespace', async () => {
    const user = await scenario();
    await user.apply(configMaps(12));
    const audit = user.audit();
    await ok(user.adopt(['web', '-f', user.manifest(configMaps(12))]));
    expect(
      audit.requests().filter(({ objectRef }) => objectRef?.resource === 'selfsubjectaccessreviews'),
    ).to.have.length(3);
  });

  it('never takes a forbidden read for an absent object', async () => {
    const user = await scenario();
    const { stdout, stderr } = await exits(
      1,
      user.adopt(['web', '-f', user.manifest(configMap('a')), '--as', 'nobody']),
    );
    expect(stderr).to.include('403');
    expect(stdout).to.equal('');
  });

  it("finds the server's escalation check before the first write", async () => {
    const user = await scenario();
    const objects = [configMap('a'), rbacObject('Role', 'powerful', { rules: [rule(['secrets'], ['delete'])] })];
    await user.apply([...objects, ...grant('some', 'limited', [rule(['configmaps', 'roles'], ['get', 'patch'])])]);
    const audit = user.audit();
    const { stderr } = await exits(
      1,
      user.adopt(['web', '-f', user.manifest(objects), '--as', 'limited', '--no-preflight']),
    );
    expect(stderr).to.include(`escalate Role/${user.namespace}/powerful`);
    expect(audit.writes()).to.eql([]);
  });

  for (const helm of HELMS) {
    it(`prints roles that suffice for --no-guard with a chart, and that read no other Secret, Helm ${helm}`, async () => {
      const user = await scenario({ helm });
      const account = await user.serviceAccount('adopter');
      await user.apply([secret('ours'), secret('other')]);
      const chart = user.chart(secret('ours'));
      await user.apply(
        (await ok(user.adopt(['rbac', 'web', chart, '--no-guard', '--service-account', `${user.namespace}:adopter`])))
          .stdout,
      );
      const env = { KUBECONFIG: account.kubeconfig };
      await exits(1, user.adopt(['web', chart, '--reuse-values'], { env }));
      await exits(1, user.adopt(['upgrade', '--install', 'web', chart], { env }));
      await exits(1, user.kubectl(['get', 'secret/other'], { env }));
      expect((await ok(user.adopt(['web', chart, '--no-guard'], { env }))).stderr).to.include(
        'rendered as a first install',
      );
      expect((await recordOf(user, 'secret/ours')).by).to.equal(account.name);
    });
  }

  it('prints roles that suffice to adopt, and can delete none of the objects', async () => {
    const user = await scenario();
    const other = await user.addNamespace(`${user.namespace}-ops`);
    const account = await user.serviceAccount('adopter', other);
    const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: other } };
    const objects = [...configMaps(10), deployment('web'), configMap('far', { namespace: other }), namespace];
    await user.apply(objects);
    const file = user.manifest([...objects, secret('absent')]);
    const { stdout } = await ok(user.adopt(['rbac', 'web', '-f', file, '--service-account', `${other}:adopter`]));
    const rules = parseAllDocuments(stdout).flatMap((document) => document.toJS()?.rules ?? []);
    const changing = rules.filter(({ verbs }) => verbs.includes('delete') || verbs.includes('update'));
    expect(changing.flatMap(({ resourceNames }) => resourceNames)).to.have.members([
      'sh.helm.release.v1.web.v0',
      'sh.helm.release.v1.web.v1',
      'kubectl-adopt.as-found.web',
    ]);
    expect(JSON.stringify(rules)).not.to.include('*');
    expect(stdout).to.include('Helm itself needs more').and.include('escalate');
    await user.apply(stdout);

    const env = { KUBECONFIG: account.kubeconfig };
    expect(lastLine(await ok(user.adopt(['web', '-f', file], { env })))).to.match(/^adopted=13 owned=0 absent=1/);
    expect((await recordOf(user, 'deployment/web')).by).to.equal(account.name);
    await ok(user.adopt(['unguard', 'web', '-f', file], { env }));
    expect((await exits(1, user.kubectl(['delete', '-f', file], { env }))).stderr).to.include('Forbidden');
    expect(await user.uids(objects)).to.have.length(13);
  });
});

describe('attribution', () => {
  it('records who, when and why, and kubectl describe shows it', async () => {
    const user = await scenario();
    const objects = [configMap('a'), rbacObject('ClusterRole', user.namespace, { rules: [] })];
    await user.apply(objects);
    const start = Date.now();
    await ok(user.adopt(['web', '-f', user.manifest(objects), '--reason', 'ticket 42'], { env: { USER: 'typed' } }));
    const record = await recordOf(user, 'configmap/a');
    expect(record).to.include({ version: 1, by: 'admin', reason: 'ticket 42' });
    expect(Date.parse(record.at)).to.be.within(start, Date.now());
    expect((await ok(user.kubectl(['describe', 'configmap/a']))).stdout).to.match(
      /Normal +Adopted .*by admin: ticket 42/,
    );
    expect((await ok(user.kubectl(['get', 'events', '-n', 'default']))).stdout).to.include(
      `clusterrole/${user.namespace}`,
    );
  });

  it('adopts as unknown when the server names nobody, but refuses takeovers, unguard and undo', async () => {
    const user = await scenario();
    await user.apply([configMap('plain'), configMap('kapps', { labels: { 'kapp.k14s.io/app': '1' } })]);
    const { env } = await faultProxy(
      user,
      ({ phase, status }) => phase === 'identity' && status(404, {}, { reason: 'NotFound' }),
    );
    const plain = user.manifest(configMap('plain'));
    await ok(user.adopt(['web', '-f', plain], { env }));
    expect((await recordOf(user, 'configmap/plain')).by).to.equal('unknown');
    const audit = user.audit();
    for (const args of [
      ['web', '-f', user.manifest(configMap('kapps')), '--from=kapp'],
      ['unguard', 'web', '-f', plain],
      ['undo', 'web', '-f', plain],
    ]) {
      expect((await exits(3, user.adopt(args, { env }))).stderr).to.include('names no identity');
    }
    expect(audit.writes()).to.eql([]);
  });
});
