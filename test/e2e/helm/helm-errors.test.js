import { gunzipSync, gzipSync } from 'node:zlib';
import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { configMap } from '../../support/objects.js';
import { HELMS, scenario } from '../../support/scenario.js';

const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  p: {{ .Values.p }}\n';
const SCHEMA = JSON.stringify({ properties: { q: { type: 'string', pattern: '^x' } } });
/** A hook that Helm waits for. No controller runs here, so it never ends. */
const ENDLESS = {
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'endless', annotations: { 'helm.sh/hook': 'post-install' } },
  spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] } } },
};

for (const helm of HELMS) {
  describe(`when Helm ${helm} cannot render`, () => {
    it('its error is relayed without the value that it quotes', async () => {
      const user = await scenario({ helm });
      const chart = user.chart(SECRET, { 'values.schema.json': SCHEMA });
      for (const [flag, cause] of [
        ['--set-literal=p=*hunter2', 'unknown anchor'],
        ['--set-literal=p=!!int hunter2', helm === 3 ? 'cannot decode' : 'not valid YAML'],
        ['--set-literal=p={{hunter2}}', helm === 3 ? 'map key' : 'unrendered template'],
        ['--set=p=a,hunter2', 'has no value'],
        ['--set-json=p=hunter2', '--set-json'],
        ['--set=q=hunter2', 'pattern'],
      ]) {
        const { output } = await exits(2, user.adopt(['install', 'web', chart, flag]));
        expect(output).to.include(cause).and.not.include('hunter2');
      }
    });

    it('after a killed first install, our remedy works when pasted and loses nothing', async () => {
      const user = await scenario({ helm });
      const objects = [configMap('made-by-helm')];
      const running = user.helm(['install', 'web', user.chart([...objects, ENDLESS])]);
      await until('the hook', () => user.get('job/endless'));
      running.child.kill('SIGKILL');
      await running;
      const uids = await user.uids(objects);

      const env = { KUBECONFIG: undefined };
      const deploy = ['upgrade', '--install', 'web', user.chart(objects), '--kubeconfig', user.env.KUBECONFIG];
      const { stderr } = await exits(1, user.adopt(deploy, { env }));
      const paste = (text) => user.run('sh', ['-c', /^ *kubectl adopt repair .*/m.exec(text)[0]], { env });
      await ok(paste((await exits(3, paste(stderr))).stderr));
      await ok(user.adopt(deploy, { env }));
      expect(await user.uids(objects)).to.eql(uids);
    });

    it('a removed API in the stored manifest is not blamed on the chart', async () => {
      const user = await scenario({ helm });
      const budget = {
        apiVersion: 'policy/v1',
        kind: 'PodDisruptionBudget',
        metadata: { name: 'a' },
        spec: { maxUnavailable: 1 },
      };
      const chart = user.chart(budget);
      await ok(user.helm(['install', 'web', chart]));
      const record = await user.get('secret/sh.helm.release.v1.web.v1');
      const body = gunzipSync(Buffer.from(atob(record.data.release), 'base64')).toString();
      record.data.release = btoa(gzipSync(body.replace('policy/v1', 'policy/v1beta1')).toString('base64'));
      await ok(user.kubectl(['replace', '-f', '-'], { input: JSON.stringify(record) }));

      const { stderr } = await exits(1, user.adopt(['upgrade', 'web', chart]));
      expect(stderr)
        .to.include('policy/v1beta1')
        .and.include('kubectl adopt repair web')
        .and.not.include('Check the chart');
    });
  });
}
