/**
 * The dry run against the real run, with real Helm as the oracle. A case is a live state and a changed chart, drawn from the
 * fields that Helm's merge gets wrong. Each value that a version may drop starts with "t-" or is above 1000, so that a
 * search of the live object finds what should be gone.
 */

import { expect } from 'chai';
import fc from 'fast-check';
import { differences } from '../../src/objects/compare/compare.ts';
import { contentOf } from '../../src/objects/compare/normalise.ts';
import { formatPath } from '../../src/objects/compare/path.ts';
import { Schema } from '../../src/objects/compare/schema.ts';
import { permissionsOf, verbsByTarget } from '../../src/objects/permissions.js';
import { exits, ok } from './exec.js';
import { wholeCommand } from './findings.js';
import { crd, deployment, failing, installCrd, object, rbacObject, service, widget } from './objects.js';
import { scenario } from './scenario.js';

const GROUP = 'differential.test';
const [tcp, udp] = ['TCP', 'UDP'].map((protocol) => ({ name: `t-${protocol.toLowerCase()}`, protocol }));
const variable = (name, value) => ({ name: `t-${name}`, value });
const fromField = { name: 't-a', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } };
const spread = (whenUnsatisfiable, maxSkew) => ({ topologyKey: 'zone', whenUnsatisfiable, maxSkew });
const portLists = (key) => [
  [{ ...tcp, [key]: 1443 }],
  [{ ...udp, [key]: 1443 }],
  [
    { ...tcp, [key]: 1443 },
    { ...udp, [key]: 1443 },
  ],
  [
    { ...udp, [key]: 1443 },
    { ...tcp, [key]: 1443 },
    { name: 't-web', [key]: 1080 },
  ],
  [
    { name: 't-web', [key]: 1080 },
    { ...tcp, [key]: 1443 },
  ],
];
const POD = '/spec/template/spec';
const set = (path, value) => [{ op: 'add', path, value }];

