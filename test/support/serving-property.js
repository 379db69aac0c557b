import assert from 'node:assert';
import { existsSync } from 'node:fs';
import fc from 'fast-check';
import { ok } from './exec.js';
import { killedAt } from './history.js';
import { configMap, secret, service } from './objects.js';
import { forbidVersion, limit } from './policy.js';
import { RENDERER, toYaml } from './scenario.js';
import { claimTemplate, hookJob, imageOf, remedyFlags, runningApp, uidsOf, workload } from './serving.js';

/** A live app, a chart that changes it, and the promises that the service comes through, and that there is a way back. */

const weighted = (...choices) =>
  fc.oneof(...choices.map(([weight, value]) => ({ weight, arbitrary: fc.constant(value) })));
const sometimes = (oneIn) => weighted([oneIn - 1, false], [1, true]);

export const CASES = fc.record(
  {
    kind: fc.constantFrom('Deployment', 'StatefulSet', 'DaemonSet'),
    route: weighted([2, 'upgrade'], [1, 'bare'], [1, 'post-renderer']),
    release: weighted([3, 'none'], [2, 'beside'], [1, 'made it']),
    replicas: weighted([5, 2], [1, 1]),
    labels: weighted([2, 'same'], [1, 'added'], [2, 'key'], [2, 'value'], [1, 'both']),
    port: weighted([5, 'same'], [1, 'number'], [1, 'name']),
    newImage: weighted([4, true], [1, false]),
    renamed: sometimes(5),
    configuration: fc.constantFrom('same', 'changed', 'renamed'),
    claims: weighted([4, 'same'], [2, 'added'], [1, 'renamed'], [1, 'larger']),
    hook: fc.boolean(),
    exact: sometimes(4),
    failure: weighted([6, 'none'], [1, 'pre-hook'], [1, 'post-hook'], [1, 'image']),
    waits: fc.constantFrom('no', 'wait', 'atomic'),
    obstacle: weighted([12, 'none'], [1, 'old image'], [1, 'new image'], [1, 'full quota'], [1, 'exceeded quota']),
    mishap: weighted([5, 'none'], [1, 'twice'], [4, 'killed']),
    killedAfter: fc.integer({ min: 1, max: 20 }),
    next: fc.constantFrom('the same', 'another chart', 'plain Helm', 'undo', 'rollback'),
  },
  { noNullPrototype: true },
);

const OLD = { app: 'web' };
const SELECTORS = {
  same: OLD,
  added: OLD,
  key: { name: 'web' },
  value: { app: 'site' },
  both: { app: 'site', name: 'web' },
};

function objectsOf({ kind, replicas }, { selector, labels, port, image, name, settings, data, claims, env, extra }) {
  const container = {
    name,
    image,
    env,
    envFrom: [{ configMapRef: { name: settings } }],
    ports: [{ name: port.targetPort === 'web' ? 'web' : 'http', containerPort: 80 }],
  };
  const object = workload(kind, {
    labels: selector,
    container,
    ...(kind !== 'DaemonSet' && { replicas }),
    ...(kind === 'StatefulSet' && { volumeClaimTemplates: claims }),
  });
  object.spec.template.metadata = { labels };
  return [
    configMap(settings, {}, { data, ...extra }),
    secret('password', {}, { password: 'hunter2-live', ...extra }),
    service('web', { selector: labels, ports: [{ name: 'main', ...port }] }),
    object,
  ];
}

const BEFORE = {
  selector: OLD,
  labels: OLD,
  port: { port: 80, targetPort: 80 },
  image: 'app:1',
  name: 'app',
  settings: 'settings',
  data: 'old',
  claims: [claimTemplate('data')],
  env: [{ name: 'OLD', value: '1' }],
  extra: { only: 'live' },
};

function changed(drawn) {
  const selector = SELECTORS[drawn.labels];
  return {
    selector,
    labels: drawn.labels === 'added' ? { ...selector, tier: 'front' } : selector,
    port: { same: BEFORE.port, number: { port: 8080, targetPort: 80 }, name: { port: 80, targetPort: 'web' } }[
      drawn.port
    ],
    image: drawn.failure === 'image' ? 'app:broken' : drawn.newImage ? 'app:2' : 'app:1',
    name: drawn.renamed ? 'main' : 'app',
    settings: drawn.configuration === 'renamed' ? 'settings-2' : 'settings',
    data: drawn.configuration === 'same' ? 'old' : 'new',
    claims: {
      same: BEFORE.claims,
      added: [...BEFORE.claims, claimTemplate('logs')],
      renamed: [claimTemplate('store')],
      larger: [claimTemplate('data', '2Gi')],
    }[drawn.claims],
  };
}

