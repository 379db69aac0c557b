import { expect } from 'chai';
import { PASSWORD } from '../../support/estate.js';
import { exits, ok } from '../../support/exec.js';
import { configMap, deployment, reading, secret } from '../../support/objects.js';
import { scenario } from '../../support/scenario.js';
import { onBothHelms } from '../../support/serving.js';

const passwordOf = async (user) => atob((await user.get('secret/login')).data.password);
const byKubectl = (user, password) =>
  ok(user.kubectl(['patch', 'secret/login', '-p', JSON.stringify({ stringData: { password } })]));

describe('a Secret of an exported chart', () => {
  const routes = {
    upgrade: (user, args) => user.adopt(args),
    'the post-renderer @slow': (user, args) => user.helmWithRenderer(args),
  };
  for (const [route, run] of Object.entries(routes))
    it(
      `is rotated through the chart and with kubectl in turn, and neither reverts the other, by ${route}`,
      onBothHelms(async (helm) => {
        const user = await scenario({ helm });
        await user.apply([deployment('web', reading('login')), secret('login')]);
        await ok(user.adopt(['export', '--to', 'web']));
        const deploy = async (password) => {
          const given = password ? ['--set', `secrets.login.password=${password}`] : ['--reset-values'];
          await ok(run(user, ['upgrade', '--install', 'web', './web', ...given]));
          return passwordOf(user);
        };
        expect(await deploy()).to.equal(PASSWORD);
        await byKubectl(user, 'first-by-hand');
        expect(await deploy('first-by-chart')).to.equal('first-by-chart');
        await byKubectl(user, 'second-by-hand');
        expect(await deploy('first-by-chart')).to.equal('second-by-hand');
        expect(await deploy()).to.equal('second-by-hand');
        expect(await deploy('first-by-chart')).to.equal('second-by-hand');
        expect(await deploy('second-by-chart')).to.equal('second-by-chart');
        await byKubectl(user, 'third-by-hand');
        expect(await deploy()).to.equal('third-by-hand');
        const input = JSON.stringify(secret('login', {}, { password: 'replaced-by-hand' }));
        await ok(user.kubectl(['replace', '-f', '-'], { input }));
        expect(await deploy('third-by-chart')).to.equal('third-by-chart');
        await ok(user.adopt(['diff', '--all']));
      }),
    );

  it(
    'is named with all the other secrets that a fresh install lacks, with flags that get through',
    onBothHelms(async (helm) => {
      const user = await scenario({ helm });
      const env = [{ name: 'DATABASE_URL', value: `pg://app:${PASSWORD}-db@db/shop` }];
      await user.apply([
        deployment('web', { container: { env } }),
        secret('login', {}, { password: PASSWORD, 'api.token': `${PASSWORD}-2` }),
        secret('mail'),
      ]);
      await ok(user.adopt(['export', '--to', 'web']));
      const install = `helm install web ./web -n ${await user.addNamespace(`${user.namespace}-new`)}`;
      const { stderr } = await exits(1, user.run('sh', ['-c', install]));
      const flags = stderr.match(/--set-string '[^']+'/g);
      expect(flags).to.have.length(4);
      await ok(user.run('sh', ['-c', `${install} ${flags.join(' ')}`]));
      const { data } = await user.get('secret/login', `${user.namespace}-new`);
      expect(data).to.eql({ password: btoa('VALUE'), 'api.token': btoa('VALUE') });
    }),
  );
});

describe('a change of shared configuration', () => {
  it('names its users in other releases, and a command that rolls them', async () => {
    const user = await scenario();
    const using = (name) => deployment(name, { container: { envFrom: [{ configMapRef: { name: 'common' } }] } });
    await ok(user.helm(['install', 'shared', user.chart(configMap('common'))]));
    await ok(user.helm(['install', 'web', user.chart([using('web'), deployment('other')])]));
    await user.apply([using('loose'), { ...using('paused'), spec: { ...using('paused').spec, paused: true } }]);
    const changed = user.chart(configMap('common', {}, { key: 'new' }));
    const { output } = await exits(4, user.adopt(['diff', 'shared', changed]));
    expect(output)
      .to.match(/Deployment\/\w+\/web \(release web\)/)
      .and.include('paused is paused');

    const deployed = await ok(user.adopt(['upgrade', 'shared', changed, '--strict']));
    await ok(user.run('sh', ['-c', /kubectl rollout restart .*? -n \w+/.exec(deployed.output)[0]]));
    const { items } = await user.get('deployments');
    const rolled = items.filter(({ spec }) => spec.template.metadata.annotations);
    expect(rolled.map(({ metadata }) => metadata.name)).to.eql(['loose', 'web']);
  });
});