/** For each object: the choices for each of its fields, how to build it from those, and edits by hand as JSON patches. */
const KINDS = {
  deployments: {
    choices: {
      image: ['app:1', 'app:2'],
      env: [
        undefined,
        [variable('a', 't-1')],
        [variable('a', 't-2'), variable('b', 't-3')],
        [variable('b', 't-3'), fromField],
        [variable('c', 't-4')],
        [variable('a', 't-1'), variable('b', 't-3'), variable('a', 't-5')],
      ],
      ports: [undefined, undefined, ...portLists('containerPort')],
      livenessProbe: [undefined, { httpGet: { port: 1081 } }, { tcpSocket: { port: 1082 } }],
      strategy: [undefined, undefined, { type: 'Recreate' }, { rollingUpdate: { maxSurge: 1003 } }],
      volumes: [
        undefined,
        [{ name: 't-v', emptyDir: {} }],
        [{ name: 't-v', configMap: { name: 't-cm', optional: true } }],
      ],
      imagePullSecrets: [undefined, undefined, undefined, [{}], [{ name: 't-pull' }]],
      topologySpreadConstraints: [
        undefined,
        undefined,
        undefined,
        [spread('DoNotSchedule', 1004)],
        [spread('DoNotSchedule', 1004), spread('ScheduleAnyway', 1005)],
      ],
      nodeSelector: [undefined, { 't-disk': 't-ssd' }],
    },
    build: ({ image, env, ports, livenessProbe, strategy, ...pod }) =>
      deployment('web', { container: { image, env, ports, livenessProbe }, pod, strategy }),
    edits: [
      set(`${POD}/containers/0/env`, [variable('a', 'by-hand')]),
      set(`${POD}/containers/0/env/-`, { name: 'HAND', value: 'by-hand' }),
      set(`${POD}/containers/0/image`, 'app:hotfix'),
      set(`${POD}/containers/0/livenessProbe`, { exec: { command: ['by-hand'] } }),
      set(`${POD}/nodeSelector/t-disk`, 'by-hand'),
    ],
  },
  services: {
    choices: { ports: portLists('port'), type: [undefined, undefined, 'NodePort'], note: [undefined, 't-note'] },
    build: ({ note, ...spec }) => ({
      ...service('web', spec),
      metadata: { name: 'web', annotations: note && { [note]: 'yes' } },
    }),
    edits: [
      set('/spec/ports/-', { name: 'by-hand', port: 99 }),
      set('/spec/ports/0/targetPort', 98),
      set('/spec/ports/-', { name: 'by-hand', port: 1443, protocol: 'SCTP' }),
    ],
  },
  secrets: {
    choices: {
      keys: [['a'], ['a', 'b'], ['b', 'c']],
      value: ['first-value', 'second-value'],
      part: ['data', 'stringData'],
    },
    build: ({ keys, value, part }) =>
      object('v1', 'Secret', 'web', {
        [part]: Object.fromEntries(keys.map((key) => [`t-${key}`, part === 'data' ? btoa(value) : value])),
      }),
    edits: [set('/data/hand', btoa('another-password')), [{ op: 'remove', path: '/data/t-a' }]],
  },
  configmaps: {
    choices: { data: [undefined, { 't-a': 't-1' }, { 't-a': 't-2', 't-b': 't-3' }] },
    build: (fields) => object('v1', 'ConfigMap', 'web', fields),
    edits: [set('/data/hand', 'by-hand'), set('/data/t-b', 'by-hand')],
  },
  poddisruptionbudgets: {
    choices: { limit: [{ minAvailable: 1001 }, { maxUnavailable: 1002 }] },
    build: ({ limit }) =>
      object('policy/v1', 'PodDisruptionBudget', 'web', {
        spec: { ...limit, selector: { matchLabels: { app: 'web' } } },
      }),
    edits: [[{ op: 'move', from: '/spec/minAvailable', path: '/spec/maxUnavailable' }]],
  },
  gadgetry: {
    choices: { size: [1001, 1002], colour: [undefined, 't-red', 't-blue'], mode: [undefined, 't-fast'] },
    build: (spec) => widget('web', spec, GROUP),
    edits: [set('/spec/size', 7), set('/spec/colour', 'by-hand'), [{ op: 'remove', path: '/spec/size' }]],
  },
  clusterroles: {
    choices: { rules: [undefined, []], label: ['t-one', 't-two'] },
    build: ({ rules, label }, name) =>
      rbacObject('ClusterRole', name, {
        rules,
        aggregationRule: { clusterRoleSelectors: [{ matchLabels: { [label]: 'yes' } }] },
      }),
    edits: [],
  },
};

const versionOf = ({ choices }) =>
  fc.record(Object.fromEntries(Object.entries(choices).map(([key, list]) => [key, fc.constantFrom(...list)])), {
    noNullPrototype: true,
  });

export const CASES = fc.record({
  adopted: fc.boolean(),
  /** How the live objects were applied, and how the deploy applies. Helm 3 has only the first way. */
  methods: fc.constantFrom(
    ['client', 'client'],
    ['server', 'server'],
    ['server', 'server'],
    ['client', 'server'],
    ['server', 'client'],
  ),
  hasFailed: fc.constantFrom(true, false, false),
  objects: fc.subarray(Object.keys(KINDS), { minLength: 2, maxLength: 4 }).chain((plurals) =>
    fc.tuple(
      ...plurals.map((plural) => {
        const version = versionOf(KINDS[plural]);
        return fc.record({
          plural: fc.constant(plural),
          old: version,
          failed: version,
          next: version,
          edits: fc.subarray(KINDS[plural].edits, { maxLength: Math.min(2, KINDS[plural].edits.length) }),
        });
      }),
    ),
  ),
});

export const prepareCluster = async (cluster) => installCrd(await scenario({ cluster }), crd(GROUP));

