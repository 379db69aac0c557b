import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { liveMap, NAME, records, userOf } from '../../support/history.js';
import { configMap } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { HELMS, KEEP, RECORD, scenario } from '../../support/scenario.js';

const uidOf = async (user, name) => (await liveMap(user, name))?.metadata.uid;
const ownerOf = async (user, name) => (await liveMap(user, name)).metadata.annotations[NAME];
const lists = async (user, release, name, namespace) =>
  (await records(user, release, namespace)).some(({ text }) => text.includes(`name: ${name}\\n`));

const ROUTES = {
  upgrade: (user, chart, flags) => ok(user.adopt(['upgrade', '--install', 'new', chart, ...flags])),
  async 'the bare command'(user, chart, flags) {
    await ok(user.adopt(['new', chart, ...flags]));
    await ok(user.helm(['upgrade', '--install', 'new', chart]));
  },
  'the post-renderer': (user, chart, flags) =>
    ok(user.helmWithRenderer(['install', 'new', chart, ...flags.map((flag) => `--post-renderer-args=${flag}`)])),
};

describe('--move-from @slow', () => {
  for (const [route, helm, driver] of [
    ['upgrade', 3, 'configmap'],
    ['the bare command', 4, 'configmap'],
    ['the post-renderer', 4, 'secret'],
  ]) {
    it(`splits one release and merges another, out of their reach: ${route}, Helm ${helm}, ${driver}s`, async () => {
      const user = await userOf(helm, driver);
      const mono = user.chart([configMap('moved', {}, { key: 'old', extra: 'live' }), configMap('stays')]);
      await ok(user.helm(['install', 'mono', mono]));
      await ok(user.helm(['upgrade', 'mono', mono]));
      await ok(user.helm(['install', 'small', user.chart(configMap('merged'))]));
      const uids = () => Promise.all(['moved', 'merged'].map((name) => uidOf(user, name)));
      const before = await uids();

      const chart = user.chart([configMap('moved', {}, { key: 'new' }), configMap('merged')]);
      await ROUTES[route](user, chart, ['--move-from=mono', `--move-from=${user.namespace}/small`]);
      await exits(1, user.helm(['upgrade', 'mono', mono]));
      await ok(user.helm(['rollback', 'mono', '1']));
      await ok(user.helm(['uninstall', 'mono', 'small']));
      expect([await uids(), await uidOf(user, 'stays')]).to.eql([before, undefined]);
      const { data, metadata } = await liveMap(user, 'moved');
      expect([data, metadata.annotations[NAME]]).to.eql([{ key: 'new', extra: 'live' }, 'new']);
    });
  }

  it('is what a refusal points to, writes nothing in a dry run or while Helm is busy, and cleans up after --from-release', async () => {
    const user = await userOf(4, 'secret');
    const kept = configMap('kept', { annotations: { [KEEP]: 'keep' } });
    await ok(user.helm(['install', 'old', user.chart([configMap('held'), kept])]));
    const status = (value) =>
      ok(user.kubectl(['label', '--overwrite', 'secret/sh.helm.release.v1.old.v1', `status=${value}`]));
    const held = ['new', '-f', user.manifest(configMap('held'))];
    const audit = user.audit();
    for (const flags of [[], ['--from-release=old']])
      expect((await exits(3, user.adopt([...held, ...flags]))).stderr).to.include(`--move-from ${user.namespace}/old`);
    expect((await ok(user.report([...held, '--move-from=old', '--dry-run']))).objects.held.state).to.equal('adoptable');
    for (const busy of ['pending-upgrade', 'uninstalling']) {
      await status(busy);
      expect((await exits(3, user.adopt([...held, '--move-from=old']))).stderr).to.include(busy);
    }
    expect(audit.writes()).to.eql([]);
    await status('deployed');

    const take = ['new', '-f', user.manifest(kept)];
    expect((await ok(user.adopt([...take, '--from-release=old']))).stderr).to.include('--move-from');
    expect(await lists(user, 'old', 'kept')).to.equal(true);
    await ok(user.adopt([...take, '--move-from=old']));
    expect([await lists(user, 'old', 'kept'), await lists(user, 'old', 'held')]).to.eql([false, true]);
  });

  it('keeps the old release from deleting an object that the new one has unguarded', async () => {
    const user = await userOf(3, 'secret');
    await user.apply(configMap('x'));
    const [both, without] = [[configMap('x'), configMap('y')], configMap('y')].map((objects) => user.chart(objects));
    for (const [from, to] of [
      ['--from-release', 'q'],
      ['--move-from', 'p'],
    ]) {
      await ok(user.adopt(['upgrade', '--install', 'r', both, '--move-from=q']));
      const uid = await uidOf(user, 'x');
      await ok(user.adopt(['install', to, user.chart(configMap('x')), from, 'r']));
      await ok(user.adopt(['unguard', to]));
      const { code } = await user.adopt(['upgrade', 'r', without]);
      expect([code, await uidOf(user, 'x')]).to.eql([from === '--move-from' ? 0 : 3, uid]);
    }
  });

  it('stamps nothing when Helm writes the old release meanwhile', async () => {
    const user = await userOf(3, 'secret');
    const chart = user.chart(configMap('x'));
    await ok(user.helm(['install', 'old', chart]));
    let raced;
    const { env } = await faultProxy(user, async ({ method, upstream, reset }) => {
      if (method !== 'PUT' || raced) return false;
      await upstream();
      raced = await ok(user.helm(['upgrade', 'old', chart]));
      return reset();
    });
    const move = ['new', '-f', user.manifest(configMap('x')), '--move-from=old'];
    await exits(1, user.adopt(move, { env }));
    expect(await ownerOf(user, 'x')).to.equal('old');
    await ok(user.adopt(move));
    expect([await ownerOf(user, 'x'), await lists(user, 'old', 'x')]).to.eql(['new', false]);
  });

  it('finds the history where Flux keeps it', async () => {
    const user = await userOf(3, 'secret');
    const flux = await user.addNamespace(`${user.namespace}-flux`);
    const labels = { 'helm.toolkit.fluxcd.io/name': 'old', 'helm.toolkit.fluxcd.io/namespace': flux };
    await ok(user.helm(['install', 'old', user.chart(configMap('x', { labels }))]));
    const [{ record }] = await records(user, 'old');
    const { name, labels: recordLabels } = record.metadata;
    await user.cluster.request('POST', `/api/v1/namespaces/${flux}/secrets`, {
      ...record,
      metadata: { name, labels: recordLabels },
    });
    await user.cluster.request('DELETE', `/api/v1/namespaces/${user.namespace}/secrets/${name}`);

    const take = ['new', '-f', user.manifest(configMap('x')), '--from=flux'];
    expect((await exits(3, user.adopt([...take, '--from-release=old']))).output).not.to.include('no longer exists');
    await ok(user.adopt([...take, '--move-from=old']));
    expect([await ownerOf(user, 'x'), await lists(user, 'old', 'x', flux)]).to.eql(['new', false]);
  });

  it('keeps the record small through eleven moves, and undo gives the object back', async () => {
    const user = await userOf(4, 'secret');
    await user.apply(configMap('x'));
    const file = user.manifest(configMap('x'));
    await ok(user.adopt(['r0', '-f', file]));
    const sizes = [];
    for (let move = 1; move <= 11; move++) {
      await ok(user.adopt([`r${move}`, '-f', file, '--move-from', `r${move - 1}`]));
      sizes.push((await liveMap(user, 'x')).metadata.annotations[RECORD].length);
    }
    expect(sizes.at(-1)).to.be.below(Math.min(sizes[4] + 100, 8192));
    await ok(user.adopt(['undo', 'r11', '-f', file]));
    const { annotations } = (await liveMap(user, 'x')).metadata;
    expect([annotations[NAME], annotations[KEEP], JSON.parse(annotations[RECORD]).release.name]).to.eql([
      'r10',
      'keep',
      'r10',
    ]);
  });
});

describe('--from-release @slow', () => {
  for (const helm of HELMS) {
    it(`takes what the old manifests keep, and only those releases' objects, Helm ${helm}`, async () => {
      const user = await scenario({ helm });
      const [front, back, foreign] = ['front', 'back', 'foreign'].map((name) =>
        configMap(name, { annotations: { [KEEP]: 'keep' } }),
      );
      for (const object of [front, back, foreign])
        await ok(user.helm(['install', object.metadata.name, user.chart(object)]));
      const take = (...objects) => ['new', '-f', user.manifest(objects), '--from-release=front', '--from-release=back'];
      const { report } = await exits(3, user.report(take(front, back, foreign)));
      expect(report.objects.map(({ state }) => state)).to.eql(['adoptable', 'adoptable', 'conflict']);
      expect((await ok(user.adopt(take(front, back)))).stderr).to.include('takes it back');
      await ok(user.helm(['uninstall', 'front', 'back']));
      expect([await ownerOf(user, 'front'), await ownerOf(user, 'back')]).to.eql(['new', 'new']);
    });
  }
});
