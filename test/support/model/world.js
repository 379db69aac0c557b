import { randomBytes } from 'node:crypto';
import { createRequire } from 'node:module';
import { gunzipSync } from 'node:zlib';
import { parseAllDocuments } from 'yaml';
import { ok } from '../exec.js';
import { installCrd } from '../objects.js';
import { KEEP, RECORD, scenario, toYaml } from '../scenario.js';
import { chartObjects, ESTATE, NAMES } from './charts.js';

const library = createRequire(import.meta.url)('../../../dist/index.cjs');
const MARKER = 'kubectl-adopt/guarded';

/** What all sequences on one Helm share: a user with their caches and charts, and a tally of the steps' outcomes. */
export async function stageFor(helm, cluster) {
  const user = await scenario({ helm, cluster });
  await installCrd(user);
  // Helm lives for a moment only, so collecting its garbage is wasted time.
  user.env.GOGC = 'off';
  const charts = new Map();
  const stage = {
    user,
    tally: {},
    chart({ lists, fails }) {
      const key = `${lists} ${fails}`;
      if (!charts.has(key)) charts.set(key, user.chart(chartObjects({ lists, fails })));
      return charts.get(key);
    },
    newWorld: (start) => new World(stage).begin(start),
  };
  return stage;
}

/** A namespace with the estate in it, in which real Helm and kubectl-adopt take the steps of one sequence. */
class World {
  namespace = `m${randomBytes(5).toString('hex')}`;
  release = 'web';
  /** The release that the objects were last moved from. */
  former;
  #renames = 0;
  #locks = new Set();

  constructor(stage) {
    this.stage = stage;
    this.user = stage.user;
  }