/** Plays one case, and says how it ended. It throws where a promise is broken. */
export async function play(helm, drawn, cluster) {
  const user = await scenario({ helm, cluster });
  // Discovery takes much of each run of Helm, and is the same for all cases.
  if (cluster) user.env.KUBECACHEDIR = cluster.path('kube-cache');
  try {
    return await new Run(user, drawn).play();
  } catch (error) {
    throw Object.assign(error, { message: `Helm ${helm}, ${JSON.stringify(drawn)}\n${error.message}` });
  }
}

/** These are about losses, which have tests of their own. */
const ALLOWED = '--allow=secret-overwrite,downgrade,loses-address';

class Run {
  constructor(user, drawn) {
    Object.assign(this, { user, ...drawn });
  }

  manifests(version) {
    const built = this.objects.map((one) => KINDS[one.plural].build(one[version], this.user.namespace));
    return JSON.parse(JSON.stringify(built));
  }

  flags(method) {
    return this.user.major === 4 ? [`--server-side=${method === 'server'}`] : [];
  }

  pathOf(index) {
    const { apiVersion, kind, metadata } = this.manifests('old')[index];
    const scope = kind === 'ClusterRole' ? '' : `/namespaces/${this.user.namespace}`;
    return `${apiVersion === 'v1' ? '/api' : '/apis'}/${apiVersion}${scope}/${this.objects[index].plural}/${metadata.name}`;
  }

  live() {
    return Promise.all(
      this.objects.map(async (_, index) => (await this.user.cluster.request('GET', this.pathOf(index))).body),
    );
  }

