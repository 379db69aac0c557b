import { copyFileSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { ok } from '../../support/exec.js';
import { configMap, deployment, grant, installCrd, secret, widget } from '../../support/objects.js';
import { HELMS, lastLine, RECORD, scenario, toYaml } from '../../support/scenario.js';
import { ROOT } from '../../support/tools.js';

describe('running unattended', () => {
  for (const helm of HELMS) {
    it(`passes docs/runbook.md under the printed roles plus Helm's needs, and deletes nothing, Helm ${helm}`, async () => {
      const user = await scenario({ helm });
      await installCrd(user);
      const live = [deployment('web'), configMap('settings'), secret('password'), widget('w')];
      await user.apply(live);
      const uids = await user.uids(live);
      const rendered = [
        deployment('web', { container: { image: 'app:2' } }),
        ...live.slice(1, 3),
        widget('w', { size: 2 }),
        configMap('new'),
      ];
      cpSync(user.chart(rendered), user.path('chart'), { recursive: true });

      const account = await user.serviceAccount('adopter');
      const { stdout: roles } = await ok(
        user.adopt(['rbac', 'web', './chart', '--service-account', `${user.namespace}:adopter`]),
      );
      const helmNeeds = [
        { apiGroups: [''], resources: ['secrets'], verbs: ['get', 'list', 'create', 'update'] },
        { apiGroups: [''], resources: ['configmaps'], verbs: ['create'] },
      ];
      await user.apply([roles, ...grant('helm', account.name, helmNeeds)]);

      const runbook = readFileSync(join(ROOT, 'docs', 'runbook.md'), 'utf8');
      const commands = [...runbook.matchAll(/```sh\n\s*(.*)\n/g)].map(([, line]) =>
        line.replace('-n shop', `-n ${user.namespace}`),
      );
      expect(commands).to.have.length(4);
      const audit = user.audit();
      let last;
      for (const command of commands)
        last = await ok(user.run('sh', ['-c', command], { env: { KUBECONFIG: account.kubeconfig } }));
      expect(lastLine(last)).to.include('deleted=0 recreated=0 changed=2 pod-templates-changed=1 failed=0');
      expect(last.stdout).to.include(`adopted by ${account.name}`);
      expect(audit.all().filter(({ verb }) => verb.startsWith('delete'))).to.eql([]);
      expect(await user.uids(live)).to.eql(uids);
    });
  }

  it("accepts examples/job.yaml, and runs its arguments in-cluster with the account's token", async () => {
    const user = await scenario();
    user.namespace = await user.addNamespace('shop');
    await user.addNamespace('ops');
    await ok(user.kubectl(['label', 'namespace/ops', 'pod-security.kubernetes.io/warn=restricted']));
    const example = join(ROOT, 'examples', 'job.yaml');
    user.env.KUBECONFIG = user.kubeconfig({ namespace: undefined });
    await ok(user.kubectl(['apply', '--validate=strict', '--warnings-as-errors', '-f', example]));
    const objects = [configMap('settings'), deployment('web')];
    await user.apply(objects, ['-n', 'shop']);

    user.write('manifests/web.yaml', toYaml(objects));
    user.write('account/token', (await user.serviceAccount('adopter', 'ops')).token);
    user.write('account/namespace', 'ops');
    copyFileSync(user.cluster.caFile, user.path('account', 'ca.crt'));
    const job = parseAllDocuments(readFileSync(example, 'utf8')).at(-1).toJS();
    const args = job.spec.template.spec.containers[0].args.map((arg) => arg.replace('/manifests', 'manifests'));
    const { hostname, port } = new URL(user.cluster.server);
    const env = {
      KUBECONFIG: undefined,
      KUBERNETES_SERVICE_HOST: hostname,
      KUBERNETES_SERVICE_PORT: port,
      KUBECTL_ADOPT_SERVICE_ACCOUNT_DIR: user.path('account'),
    };
    expect(lastLine(await ok(user.adopt(args, { env })))).to.match(/^adopted=2/);
    const record = JSON.parse((await user.get('deployment/web')).metadata.annotations[RECORD]);
    expect(record.by).to.equal('system:serviceaccount:ops:adopter');
  });
});
