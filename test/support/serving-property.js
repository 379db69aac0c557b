import assert from 'node:assert';
import fc from 'fast-check';
import { configMap, service } from './objects.js';
import { toYaml } from './scenario.js';
import { claimTemplate, hookJob, imageOf, remedyFlags, runningApp, uidsOf, workload } from './serving.js';

/** A live app, a chart that changes it, and the promise that the service comes through. */

const weighted = (...choices) =>
  fc.oneof(...choices.map(([weight, value]) => ({ weight, arbitrary: fc.constant(value) })));
const sometimes = (oneIn) => weighted([oneIn - 1, false], [1, true]);

export const CASES = fc.record(
  {
    kind: fc.constantFrom('Deployment', 'StatefulSet', 'DaemonSet'),
    byHelm: sometimes(3),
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

function objectsOf({ kind, replicas }, { selector, labels, port, image, name, settings, data, claims, env }) {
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
    configMap(settings, {}, { data }),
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

/** Plays one case, and gives a word for how it ended. It throws if a promise is broken. */
export async function play(helm, drawn, cluster) {
  const { user, app } = await runningApp(helm, objectsOf(drawn, BEFORE), { byHelm: drawn.byHelm, cluster });
  const log = [];
  try {
    return await deployAndWatch(user, app, drawn, log);
  } catch (error) {
    throw new Error(`Helm ${helm}, ${JSON.stringify(drawn)}: ${error.message}\n${log.join('\n')}`);
  } finally {
    await app.close();
  }
}

async function deployAndWatch(user, app, drawn, log) {
  const wanted = changed(drawn);
  const hooks = [
    ...(drawn.hook || drawn.failure === 'pre-hook'
      ? [hookJob('pre', drawn.failure === 'pre-hook' ? 'broken' : 'migrate:2')]
      : []),
    ...(drawn.failure === 'post-hook' ? [hookJob('post', 'broken')] : []),
  ];
  const chart = user.chart(toYaml([...objectsOf(drawn, wanted), ...hooks]));
  // Without a wait, Helm never learns that an image is broken.
  const waits =
    drawn.waits === 'atomic' ? [user.atomic] : drawn.waits === 'wait' || drawn.failure === 'image' ? ['--wait'] : [];
  const given = [
    ...waits,
    `--timeout=${drawn.failure === 'image' ? 12 : 60}s`,
    '--disable-openapi-validation',
    ...(drawn.exact ? ['--exact'] : []),
  ];
  const deploy = async (flags) => {
    const result = await user.adopt(
      ['upgrade', '--install', 'web', chart, '--report=report.json', ...given, ...flags],
      { env: { GOGC: 'off' } },
    );
    log.push(`${flags.join(' ')}: exit ${result.code}\n${result.output}`);
    return result;
  };

  let result = await deploy([]);
  if (result.code === 3) {
    assert.deepEqual(uidsOf(await app.pods()), uidsOf(app.before.pods), 'a refusal replaced a pod');
    const flags = remedyFlags(result);
    // Other objects may have a remedy, and still no flag gets this one through.
    if (flags.length === 0 || /is no way/.test(result.stderr)) {
      assert(drawn.kind === 'StatefulSet' && drawn.claims === 'renamed', 'it was refused with no way through');
      return 'refused';
    }
    result = await deploy(flags);
  }
  assert.equal(result.code, drawn.failure === 'none' ? 0 : 1, 'the pasted remedy ended otherwise than it should');
  const { objects } = user.readJson('report.json');
  const warned = objects.some(({ findings }) => findings.some(({ code }) => code === 'no-endpoints'));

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

  // Plain Helm leaves a broken rollout as it is, and so do we where no flag of ours took part.
  const isLeftBroken = drawn.failure === 'image' && /has the template of the new version/.test(result.stderr);
  if (isLeftBroken)
    assert(drawn.waits !== 'atomic' && !/is replaced|--exact drops/.test(result.stderr), 'a broken version was left');
  else if (result.code === 0) await expectChartRuns(app, drawn, wanted);
  else await app.rolledOut();
  assert(warned || app.fewestEndpoints > 0, 'the Service had no endpoints, and no finding said so');

  if (result.code === 1 && !isLeftBroken) {
    const said = /(?:runs|has the template of) the \w+ version \(([^,)]*)/.exec(result.stderr)?.[1];
    const images = await app.replacePods();
    if (wanted.image !== BEFORE.image) assert.deepEqual(images, [said], 'the output did not say which version serves');
    if (drawn.waits === 'atomic') assert.deepEqual(images, [BEFORE.image], 'an atomic run left the new version');
  }
  const claims = await app.list('claims');
  const mounted = (await app.pods()).flatMap(({ spec }) =>
    spec.volumes.map((volume) => volume.persistentVolumeClaim?.claimName),
  );
  for (const { metadata } of app.before.claims)
    assert(
      uidsOf(claims).includes(metadata.uid) && (isLeftBroken || mounted.includes(metadata.name)),
      `the claim ${metadata.name} was left`,
    );
  await app.expectTidy();
  return `exit ${result.code}${log.length > 1 ? ' after a remedy' : ''}${app.fewestEndpoints === 0 ? ', with a gap that a finding named' : ''}`;
}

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
