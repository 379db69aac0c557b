import { expect } from 'chai';
import { ok } from './exec.js';
import { liveMap, NAME, records, releases } from './history.js';
import { configMap } from './objects.js';
import { KEEP, RECORD } from './scenario.js';

/**
 * The commands that edit a history, each on a release "old" of two revisions that has the adopted `a`, and `b` from
 * Helm. `holds` must be true after any write, and `done` at the end.
 */
export const MOVES = {
  'upgrade --move-from': (user) => ({
    args: ['upgrade', '--install', 'new', user.chart([configMap('a'), configMap('b')]), '--move-from', 'old'],
    holds: () => onlyListedByOwner(user, ['a', 'b']),
    async done() {
      expect(await ownersOf(user)).to.eql(['new', 'new']);
      await ok(user.helm(['rollback', 'old', '1']));
      await ok(user.helm(['uninstall', 'old']));
    },
  }),
  rename: (user) => renaming(user, []),
  'rename CHART': (user, chart) => renaming(user, [chart]),
  'disown TYPE/NAME': (user) => ({
    args: ['disown', 'old', 'cm/a', 'cm/b'],
    holds: () => onlyListedByOwner(user, ['a', 'b']),
    async done() {
      expect(await ownersOf(user)).to.eql([undefined, undefined]);
      await ok(user.helm(['rollback', 'old', '1']));
      await ok(user.helm(['uninstall', 'old']));
    },
  }),
  disown: (user) => ({
    args: ['disown', 'old'],
    holds: () => onlyListedByOwner(user, ['a', 'b']),
    async done() {
      expect(await ownersOf(user)).to.eql([undefined, undefined]);
      expect(await records(user, 'old')).to.eql([]);
    },
  }),
};

function renaming(user, chart) {
  return {
    args: ['rename', 'old', 'new', ...chart],
    async holds() {
      await onlyListedByOwner(user, ['a', 'b']);
      const versions = [...(await records(user, 'old')), ...(await records(user, 'new'))].map(
        ({ body }) => body.version,
      );
      expect(versions).to.include.members([1, 2]);
    },
    async done() {
      expect(await ownersOf(user)).to.eql(['new', 'new']);
      expect(await records(user, 'old')).to.eql([]);
      expect((await records(user, 'new')).at(-1).body.config).to.eql({ size: 2 });
      const { annotations } = (await liveMap(user, 'a')).metadata;
      expect([annotations[KEEP], JSON.parse(annotations[RECORD]).release.name]).to.eql(['keep', 'new']);
      await ok(user.helm(['rollback', 'new', '1']));
    },
  };
}

/** Sets the release up, and returns the move with its checks: those of `MOVES`, and that nothing is lost. */
export async function prepareMove(user, name) {
  const objects = [configMap('a'), configMap('b')];
  const chart = user.chart(objects);
  await user.cluster.request('POST', `/api/v1/namespaces/${user.namespace}/configmaps`, objects[0]);
  await ok(user.helm(['install', 'old', user.chart(objects[1])]));
  await ok(user.adopt(['upgrade', 'old', chart, '--set', 'size=2']));
  const uids = async () =>
    (await Promise.all(['a', 'b'].map((map) => liveMap(user, map)))).map((map) => map?.metadata.uid);
  const before = await uids();
  const move = MOVES[name](user, chart);
  const andIntact = (check) => async () => {
    await check();
    await releases(user);
    expect(await uids()).to.eql(before);
  };
  return { ...move, holds: andIntact(move.holds), done: andIntact(move.done) };
}

async function ownersOf(user) {
  return Promise.all(['a', 'b'].map(async (name) => (await liveMap(user, name)).metadata.annotations?.[NAME]));
}

/** Once an object's marks no longer name "old", no revision that Helm would act on may list it. */
async function onlyListedByOwner(user, names) {
  const history = await records(user, 'old');
  if (history.at(-1)?.body.info.status === 'uninstalled') return;
  for (const name of names) {
    if ((await liveMap(user, name)).metadata.annotations?.[NAME] === 'old') continue;
    for (const { body } of history) expect(body.manifest ?? '').not.to.match(new RegExp(`name"?: ?"?${name}\\b`));
  }
}
