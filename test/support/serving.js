import { expect } from 'chai';
import { clusterWithPods } from './cluster.js';
import { until } from './exec.js';
import { deployment } from './objects.js';
import { afterTest, HELMS, scenario } from './scenario.js';

const PATHS = {
  pods: '/api/v1/@/pods',
  slices: '/apis/discovery.k8s.io/v1/@/endpointslices',
  configMaps: '/api/v1/@/configmaps',
  claims: '/api/v1/@/persistentvolumeclaims',
  secrets: '/api/v1/@/secrets',
  services: '/api/v1/@/services',
  Deployment: '/apis/apps/v1/@/deployments',
  StatefulSet: '/apis/apps/v1/@/statefulsets',
  DaemonSet: '/apis/apps/v1/@/daemonsets',
  replicaSets: '/apis/apps/v1/@/replicasets',
};

const MARKS = /helm\.sh\/|^kubectl-adopt\/|managed-by$|last-applied|^deployment\.kubernetes|^deprecated\./;

export const imageOf = (pod) => pod.spec.containers[0].image;
export const uidsOf = (objects) => objects.map(({ metadata }) => metadata.uid).sort();
const isReady = ({ metadata, status }) =>
  !metadata.deletionTimestamp && status.conditions?.some((entry) => entry.type === 'Ready' && entry.status === 'True');

export const claimTemplate = (name, storage = '1Gi', more = {}) => ({
  metadata: { name },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } }, ...more },
});

/** The workload `web`, with two pods. */
export const workload = (kind, options = {}) => ({
  ...deployment('web', {
    ...(kind !== 'DaemonSet' && { replicas: 2 }),
    ...(kind === 'StatefulSet' && { serviceName: 'web' }),
    ...options,
  }),
  kind,
});

export const job = (name, image, metadata = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name, ...metadata },
  spec: { backoffLimit: 0, template: { spec: { restartPolicy: 'Never', containers: [{ name: 'job', image }] } } },
});

export const hookJob = (when, image) =>
  job(when, image, { annotations: { 'helm.sh/hook': `${when}-install,${when}-upgrade` } });

/** Runs the test on both Helms at once, since it mostly waits for pods. */
export const onBothHelms = (test) => async () => {
  const results = await Promise.allSettled(HELMS.map(test));
  for (const [index, { reason }] of results.entries())
    if (reason) throw Object.assign(reason, { message: `Helm ${HELMS[index]}: ${reason.message}` });
};

/** A user in whose namespace these objects run, and an `App` that watches them from then on. */
export async function runningApp(helm, objects, { byHelm = false, beside, cluster } = {}) {
  const user = await scenario({ helm, cluster: cluster ?? (await clusterWithPods()) });
  if (byHelm) expect((await user.helm(['install', 'web', user.chart(objects)])).code).to.equal(0);
  else await user.apply(objects);
  if (beside) expect((await user.helm(['install', 'web', user.chart(beside)])).code).to.equal(0);
  const app = new App(user, byHelm);
  afterTest(() => app.close());
  await app.watch();
  return { user, app };
}

/** The API server's own account of a namespace. It never looks at what kubectl-adopt says. */
class App {
  /** Every change of a pod or a ConfigMap, in the order of the server's versions. */
  #events = [];
  #slices = new Map();
  #counts = [];
  #stop = new AbortController();

  constructor(user, byHelm) {
    Object.assign(this, { user, byHelm });
  }

