import { expect } from 'chai';
import { exits, ok } from '../../support/exec.js';
import { configMap, configMaps, helmMarks, secret } from '../../support/objects.js';
import { faultProxy } from '../../support/proxy.js';
import { lastLine, scenario } from '../../support/scenario.js';

const PHASES = ['discovery', 'list', 'read', 'identity', 'permissions', 'preflight', 'record', 'patch', 'event'];
const FAULTS = {
  429: ({ status }) => status(429, { 'retry-after': '0' }),
  503: ({ status }) => status(503),
  reset: ({ reset }) => reset(),
  hang: ({ hang }) => hang(),
  'HTML 502': ({ html }) => html(502),
  'HTML 200': ({ html }) => html(200),
};
const TIMEOUT = '--request-timeout=2s';

/** Eight ConfigMaps are read with a list, and one Secret singly. */
async function estate(objects = [...configMaps(8), secret('s')]) {
  const user = await scenario();
  const path = ({ kind }) => `/api/v1/namespaces/${user.namespace}/${kind.toLowerCase()}s`;
  const create = (object) => user.cluster.request('POST', `${path(object)}?fieldManager=kubectl-create`, object);
  await Promise.all(objects.map(create));
  const owners = async () => {
    const replies = await Promise.all(
      objects.map((object) => user.cluster.request('GET', `${path(object)}/${object.metadata.name}`)),
    );
    return replies.map(({ body }) => body.metadata.annotations?.['meta.helm.sh/release-name']);
  };
  const remove = (object) => user.cluster.request('DELETE', `${path(object)}/${object.metadata.name}`);
  const file = user.manifest(objects);
  return { user, file, args: ['web', '-f', file], owners, create, remove };
}

/** Calls `action` on the first request of a phase. */
function onFirst(wanted, action) {
  let done = false;
  return (exchange) => {
    if (exchange.phase !== wanted || done) return false;
    done = true;
    return action(exchange);
  };
}