const OWN = configMap('own');

/** Plays one case, and gives a word for how it ended. It throws if a promise is broken. */
export async function play(helm, drawn, cluster) {
  const options = { byHelm: drawn.release === 'made it', beside: drawn.release === 'beside' && OWN, cluster };
  const { user, app } = await runningApp(helm, objectsOf(drawn, BEFORE), options);
  const story = new Story(user, app, drawn);
  try {
    await story.obstruct();
    const ending = await story.deploy();
    await story.goBack();
    return ending;
  } catch (error) {
    const difference = error.expected?.['services/web'] ? JSON.stringify([error.actual, error.expected]) : '';
    throw new Error(`Helm ${helm}, ${JSON.stringify(drawn)}: ${error.message}\n${difference}\n${story.log.join('\n')}`);
  } finally {
    await app.close();
  }
}

/** What one user does, as the output tells them to. */
class Story {
  log = [];
  flags = [];
  /** A finding has said that the Service will have no endpoints for a time. */
  warned = false;

  constructor(user, app, drawn) {
    Object.assign(this, { user, app, drawn, route: drawn.route, wanted: changed(drawn) });
    const { hook, failure, waits, release, exact } = drawn;
    const hooks = [
      ...(hook || failure === 'pre-hook' ? [hookJob('pre', failure === 'pre-hook' ? 'broken' : 'migrate:2')] : []),
      ...(failure === 'post-hook' ? [hookJob('post', 'broken')] : []),
    ];
    this.own = release === 'beside' ? [OWN] : [];
    this.chart = user.chart(toYaml([...objectsOf(drawn, this.wanted), ...this.own, ...hooks]));
    // Without a wait, Helm never learns that an image is broken.
    const waiting = waits === 'atomic' ? [user.atomic] : waits === 'wait' || failure === 'image' ? ['--wait'] : [];
    this.helmFlags = [...waiting, `--timeout=${failure === 'image' ? 20 : 90}s`, '--disable-openapi-validation'];
    if (exact) this.flags.push('--exact', '--allow=secret-overwrite');
    user.env.GOGC = 'off';
  }

  async obstruct() {
    const { user, drawn } = this;
    const count = `count/${drawn.kind.toLowerCase()}s.apps`;
    if (drawn.obstacle.endsWith('image')) await forbidVersion(user, drawn.obstacle === 'old image' ? '1' : '2');
    if (drawn.obstacle.endsWith('quota')) await limit(user, { [count]: drawn.obstacle === 'full quota' ? '1' : '0' });
    if (drawn.route === 'post-renderer' && user.major === 4) await ok(user.adopt(['setup']));
  }

