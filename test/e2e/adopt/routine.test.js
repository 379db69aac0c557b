import { existsSync } from 'node:fs';
import { expect } from 'chai';
import { exits, ok, until } from '../../support/exec.js';
import { configMap, helmMarks } from '../../support/objects.js';
import { HELMS, KEEP, scenario } from '../../support/scenario.js';

const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  p: {{ .Values.p }}\n';

for (const helm of HELMS) {
  describe(`an upgrade of a deployed release, which is planned inside Helm ${helm}`, () => {
    async function deployed() {
      const user = await scenario({ helm });
      await user.apply(configMap('a'));
      await ok(user.adopt(['install', 'web', user.chart(configMap('a'))]));
      return user;
    }
    const upgrade = (chart, ...flags) => ['upgrade', '--install', 'web', chart, ...flags];

    it('costs no write and no dry run of ours when nothing changed, and shows what Helm warns of', async () => {
      const user = await deployed();
      const chart = user.chart(configMap('a'), {
        'Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\ndeprecated: true\n',
      });
      const audit = user.audit();
      const { stderr } = await ok(user.adopt(upgrade(chart, '--debug')));
      expect(audit.requests().filter(({ verb }) => !['get', 'list'].includes(verb))).to.eql([]);
      // Helm 3 needs a second run for its hooks.
      expect(stderr.match(/^debug: helm upgrade/gm)).to.have.length(helm === 3 ? 2 : 1);
      expect(stderr).to.include('chart is deprecated');
    });

    it("refuses with our report and without Helm's error, before any write", async () => {
      const user = await deployed();
      await user.apply([configMap('free'), configMap('taken', helmMarks('other', user.namespace))]);
      const audit = user.audit();
      const chart = user.chart(['a', 'free', 'taken'].map((name) => configMap(name)));
      const { objects, stderr } = await exits(3, user.report(upgrade(chart)));
      expect(objects.taken.state).to.equal('conflict');
      expect(stderr)
        .to.match(/^Refused/)
        .and.not.include('UPGRADE FAILED');
      expect(audit.everyWrite()).to.eql([]);
    });

    it('words a broken render as bad input, without the value, and stamps nothing for flags that Helm rejects', async () => {
      const user = await deployed();
      await user.apply(configMap('free'));
      const chart = user.chart([configMap('a'), configMap('free'), SECRET]);
      const audit = user.audit();
      const { output, report } = await exits(2, user.report(upgrade(chart, '--set-literal=p=*hunter2')));
      expect(output).to.include('unknown anchor').and.not.include('hunter2');
      expect(report.objects).to.eql([]);
      const { stderr } = await exits(2, user.adopt(upgrade(chart, '--set=p=x', '--labels=owner=me')));
      expect(stderr).to.include('reserved label');
      expect(audit.everyWrite()).to.eql([]);
    });

    it('finds the hook that stored values, the revision and a lookup make of a live object', async () => {
      const user = await scenario({ helm });
      await user.apply([configMap('a'), configMap('db-2-a', helmMarks('other', user.namespace))]);
      await ok(user.adopt(['install', 'web', user.chart(configMap('a')), '--set=prefix=db']));
      const found = '(lookup "v1" "ConfigMap" .Release.Namespace "a").metadata.name';
      const name = `{{ .Values.prefix }}-{{ .Release.Revision }}-{{ ${found} }}`;
      const hook = `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n  annotations:\n    helm.sh/hook: pre-upgrade\n`;
      const chart = user.chart([configMap('a'), hook]);
      const audit = user.audit();
      for (const flags of [
        [],
        ['--reuse-values', '--set=other=1'],
        ['--reset-then-reuse-values', '--values=/dev/stdin'],
      ]) {
        const { stderr } = await exits(3, user.adopt(upgrade(chart, '--debug', ...flags), { input: 'other: 1\n' }));
        expect(stderr).to.match(/^Refused.*db-2-a/ms);
        expect(stderr.match(/^debug: helm upgrade/gm)).to.have.length(helm === 3 ? 2 : 1);
      }
      expect(audit.everyWrite()).to.eql([]);
    });

    it('checks a chart that renders nothing too', async () => {
      const user = await deployed();
      const empty = user.chart([]);
      await ok(user.kubectl(['annotate', 'configmap/a', `${KEEP}-`]));
      expect((await exits(3, user.adopt(upgrade(empty)))).stderr).to.include('loses-adopted');
      await ok(user.kubectl(['annotate', 'configmap/a', `${KEEP}=keep`]));
      await ok(user.adopt(upgrade(empty)));
      expect(await user.uids(configMap('a'))).to.have.length(1);
    });

    it('stops at a signal during the check, and leaves the release as it was', async () => {
      const user = await deployed();
      const slow = user.write('slow.sh', '#!/bin/sh\ntouch started\nexec sleep 60\n', 0o755);
      const audit = user.audit();
      const running = user.adopt(upgrade(user.chart(configMap('b')), '--post-renderer', slow));
      await until('the render', () => existsSync(user.path('started')));
      running.child.kill('SIGTERM');
      expect((await exits(1, running)).stderr).to.include('interrupted by SIGTERM');
      expect(audit.everyWrite()).to.eql([]);
    });
  });
}