  async begin({ installed, usersKeep }) {
    await this.user.addNamespace(this.namespace);
    for (const name of NAMES) await this.#create(name, usersKeep ? { [KEEP]: 'keep' } : undefined);
    if (installed) await ok(this.#helm('install', this.release, this.stage.chart({ lists: [] }), UNVALIDATED));
    return this;
  }

  /** `{ok, output}`. A step may fail or be refused: what counts is the state that it leaves. */
  async take(step, state) {
    const { code, output } = await this.#run(step, state);
    const kind = [step.do, step.route, step.fails && 'failing', `exit ${code}`].filter(Boolean).join(' ');
    this.stage.tally[kind] = (this.stage.tally[kind] ?? 0) + 1;
    return { ok: code === 0, output };
  }

  async #run(step, { revisions }) {
    const { release } = this;
    switch (step.do) {
      case 'deploy':
        return this.#deploy(step);
      case 'rollback': {
        const { number } = revisions.at(-1 - step.back) ?? revisions[0];
        if (step.route) return this.#call('rollback', { revision: number });
        return this.#helm('rollback', release, String(number), ...this.#applyFlags(step));
      }
      case 'kubectl':
        return this.#erase(step);
      case 'uninstall':
        return this.#helm('uninstall', release, ...(step.keepHistory ? ['--keep-history'] : []));
      case 'loseHistory':
        await this.#request('DELETE', this.#records);
        return { code: 0, output: '' };
      case 'lock':
      case 'unlock':
        this.#locks.add(`kubectl-adopt-lock.${this.namespace}.${release}`);
        return this.#call('lock', { remove: step.do === 'unlock' });
      case 'disown':
        return this.#call('disown', {
          objects: step.lists.map((name) => `${ESTATE[name].rendered.kind}/${name}`),
          backup: this.user.path(`${this.namespace}-history.yaml`),
        });
      case 'rename':
      case 'move':
        return this.#handOver(step);
      case 'former':
        return this.#helm(step.command, this.former, ...(step.command === 'rollback' ? ['1'] : []));
      default:
        return this.#call(step.do, { manifests: toYaml(step.lists.map((name) => ESTATE[name].rendered)) });
    }
  }

  /** As `kubectl rollout undo`, `kubectl replace` and `kubectl annotate` do. A lock may refuse it. */
  async #erase({ erases, lists }) {
    const metadata = {
      annotations: erases === 'keep' ? { [KEEP]: null } : null,
      ...(erases === 'metadata' && { labels: null }),
    };
    for (const name of lists) {
      const path = `${ESTATE[name].collection(this.namespace)}/${name}?fieldManager=kubectl`;
      await this.user.cluster.request('PATCH', path, { metadata }, 'application/merge-patch+json');
    }
    return { code: 0, output: '' };
  }

  /** The sequence goes on with the new release if that has taken over. */
  async #handOver(step) {
    const [from, to] = [this.release, `web${++this.#renames}`];
    const result = await (step.do === 'rename'
      ? this.#call('rename', { to })
      : this.#deploy({ ...step, route: 'upgrade' }, { release: to, moveFrom: [from] }));
    const { objects } = await this.read();
    if (result.code === 0 || NAMES.some((name) => objects[name]?.owner === to)) {
      this.release = to;
      if (step.do === 'move') this.former = from;
    }
    return result;
  }

  #deploy(step, options) {
    const chart = this.stage.chart(step);
    const helmArgs = [UNVALIDATED, ...this.#applyFlags(step), ...(step.fails && step.atomic ? [this.user.atomic] : [])];
    if (step.route === 'upgrade')
      return this.#call('upgrade', { chart, install: true, helmArgs, allow: ['helm-fails'], ...options });
    const args = ['upgrade', '--install', this.release, chart, ...helmArgs];
    return step.route === 'plain' ? this.#helm(...args) : this.user.helmWithRenderer([...args, '-n', this.namespace]);
  }

  #applyFlags({ force, clientSide }) {
    if (this.user.major === 3) return force ? ['--force'] : [];
    return [...(force ? ['--force-replace'] : []), ...(force || clientSide ? ['--server-side=false'] : [])];
  }

  #helm(...args) {
    return this.user.helm([...args, '-n', this.namespace]);
  }

  /** In this process, which spares each step the start of Node. */
  #call(name, options) {
    const { release, namespace, user } = this;
    return library[name]({ release, namespace, env: user.env, ...options }).then(
      () => ({ code: 0, output: '' }),
      (error) => ({ code: error.exit, output: `${error.message}\n${error.cause?.stack ?? ''}` }),
    );
  }

  /** The estate as it is live, and as each of the release's revisions lists it, oldest first. */
  async read() {
    const objects = {};
    for (const name of NAMES) {
      const { collection, liveOnly } = ESTATE[name];
      const live = await this.#request('GET', `${collection(this.namespace)}/${name}`);
      const annotations = live?.metadata.annotations ?? {};
      objects[name] = live && {
        uid: live.metadata.uid,
        owner: annotations['meta.helm.sh/release-name'],
        keep: annotations[KEEP] === 'keep',
        remembers: RECORD in annotations || MARKER in annotations || hasOurKeep(live),
        liveOnly: live[liveOnly[0]]?.[liveOnly[1]] === 'live',
      };
    }
    const revisions = (await this.#request('GET', this.#records)).items.map(revisionOf);
    revisions.sort((a, b) => a.number - b.number);
    return { helm: this.user.major, release: this.release, former: this.former, objects, revisions };
  }

  /** Puts back what a step was allowed to lose, so that the steps after it have something to lose again. */
  async replenish(state) {
    const depleted = NAMES.filter((name) => !state.objects[name]?.liveOnly);
    for (const name of depleted) {
      const { collection, liveOnly } = ESTATE[name];
      const path = `${collection(this.namespace)}/${name}?fieldManager=operator`;
      if (state.objects[name]) await this.#request('PATCH', path, { [liveOnly[0]]: { [liveOnly[1]]: 'live' } });
      else await this.#create(name);
    }
    return depleted.length > 0 ? this.read() : state;
  }

  /** Each policy that is left would slow every later request. */
  async close() {
    for (const name of this.#locks)
      for (const plural of ['validatingadmissionpolicybindings', 'validatingadmissionpolicies'])
        await this.#request('DELETE', `/apis/admissionregistration.k8s.io/v1/${plural}/${name}`);
  }

  get #records() {
    return `/api/v1/namespaces/${this.namespace}/secrets?labelSelector=owner=helm,name=${this.release}`;
  }

  #create(name, annotations) {
    const { rendered, collection, liveOnly } = ESTATE[name];
    const [section, key] = liveOnly;
    const body = { ...rendered, metadata: { name, annotations }, [section]: { ...rendered[section], [key]: 'live' } };
    return this.#request('POST', `${collection(this.namespace)}?fieldManager=kubectl-client-side-apply`, body);
  }

  async #request(method, path, body) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : undefined;
    const reply = await this.user.cluster.request(method, path, body, type);
    if (reply.status === 404) return undefined;
    if (reply.status >= 300) throw new Error(`${method} ${path}: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }
}

/** Fetching and parsing the server's OpenAPI document is most of what a small upgrade costs. */
const UNVALIDATED = '--disable-openapi-validation';

function hasOurKeep({ metadata: { managedFields = [], annotations } }) {
  const claimsKeep = ({ manager, fieldsV1 }) =>
    manager === 'kubectl-adopt' && fieldsV1['f:metadata']?.['f:annotations']?.[`f:${KEEP}`];
  return annotations?.[KEEP] === 'keep' && managedFields.some(claimsKeep);
}

function revisionOf({ metadata, data }) {
  const packed = Buffer.from(Buffer.from(data.release, 'base64').toString(), 'base64');
  const { version, info, manifest, apply_method: method } = JSON.parse(gunzipSync(packed));
  const lists = {};
  for (const document of parseAllDocuments(manifest)) {
    const { name, annotations } = document.toJS()?.metadata ?? {};
    if (NAMES.includes(name))
      lists[name] = { keep: annotations?.[KEEP] === 'keep', marker: Boolean(annotations?.[MARKER]) };
  }
  return { uid: metadata.uid, number: version, status: info.status, clientSide: method !== 'ssa', lists };
}