  async list(what) {
    return (await this.user.cluster.request('GET', this.#path(what))).body.items;
  }

  async pods() {
    return (await this.list('pods')).filter(
      ({ metadata, spec }) => !metadata.deletionTimestamp && spec.restartPolicy === 'Always',
    );
  }

  async watch() {
    const { cluster } = this.user;
    const { signal } = this.#stop;
    const pods = await this.rolledOut();
    await cluster.watch(this.#path('slices'), (type, slice) => this.#count(type, slice), signal);
    const { body } = await cluster.request('GET', `/api/v1/namespaces/${this.user.namespace}/services/web`);
    const selector = Object.entries(body.spec?.selector ?? {});
    const selected = pods.filter(({ metadata }) => selector.every(([key, value]) => metadata.labels[key] === value));
    // The controller may list the last pod a second after the first, and that is no loss of an endpoint.
    if (body.spec) await until('the endpoints', () => this.endpoints >= Math.max(1, selected.length));
    this.#counts = [this.endpoints];
    for (const what of ['pods', 'configMaps'])
      await cluster.watch(this.#path(what), (type, object) => this.#events.push({ what, type, object }), signal);
    this.before = { pods: await this.pods(), claims: await this.list('claims'), content: await this.content() };
  }

  /** What the namespace's objects say, without the marks of who owns them. The uid counts where nothing may change it. */
  async content() {
    const kinds = ['configMaps', 'secrets', 'services', 'Deployment', 'StatefulSet', 'DaemonSet'];
    const own = (map) => Object.entries(map ?? {}).filter(([key]) => !MARKS.test(key));
    const entries = kinds.map(async (kind) =>
      (await this.list(kind))
        .filter(({ metadata }) => !metadata.labels?.owner)
        .map(({ metadata: { name, uid, labels, annotations }, status, ...content }) => [
          `${kind}/${name}`,
          {
            ...content,
            labels: own(labels),
            annotations: own(annotations),
            uid: content.spec?.template || this.byHelm ? undefined : uid,
          },
        ]),
    );
    return Object.fromEntries((await Promise.all(entries)).flat());
  }

  /** Waits until the old version serves, and expects every object to be as it was at the start, and no other to exist. */
  async expectAsFound() {
    expect(await this.content()).to.eql(this.before.content);
    await this.serves(imageOf(this.before.pods[0]));
    expect(uidsOf(await this.list('claims'))).to.include.members(uidsOf(this.before.claims));
    await this.expectTidy();
  }

  #count(type, slice) {
    if (slice.metadata.labels['kubernetes.io/service-name'] !== 'web') return;
    if (type === 'DELETED') this.#slices.delete(slice.metadata.name);
    else this.#slices.set(slice.metadata.name, slice);
    this.#counts.push(this.endpoints);
  }

  /** The ready endpoints of the Service `web`. */
  get endpoints() {
    const usable = [...this.#slices.values()].filter(({ ports }) => ports?.length);
    return usable.flatMap(({ endpoints }) => endpoints ?? []).filter(({ conditions }) => conditions.ready).length;
  }

  get fewestEndpoints() {
    return Math.min(...this.#counts);
  }

  /** The server's version at the first change that passes the test, or Infinity. */
  firstChange(what, test) {
    const matching = this.#events.filter((event) => event.what === what && test(event.object));
    return Math.min(...matching.map(({ object }) => Number(object.metadata.resourceVersion)));
  }

  /** The most pods that were down at one time, of those that ran at the start. */
  get mostDown() {
    const up = new Set(this.before.pods.map(({ metadata }) => metadata.name));
    let most = 0;
    for (const { type, object } of this.#events.filter(({ what }) => what === 'pods')) {
      if (type !== 'DELETED' && isReady(object)) up.add(object.metadata.name);
      else up.delete(object.metadata.name);
      most = Math.max(most, this.before.pods.length - up.size);
    }
    return most;
  }

  /** Waits until every workload has only ready pods, and `wanted` of them pass the test. Gives those pods. */
  async rolledOut(test = () => true, seconds = 60) {
    let pods = [];
    const isDone = async () => {
      const workloads = (
        await Promise.all(['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => this.list(kind)))
      ).flat();
      pods = await this.pods();
      const wanted = workloads.reduce((sum, { spec }) => sum + (spec.replicas ?? 2), 0);
      const seen = workloads.every(({ metadata, status }) => status.observedGeneration === metadata.generation);
      return (
        seen && pods.length === wanted && pods.every((pod) => isReady(pod) && pod.metadata.ownerReferences && test(pod))
      );
    };
    await until('the rollout', isDone, seconds).catch((error) => {
      const states = pods.map(
        (pod) => `${pod.metadata.name} ${imageOf(pod)} ready=${isReady(pod)} ${JSON.stringify(pod.metadata.labels)}`,
      );
      throw new Error(`${error.message}:\n${states.join('\n')}`);
    });
    return pods;
  }

  /** Waits until every pod has this image, and is an endpoint. */
  async serves(image) {
    const pods = await this.rolledOut((pod) => imageOf(pod) === image);
    await until(`${pods.length} endpoints`, () => this.endpoints === pods.length, 20);
    return pods;
  }

  /** Deletes every pod, and waits until their successors serve. Gives the images of those. */
  async replacePods() {
    const [old, counts] = [uidsOf(await this.pods()), [...this.#counts]];
    await this.user.cluster.request('DELETE', this.#path('pods'));
    const pods = await this.rolledOut(({ metadata }) => !old.includes(metadata.uid));
    await until('the endpoints of the new pods', () => this.endpoints === pods.length, 20);
    // That gap was the test's own.
    this.#counts = [...counts, this.endpoints];
    return [...new Set(pods.map(imageOf))];
  }

  /** No journal, no lease, no label of ours on a pod, and no held workload. */
  async expectTidy() {
    const everything = (await Promise.all(Object.keys(PATHS).map((what) => this.list(what)))).flat();
    const marks = everything
      .filter(({ metadata }) => !metadata.deletionTimestamp)
      .flatMap(({ metadata: { name, labels = {}, annotations = {} } }) => [
        name,
        ...Object.keys(labels),
        ...Object.keys(annotations).filter((key) => annotations[key]),
      ]);
    expect(marks.filter((mark) => /^kubectl-adopt[./](?:journal|replacement|bridge|held|lease)/.test(mark))).to.eql([]);
  }

  /** What is left running would slow every later test. */
  async close() {
    if (this.#stop.signal.aborted) return;
    this.#stop.abort();
    for (const kind of ['Deployment', 'StatefulSet', 'DaemonSet'])
      await this.user.cluster.request('DELETE', this.#path(kind));
  }

  #path(what) {
    return PATHS[what].replace('@', `namespaces/${this.user.namespace}`);
  }
}

/** Every flag that a refusal offers on a line of its own, but for those that give up on an object or a finding. */
export function remedyFlags({ stderr }) {
  return stderr
    .split('\n')
    .map((line) => line.replaceAll('--post-renderer-args=', ''))
    .filter((line) => /^ {2}--(?!skip|allow)/.test(line))
    .flatMap((line) => line.trim().split(' '));
}