describe('faults', () => {
  for (const [name, inject] of Object.entries(FAULTS)) {
    it(`gets through a passing ${name} in every phase${name === 'hang' ? ' @slow' : ''}`, async () => {
      const { user, args, owners } = await estate();
      const seen = new Set();
      const { env } = await faultProxy(
        user,
        (exchange) => !seen.has(exchange.phase) && seen.add(exchange.phase) && inject(exchange),
      );
      expect(lastLine(await ok(user.adopt([...args, TIMEOUT], { env })))).to.match(/^adopted=9 /);
      expect([...seen]).to.have.members(PHASES);
      expect(await owners()).to.eql(Array(9).fill('web'));
    });
  }

  for (const [name, inject] of Object.entries({
    ...FAULTS,
    401: ({ status }) => status(401),
    'HTML 404': ({ html }) => html(404),
  })) {
    it(`gives up on a lasting ${name} in any phase, with a true report, and a rerun converges${name === 'hang' ? ' @slow' : ''}`, async () => {
      const { user, args, owners } = await estate();
      // Where a list is not to be had, single reads do the work; identity and Events never stop a plain adoption.
      const phases = PHASES.filter((phase) => !['identity', 'event', name === 'HTML 404' && 'list'].includes(phase));
      await Promise.all(
        phases.map(async (phase) => {
          const { env, requests } = await faultProxy(user, (exchange) => exchange.phase === phase && inject(exchange));
          const { stderr, report } = await exits(1, user.report([...args, TIMEOUT], { env }));
          expect(stderr, phase)
            .to.include('cannot')
            .and.not.match(/\n\s+at |<html|unexpected/);
          expect(report.summary, phase).to.include({ adopted: 0, absent: 0 });
          expect(requests.length).to.be.below(120);
        }),
      );
      expect(await owners()).to.eql(Array(9).fill(undefined));
      expect(lastLine(await ok(user.adopt(args)))).to.match(/^adopted=9 /);
    });
  }

  it('waits as long as Retry-After asks', async () => {
    const { user, args } = await estate([configMap('a')]);
    const times = [];
    const { env } = await faultProxy(
      user,
      ({ phase, status }) => phase === 'read' && times.push(Date.now()) === 1 && status(429, { 'retry-after': '1' }),
    );
    await ok(user.adopt(args, { env }));
    expect(times[1] - times[0]).to.be.at.least(990);
  });

  it('reports a patch as adopted when it was applied and its reply was lost', async () => {
    const { user, args, owners } = await estate();
    const { env } = await faultProxy(
      user,
      async ({ phase, upstream, reset }) => phase === 'patch' && (await upstream()) && reset(),
    );
    expect(lastLine(await ok(user.adopt(args, { env })))).to.match(/^adopted=9 /);
    expect(await owners()).to.eql(Array(9).fill('web'));
  });

  it('reports a patch as adopted when a retry on the way has met that very patch', async () => {
    const { user, args } = await estate();
    const { env } = await faultProxy(
      user,
      async ({ phase, upstream, status }) => phase === 'patch' && (await upstream()) && status(409),
    );
    expect(lastLine(await ok(user.adopt(args, { env })))).to.match(/^adopted=9 owned=0 /);
  });

  it('says so when it cannot learn what became of a patch', async () => {
    const { user, args, owners } = await estate([configMap('a')]);
    let down = false;
    const { env } = await faultProxy(user, async ({ phase, upstream, reset }) => {
      if (phase === 'patch' && !down) down = Boolean(await upstream());
      return down && reset();
    });
    const { objects, stderr } = await exits(1, user.report(args, { env }));
    expect(objects.a.warnings[0]).to.include('may have been written');
    expect(stderr).to.include('kubectl adopt undo web').and.not.include('Nothing was changed');
    expect(await owners()).to.eql(['web']);
  });

  it('says what it stamped when it fails part-way', async () => {
    const { user, args, owners } = await estate();
    const { env } = await faultProxy(
      user,
      ({ phase, url, status }) => phase === 'patch' && url.includes('/cm-3?') && status(500),
    );
    const result = await exits(1, user.adopt([...args, '--concurrency=1'], { env }));
    expect(lastLine(result)).to.match(/^adopted=3 adoptable=6 /);
    expect(result.stderr).to.include('This run stamped 3 objects').and.not.include('cm-3 (perhaps');
    expect((await owners()).filter(Boolean)).to.have.length(3);
  });

  it('finishes with single reads when a list token expires', async () => {
    const { user, create } = await estate(configMaps(40, 'a'));
    await Promise.all(configMaps(8, 'z').map(create));
    const { env, requests } = await faultProxy(
      user,
      ({ url, status }) => url.includes('continue=') && status(410, {}, { reason: 'Expired' }),
    );
    expect(lastLine(await ok(user.adopt(['web', '-f', user.manifest(configMaps(9, 'z'))], { env })))).to.match(
      /^adopted=8 owned=0 absent=1/,
    );
    expect(requests.some(({ url }) => url.includes('continue='))).to.equal(true);
  });

  for (const [event, exit, state, owner] of [
    ['deleted', 0, 'absent', undefined],
    ['recreated', 0, 'adopted', 'web'],
    ['recreated for another release', 3, 'conflict', 'other'],
  ]) {
    it(`classifies again an object that is ${event} between read and patch`, async () => {
      const { user, args, owners, create, remove } = await estate([configMap('a')]);
      const swap = onFirst('patch', async () => {
        await remove(configMap('a'));
        if (event !== 'deleted')
          await create(configMap('a', owner === 'other' ? helmMarks('other', user.namespace) : {}));
      });
      const { objects } = await exits(
        exit,
        user.report(args, await faultProxy(user, swap).then(({ env }) => ({ env }))),
      );
      expect(objects.a.state).to.equal(state);
      expect(await owners()).to.eql([owner]);
    });
  }

  for (const phase of ['read', 'preflight', 'patch']) {
    it(`stops at SIGINT during a hung ${phase}, with a true report`, async () => {
      const { user, args, owners } = await estate();
      let count = 0;
      const { env } = await faultProxy(
        user,
        (exchange) =>
          exchange.phase === phase && ++count === (phase === 'patch' ? 4 : 1) && running.child.kill('SIGINT'),
      );
      const running = user.adopt([...args, '--concurrency=1', '--request-timeout=0', '--report=out.json'], { env });
      expect((await exits(1, running)).stderr).to.include('interrupted');
      const stamped = (await owners()).filter(Boolean).length;
      expect([stamped, user.readJson('out.json').summary.adopted]).to.eql(phase === 'patch' ? [3, 3] : [0, 0]);
    });
  }

  it('finishes quietly when stdout is closed', async () => {
    const { user, args, owners } = await estate();
    const running = user.adopt(args);
    running.child.stdout.destroy();
    expect((await ok(running)).stderr).not.to.include('EPIPE');
    expect(await owners()).to.eql(Array(9).fill('web'));
  });

  it('never lets two racing releases both adopt an object, in 50 rounds @slow', async function () {
    this.timeout(600_000);
    let splits = 0;
    for (let round = 0; round < 50; round++) {
      const objects = configMaps(6);
      const { user, file, owners } = await estate(objects);
      // Both have decided before either writes, and they start from opposite ends.
      const waiting = [];
      const { env } = await faultProxy(user, async ({ phase }) => {
        if (phase !== 'patch' || waiting.length === 2) return;
        await new Promise((go) => {
          if (waiting.push(go) === 2) for (const release of waiting) release();
        });
      });
      const runs = Object.entries({ one: file, two: round % 2 ? file : user.manifest(objects.toReversed()) }).map(
        ([name, source]) => user.report([name, '-f', source, '--no-preflight', '--concurrency=1'], { env }),
      );
      const results = await Promise.all(runs);
      const live = await owners();
      for (const { code, report, objects: reported, stderr } of results) {
        const { name } = report.release;
        expect(objects.map(({ metadata }) => reported[metadata.name].state === 'adopted')).to.eql(
          live.map((owner) => owner === name),
        );
        expect(code).to.equal(report.summary.adopted === 6 ? 0 : 3);
        if (code === 0 || report.summary.adopted === 0) continue;
        splits++;
        expect(stderr)
          .to.include(`This run stamped ${report.summary.adopted} object`)
          .and.include(`kubectl adopt undo ${name}`);
      }
    }
    expect(splits).to.be.above(0);
  });
});
