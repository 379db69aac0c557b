import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { liveMap, NAME, paste, records, releases, userOf } from '../../support/history.js';
import { configMap, deployment, failing } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { KEEP, RECORD } from '../../support/scenario.js';

const BIG = '9007199254740993';
const sized = configMap(
  'sized',
  {},
  { size: '{{ .Values.size }}', colour: '{{ .Values.colour }}', up: '{{ .Release.IsUpgrade }}' },
);

describe('rename @slow', () => {
  for (const [helm, driver] of [
    [3, 'configmap'],
    [4, 'secret'],
  ]) {
    it(`carries history, values and guards over, and touches only marks: Helm ${helm}, ${driver}s`, async () => {
      const user = await userOf(helm, driver);
      const objects = [configMap('adopted'), deployment('api'), sized];
      const chart = user.chart(objects);
      await user.apply(objects[0]);
      await ok(user.adopt(['install', 'old', chart, '--set', `size=1,big=${BIG}`, '--labels', 'team=shop']));
      // A replace puts the record in the stored manifest.
      const replace = helm === 3 ? ['--force'] : ['--force-replace', '--server-side=false'];
      await ok(user.adopt(['upgrade', 'old', chart, '--set', `size=2,big=${BIG}`, ...replace]));
      const [live, before] = [await user.live(objects), await records(user, 'old')];
      expect(before[1].body.manifest).to.include(RECORD);

      const audit = user.audit();
      const dry = await ok(user.report(['rename', 'old', 'new', '--dry-run']));
      expect(dry.report).to.deep.include({ revisions: [2, 1], to: { name: 'new', namespace: user.namespace } });
      expect([dry.report.summary.renamable, audit.everyWrite()]).to.eql([3, []]);
      // The storage is found without HELM_DRIVER.
      await ok(user.adopt(['rename', 'old', 'new', '--reason', 'TICKET-1'], { env: { HELM_DRIVER: undefined } }));
      expect(audit.writes().slice(-2)).to.eql([1, 2].map((n) => `delete ${driver}s/sh.helm.release.v1.old.v${n}`));

      const after = await records(user, 'new');
      expect(after[0].text).to.equal(before[0].text.replace('"name":"old"', '"name":"new"'));
      expect(after[1].text).to.include(`"big":${BIG}`);
      expect(after[1].record.metadata.labels).to.eql({ ...before[1].record.metadata.labels, name: 'new' });
      const essence = ({ metadata: { uid }, spec, data }) => ({ uid, spec, data });
      expect((await user.live(objects)).map(essence)).to.eql(live.map(essence));
      expect(await releases(user)).to.eql(['new']);
      expect((await ok(user.kubectl(['get', 'events']))).stdout).to.match(/Renamed from .*old.* by admin: TICKET-1/);

      // Helm writes the stored record to the object again, and undo goes by it.
      await ok(user.helm(['rollback', 'new', '2']));
      const { annotations } = (await liveMap(user, 'adopted')).metadata;
      expect(annotations).to.include({ [NAME]: 'new', [KEEP]: 'keep' });
      expect(JSON.parse(annotations[RECORD]).release.name).to.equal('new');
      await ok(user.helm(['uninstall', 'new']));
      await ok(user.adopt(['undo', 'new', '-f', user.manifest(objects[0])]));
      expect((await liveMap(user, 'adopted')).metadata.annotations?.[NAME]).to.equal(undefined);
    });
  }

  it('deploys the stored values plus those given, and after a failed deploy the old release can delete nothing', async () => {
    const user = await userOf(4, 'configmap');
    const chart = user.chart(sized);
    await ok(user.helm(['install', 'old', chart, '--set', 'size=2,colour=red']));
    const { uid } = (await liveMap(user, 'sized')).metadata;
    const audit = user.audit();
    await exits(3, user.adopt(['rename', 'old', 'new', user.chart([sized, failing])]));
    const dropped = await exits(3, user.adopt(['rename', 'old', 'new', user.chart(configMap('{{ .Release.Name }}'))]));
    expect(dropped.stderr).to.include(`would be created anew as ConfigMap/${user.namespace}/new`);
    expect(audit.everyWrite()).to.eql([]);

    const badHook = { ...failing, metadata: { name: 'hook', annotations: { 'helm.sh/hook': 'pre-upgrade' } } };
    const { stderr } = await exits(1, user.adopt(['rename', 'old', 'new', user.chart([sized, badHook])]));
    expect(stderr).to.include('run the same command again');
    await ok(user.helm(['uninstall', 'old']));
    const options = { input: 'colour: blue', env: { HELM_DRIVER: undefined } };
    await ok(user.report(['rename', 'old', 'new', chart, '-f', '-'], options));
    expect(await liveMap(user, 'sized')).to.deep.nested.include({
      'metadata.uid': uid,
      data: { size: '2', colour: 'blue', up: 'true' },
    });
  });

  it('moves only the records to another namespace, and refuses where objects would be created anew', async () => {
    const user = await userOf(3, 'secret');
    const home = await user.addNamespace(`${user.namespace}-home`);
    const [loose, pinned] = [{}, { namespace: user.namespace }].map((metadata) => user.chart(configMap('x', metadata)));
    await ok(user.helm(['install', 'web', loose]));
    await user.apply(configMap('x'), ['-n', home]);
    const move = (...rest) => user.adopt(['rename', 'web', 'web', '--to-namespace', home, ...rest]);
    const audit = user.audit();
    expect((await exits(3, move())).stderr).to.include('create it anew');
    expect((await exits(3, move(loose))).stderr).to.include(`would be created anew as ConfigMap/${home}/x`);
    expect((await exits(2, move(pinned, '--to-namespace', 'nowhere'))).stderr).to.include('"nowhere" does not exist');
    expect(audit.everyWrite()).to.eql([]);

    expect((await ok(move(pinned))).stderr).to.include('stays where it is');
    await ok(user.helm(['rollback', 'web', '1', '-n', home]));
    expect((await liveMap(user, 'x')).metadata.annotations).to.include({ 'meta.helm.sh/release-namespace': home });
    // Back again with no chart, since every revision now names the namespace.
    await ok(user.adopt(['rename', 'web', 'web', '-n', home, '--to-namespace', user.namespace]));
    await ok(user.helm(['uninstall', 'web']));
    expect(await liveMap(user, 'x')).to.equal(undefined);
    expect((await liveMap(user, 'x', home)).metadata.annotations).not.to.have.property(NAME);
  });

  it('writes nothing for a name that is taken, missing or pending, and stops when Helm writes meanwhile', async () => {
    const user = await userOf(3, 'secret');
    const chart = user.chart(configMap('x'));
    await ok(user.helm(['install', 'old', chart]));
    await ok(user.helm(['install', 'taken', user.chart(configMap('y'))]));
    const audit = user.audit();
    await exits(3, user.adopt(['rename', 'old', 'taken']));
    for (const args of [
      ['none', 'taken'],
      ['old', 'old'],
      ['old', 'Bad_Name'],
      ['old', 'new', '--set', 'a=b'],
    ])
      await exits(2, user.adopt(['rename', ...args]));
    await ok(user.kubectl(['label', '--overwrite', 'secret/sh.helm.release.v1.old.v1', 'status=pending-install']));
    const { stderr } = await exits(3, user.adopt(['rename', 'old', 'new']));
    expect(audit.writes()).to.eql([]);
    await ok(paste(user, stderr, /repair/));

    let writes = 0;
    const { env } = await faultProxy(user, async ({ method }) => {
      if (method === 'PUT' && ++writes === 1) await ok(user.helm(['upgrade', 'old', chart, '--set', 'late=1']));
    });
    await exits(1, user.adopt(['rename', 'old', 'new'], { env }));
    expect((await liveMap(user, 'x')).metadata.annotations[NAME]).to.equal('old');
    await ok(user.adopt(['rename', 'old', 'new']));
    const history = (await records(user, 'new')).map(({ body }) => [body.info.status, body.config]);
    expect(history).to.eql([
      ['superseded', undefined],
      ['deployed', { late: 1 }],
    ]);
  });
});