  async setUp() {
    const { user, methods } = this;
    const old = this.manifests('old');
    if (this.adopted) await user.apply(old);
    // A server-side apply takes no key twice, so such a release was installed client-side.
    else if ((await user.helm(['install', 'web', user.chart(old), ...this.flags(methods[0])])).code !== 0)
      await ok(
        user.helm([
          'upgrade',
          'web',
          user.chart(old),
          ...this.flags('client'),
          ...(user.major === 4 ? ['--force-replace'] : []),
        ]),
      );
    if (this.hasFailed && !this.adopted) {
      const hook = { ...failing, metadata: { name: 'fails', annotations: { 'helm.sh/hook': 'post-upgrade' } } };
      await exits(1, user.helm(['upgrade', 'web', user.chart([...this.manifests('failed'), hook])]));
    }
    for (const [index, { plural, edits }] of this.objects.entries()) {
      const edit = (patch, manager) =>
        user.cluster.request(
          'PATCH',
          `${this.pathOf(index)}?fieldManager=${manager}`,
          patch,
          'application/json-patch+json',
        );
      // An edit that does not fit this version is refused by the server, and is then none.
      for (const patch of edits) await edit(patch, 'kubectl-edit');
      if (plural === 'clusterroles')
        await edit(
          set('/rules', [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }]),
          'clusterrole-aggregation-controller',
        );
    }
  }

  async play() {
    const { user } = this;
    await this.setUp();
    const before = await this.live();
    const args = ['web', user.chart(this.manifests('next')), ...this.flags(this.methods[1]), ALLOWED];
    const deploy = (...more) => user.adopt(['upgrade', '--install', ...args, ...more], { pastes: false });
    const diff = await user.report(['diff', ...args]);
    const dry = await deploy('--dry-run', '--report', 'dry.json');
    const real = await deploy();
    expect(real.code, `the dry run:\n${dry.output}\nthe real run:\n${real.output}`)
      .to.equal(dry.code)
      .and.be.oneOf([0, 3]);
    const refuses = diff.report.objects.some(({ findings }) => findings.some(({ severity }) => severity === 'refuse'));
    expect(refuses, `diff refuses:\n${real.output}`).to.equal(real.code === 3);
    if (real.code === 0) {
      await this.expectDelivered(before, [diff.report, user.readJson('dry.json')]);
      return 'deployed';
    }
    expect(await this.live()).to.eql(before);
    const command = wholeCommand(real);
    if (!command) throw new Error(`refused with no command that gets through:\n${real.output}`);
    await ok(user.run('sh', ['-c', `${command} --dry-run --report dry.json`]));
    await ok(user.run('sh', ['-c', command]));
    await this.expectDelivered(before, [user.readJson('dry.json')]);
    return 'refused, and deployed by the printed command';
  }

  async expectDelivered(before, reports) {
    const after = await this.live();
    const [old, failed, next] = ['old', 'failed', 'next'].map((version) => this.manifests(version));
    for (const [index, chart] of next.entries()) {
      const ref = { ...chart, ...chart.metadata };
      const [was, is] = [before[index], after[index]].map((live) => withoutNodePorts(contentOf(ref, live)));
      const fields = differences(was, is, await schemaOf(this.user.cluster, chart));
      const changes = chart.kind === 'ClusterRole' ? withVerbsByResource(fields, was, is) : fields;
      const shown = (path, value) => (chart.kind === 'Secret' ? [path, value !== undefined] : [path, value]);
      for (const { objects } of reports) {
        const predicted = objects
          .find(({ kind }) => kind === chart.kind)
          .changes.filter(({ path }) => !path.endsWith('.nodePort'));
        expect(
          predicted.map(({ path, rendered }) => shown(path, withoutNodePorts(rendered))),
          `the changes of the ${chart.kind}`,
        ).to.have.deep.members(changes.map((change) => shown(formatPath(change.path), change.after)));
      }
      const said = `the live ${chart.kind} ${JSON.stringify(is)}`;
      expect(holds(is, contentOf(ref, chart)), `${said} has the chart's fields`).to.equal(true);
      const earlier = this.adopted ? [] : [old[index], this.hasFailed ? failed[index] : {}];
      const byHand = tokensOf(this.objects[index].edits);
      const dropped = tokensOf(earlier).filter((token) => !tokensOf(chart).includes(token) && !byHand.includes(token));
      expect(
        tokensOf(is).filter((token) => dropped.includes(token)),
        `what ${said} has left`,
      ).to.eql([]);
      if (chart.kind === 'ClusterRole') expect(is.rules).to.have.length(1);
    }
  }
}

const tokensOf = (value) => JSON.stringify(value).match(/\bt-\w+|\b1\d{3}\b/g) ?? [];

/** The server picks these anew at each request. */
const withoutNodePorts = (value) =>
  value === undefined
    ? value
    : JSON.parse(JSON.stringify(value, (key, inner) => (key === 'nodePort' ? undefined : inner)));

/** The server adds defaults, and others add items. */
function holds(live, wanted) {
  if (Array.isArray(wanted))
    return wanted.every((item) => Object.keys(item).length === 0 || live?.some((other) => holds(other, item)));
  if (typeof wanted !== 'object') return live === wanted;
  return Object.entries(wanted).every(([key, value]) => holds(live?.[key], value));
}

const documents = new Map();

async function schemaOf(cluster, { apiVersion, kind }) {
  const path = `/openapi/v3/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}`;
  if (!documents.has(path)) documents.set(path, (await cluster.request('GET', path)).body);
  return Schema.of(documents.get(path), apiVersion, kind);
}

/** A report has a role's rules as the verbs for each resource. */
function withVerbsByResource(fields, ...roles) {
  const [was, is] = roles.map(({ rules }) => verbsByTarget(permissionsOf({ rules })));
  const changed = [...new Set([...was.keys(), ...is.keys()])].filter(
    (key) => String(was.get(key)) !== String(is.get(key)),
  );
  return [
    ...fields.filter(({ path }) => path[0] !== 'rules'),
    ...changed.map((label) => ({ path: ['rules', { label }], after: is.get(label)?.join(' ') })),
  ];
}