  async #logged(what, running) {
    const result = await running;
    this.log.push(`${what}: exit ${result.code ?? result.signal}\n${result.output}`);
    this.warned ||= result.output.includes('[no-endpoints]') && !result.output.includes('Nothing was changed');
    // A post-renderer cannot write to a stderr that is a socket, so its warnings are in its report.
    if (what.startsWith('post-renderer') && !result.signal) this.warned ||= this.#reportWarns();
    // Only `upgrade` warns before its first write. The others would have warned of these two changes, had they lived.
    if (result.signal && !what.startsWith('upgrade'))
      this.warned ||= this.drawn.port === 'name' || this.drawn.labels === 'added';
    return result;
  }

  #reportWarns() {
    const { error, objects } = existsSync(this.user.path('report.json'))
      ? this.user.readJson('report.json')
      : { error: true };
    return !error && objects.some(({ findings }) => findings.some(({ code }) => code === 'no-endpoints'));
  }

  #plainHelm(chart = this.chart) {
    return this.#logged('plain Helm', this.user.helm(['upgrade', '--install', 'web', chart, ...this.helmFlags]));
  }

  #start(chart, options) {
    const { user, route, flags, helmFlags } = this;
    if (route === 'bare') return user.adopt(['web', chart, ...flags], options);
    const upgrade = ['upgrade', '--install', 'web', chart, ...helmFlags];
    if (route === 'upgrade') return user.adopt([...upgrade, ...flags], options);
    return user.helm(
      [...upgrade, ...RENDERER, ...[...flags, '--report=report.json'].map((flag) => `--post-renderer-args=${flag}`)],
      options,
    );
  }

  /** Deploys by the route, and pastes what each refusal offers. `launch` may do harm to the run. */
  async #follow(chart, launch = (start) => start()) {
    for (let tries = 0; tries < 4; tries++) {
      const result = await this.#logged(
        `${this.route} ${this.flags.join(' ')}`,
        launch((options) => this.#start(chart, options)),
      );
      if (!/Refused: /.test(result.stderr) || /Helm failed/.test(result.stderr))
        return this.route === 'bare' && result.code === 0 ? this.#plainHelm(chart) : result;
      const moves = this.route !== 'upgrade' && result.stderr.includes('kubectl adopt upgrade --install');
      // This user accepts a gap that they are told of.
      const gap = /--allow[ =]no-endpoints/.test(result.stderr) ? ['--allow=no-endpoints'] : [];
      const flags = [...remedyFlags(result), ...gap].filter((flag) => !this.flags.includes(flag));
      // Other objects may have a remedy, and still no flag gets this one through.
      if (!moves && (flags.length === 0 || /is no way/.test(result.stderr))) return undefined;
      if (moves) this.route = 'upgrade';
      this.flags.push(...flags);
    }
    throw new Error('the remedies led nowhere');
  }

  async deploy() {
    const { user, app, drawn, chart } = this;
    const launch = {
      killed: (start) => killedAt(user, drawn.killedAfter, start),
      twice: async (start) => {
        const both = await Promise.all([start(), start()]);
        // The run that got further speaks for both.
        const rank = ({ code, stderr }) => (code === 0 ? 0 : LOST.test(stderr) ? 2 : 1);
        const [winner, loser] = both.sort((a, b) => rank(a) - rank(b));
        await this.#logged('the other run', loser);
        return winner;
      },
    }[drawn.mishap];
    let result = await this.#follow(chart, launch);
    if (!result) {
      const mayBeRefused =
        (drawn.kind === 'StatefulSet' && drawn.claims === 'renamed') || !/none|full/.test(drawn.obstacle);
      assert(mayBeRefused, 'it was refused with no way through');
      assert.deepEqual(uidsOf(await app.pods()), uidsOf(app.before.pods), 'a refusal replaced a pod');
      await app.expectAsFound();
      return 'refused';
    }
    if (result.signal && drawn.next !== 'the same') return this.#afterKill();
    const isDisturbed = result.signal || drawn.mishap === 'twice';
    // Two runs may each stop for the other.
    if (result.signal || (drawn.mishap === 'twice' && result.code !== 0 && LOST.test(result.stderr))) {
      await this.#repairAfterHelm();
      result = await this.#follow(chart);
      if (!result && drawn.failure !== 'none') return 'killed after a failure, and then refused';
      assert(result, 'the same command was refused the second time');
    }
    await this.#expectEnding(result, isDisturbed);
    return `${isDisturbed ? `${drawn.mishap}, then ` : ''}exit ${result.code}`;
  }

  /** A Helm that was killed leaves its own revision pending, which only `repair` ends. */
  async #repairAfterHelm() {
    const records = (await this.app.list('secrets')).map(({ metadata }) => metadata);
    const isHelms = ({ labels, annotations }) =>
      labels?.status?.startsWith('pending') && !annotations?.['kubectl-adopt/lease'];
    if (records.some(isHelms)) await ok(this.#logged('repair', this.user.adopt(['repair', 'web', '--older-than=0s'])));
  }

  async #afterKill() {
    const { user, app, drawn } = this;
    await this.#repairAfterHelm();
    if (drawn.next === 'another chart') {
      const chart = user.chart(
        toYaml([...objectsOf(drawn, { ...BEFORE, image: 'app:3', env: [{ name: 'OLD', value: '3' }] }), ...this.own]),
      );
      Object.assign(this, { route: 'upgrade', flags: [], helmFlags: ['--disable-openapi-validation'] });
      const result = await this.#follow(chart);
      assert(
        result ? result.code === 0 : drawn.claims !== 'same' || drawn.obstacle !== 'none',
        'another chart did not deploy',
      );
      if (result && drawn.failure !== 'image') await app.serves('app:3');
    } else if (drawn.next === 'plain Helm') {
      const { code } = await this.#plainHelm();
      if (code === 0 && drawn.claims !== 'added') await app.serves(this.wanted.image);
      // Nothing keeps plain Helm from the objects that it has made itself.
      this.warned ||= drawn.release === 'made it';
    } else {
      const args = drawn.next === 'undo' ? ['undo', 'web', this.chart] : ['rollback', 'web'];
      const { code, stderr } = await this.#logged(drawn.next, user.adopt(args));
      assert(
        code === 0 ||
          (code === 2 && /does not exist|no revision/.test(stderr)) ||
          (code === 3 && drawn.next === 'undo'),
        `${drawn.next} failed`,
      );
      await app.expectTidy();
    }
    return `killed, then ${drawn.next}`;
  }

  async #expectEnding(result, isDisturbed) {
    const { app, drawn, wanted, route } = this;
    assert.equal(result.code, drawn.failure === 'none' ? 0 : 1, 'the pasted remedy ended otherwise than it should');

    const old = uidsOf(app.before.pods);
    const firstNewPod = app.firstChange(
      'pods',
      (pod) => !old.includes(pod.metadata.uid) && imageOf(pod).startsWith('app'),
    );
    if (drawn.failure === 'pre-hook') assert.equal(firstNewPod, Infinity, 'a pod was started though the hook failed');
    else if (drawn.hook)
      assert(
        firstNewPod > app.firstChange('pods', ({ status }) => status.phase === 'Succeeded'),
        'a pod was started before the hook ended',
      );

    // Plain Helm leaves a broken rollout as it is, and its rollback a StatefulSet's broken pod. So do we where no flag of ours took part.
    const isPlain = route !== 'upgrade' && (drawn.waits !== 'atomic' || drawn.kind === 'StatefulSet');
    const isLeftBroken =
      drawn.failure === 'image' && (isPlain || /has the template of the \w+ version/.test(result.stderr));
    if (isLeftBroken && route === 'upgrade' && drawn.release !== 'made it')
      assert(drawn.waits !== 'atomic' && !/is replaced|--exact drops/.test(result.stderr), 'a broken version was left');
    if (result.code === 0) await expectChartRuns(app, drawn, wanted);
    else if (!isLeftBroken) await app.rolledOut();

    if (result.code === 1 && !isLeftBroken && !isDisturbed) {
      const said = /(?:runs|has the template of) the \w+ version \(([^,)]*)/.exec(result.stderr)?.[1];
      const images = await app.replacePods();
      if (route === 'upgrade' && wanted.image !== BEFORE.image)
        assert.deepEqual(images, [said], 'the output did not say which version serves');
      if (drawn.waits === 'atomic') assert.deepEqual(images, [BEFORE.image], 'an atomic run left the new version');
    }
    const mounted = (await app.pods()).flatMap(({ spec }) =>
      spec.volumes?.map((volume) => volume.persistentVolumeClaim?.claimName),
    );
    for (const { metadata } of app.before.claims)
      assert(isLeftBroken || mounted.includes(metadata.name), `the claim ${metadata.name} was left`);
    await app.expectTidy();
  }

  /** Whatever has happened, one command leads back to the start. */
  async goBack() {
    const { user, app, drawn } = this;
    const to = drawn.release === 'made it' ? '1' : '--as-found';
    const rollBack = (...flags) =>
      this.#logged('rollback', user.adopt(['rollback', 'web', to, '--timeout=90s', ...flags]));
    let result = await rollBack();
    // The first revision may have another selector, or lack a claim that the chart added.
    if (drawn.release === 'made it' && /no-endpoints|stalled-rollout/.test(result.stderr) && result.code === 3)
      result = await rollBack('--allow=no-endpoints,stalled-rollout');
    // Where nothing was adopted, or all was undone, there is nothing to go back from.
    assert(
      result.code === 0 || (result.code === 2 && /does not exist|has no revision/.test(result.stderr)),
      'there was no way back',
    );
    // docs/recover.md names this limit: a failed rollback of plain Helm hides what the upgrade before it has added.
    if (drawn.release === 'made it' && /^plain Helm: exit 1\n.*while rolling back/m.test(this.log.join('\n'))) return;
    // What Helm has made itself has no revision "as found", and to Helm a label that no revision lists is a live-only field.
    await (drawn.release === 'made it' && drawn.mishap === 'killed' ? app.serves(BEFORE.image) : app.expectAsFound());
    assert(this.warned || app.fewestEndpoints > 0, 'the Service had no endpoints, and no finding said so');
  }
}

/** How a run ends that has met another. */
const LOST =
  /another (?:run|operation)|already exists|changed while this run|name that is still in use|cannot be imported/;

async function expectChartRuns(app, { kind }, { image, name, settings, labels, claims }) {
  const hasClaims = ({ spec }) =>
    kind !== 'StatefulSet' ||
    claims.every(({ metadata }) => spec.volumes.some((volume) => volume.name === metadata.name));
  await app.rolledOut((pod) => {
    const [container, extra] = pod.spec.containers;
    const hasLabels = Object.entries(labels).every(([key, value]) => pod.metadata.labels[key] === value);
    return (
      !extra &&
      container.name === name &&
      container.envFrom[0].configMapRef.name === settings &&
      hasLabels &&
      hasClaims(pod)
    );
  });
  await app.serves(image);
}
