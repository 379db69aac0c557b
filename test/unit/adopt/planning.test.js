import { expect } from 'chai';
import { containerMerge } from '../../../src/adopt/checks/container-merge.ts';
import { finding } from '../../../src/adopt/checks/findings.ts';
import { restart } from '../../../src/adopt/checks/restart.ts';
import { exactContent } from '../../../src/adopt/plan/exact-content.js';
import { Overrides } from '../../../src/adopt/plan/overrides.js';
import { parseFlags } from '../../../src/helm/pflag.js';
import { effectOf } from '../../../src/objects/compare/prediction.js';
import { renamedContainers } from '../../../src/objects/workloads/containers.ts';
import { relabelling } from '../../../src/objects/workloads/labels.ts';
import { deviations, isApplied } from '../../../src/plan/action.ts';
import { deployment } from '../../support/objects.js';
import { SCHEMA } from '../../support/schema.js';

const refOf = ({ apiVersion, kind, metadata }) => ({ apiVersion, kind, namespace: 'shop', name: metadata.name });
const writeOf = (live, desired) => ({ ref: refOf(live), method: 'client', live, desired, schema: SCHEMA });
const running = (...containers) => deployment('web', { pod: { containers } });
const located = {
  ...refOf(running()),
  resource: { apiVersion: 'apps/v1', plural: 'deployments', aliases: ['deploy'] },
};

describe('a renamed container', () => {
  const box = (name, image = name, more = {}) => ({ name, image, ...more });
  const port = { ports: [{ containerPort: 80 }] };
  const script = (text) => ({ command: ['sh', '-c', text] });
  const table = [
    [
      'the same image from a mirror',
      [box('server', 'docker.io/library/nginx:1')],
      [box('app', 'mirror.test/nginx:2')],
      ['server'],
    ],
    ['the only container, with another image', [box('server'), box('proxy')], [box('app')], ['server']],
    [
      'a second container on the same port',
      [box('app'), box('old', 'a', port)],
      [box('app'), box('new', 'b', port)],
      ['old'],
    ],
    ['a sidecar', [box('app'), box('proxy')], [box('app')], []],
    ['a sidecar beside a new container', [box('app'), box('proxy')], [box('app'), box('metrics')], []],
    [
      'two scripts in one base image',
      [box('app'), box('a', 'busybox', script('a'))],
      [box('app'), box('b', 'busybox', script('b'))],
      [],
    ],
  ];
  for (const [name, live, rendered, renamed] of table) {
    it(`${name}: ${renamed.length > 0 ? 'is' : 'is not'} one`, () => {
      expect(
        renamedContainers(effectOf(writeOf(running(...live), running(...rendered)))).map(({ from }) => from),
      ).to.eql(renamed);
    });
  }
});

describe('--exact', () => {
  const claim = (manager, spec) => ({ manager, fieldsV1: { 'f:spec': spec } });
  const containers = (...names) => ({
    'f:template': {
      'f:spec': {
        'f:containers': Object.fromEntries(names.map((name) => [`k:{"name":"${name}"}`, { '.': {}, 'f:name': {} }])),
      },
    },
  });
  const live = running(...['server', 'mesh', 'injected'].map((name) => ({ name })));
  Object.assign(live.spec, { replicas: 3, paused: true, revisionHistoryLimit: 10 });
  live.metadata.managedFields = [
    claim('kubectl', { ...containers('server'), 'f:replicas': {}, 'f:paused': {} }),
    claim('mesh', containers('mesh')),
  ];
  const exact = () => exactContent(writeOf(live, running({ name: 'app' })), []).spec;

  it("drops the former applier's fields, and keeps the server's and other managers'", () => {
    expect(exact().template.spec.containers.map(({ name }) => name)).to.eql(['app', 'mesh', 'injected']);
    expect(exact()).to.have.keys('selector', 'template', 'revisionHistoryLimit', 'replicas');
  });

  it('keeps the replicas where the chart has none', () => {
    expect(exact().replicas).to.equal(3);
  });
});

describe('--recreate', () => {
  it('gives the pods the labels of the new selector, and takes those that it forbids', () => {
    const successor = deployment('web', { labels: { app: 'new', tier: 'web' } });
    successor.spec.selector.matchExpressions = [{ key: 'legacy', operator: 'DoesNotExist' }];
    const old = deployment('web', { labels: { app: 'old', legacy: 'yes' } });
    expect(relabelling(located, old, successor)).to.eql({ app: 'new', tier: 'web', legacy: null });
  });
});

describe("the user's choices", () => {
  const findings = [finding(containerMerge, { renamed: [] }), finding(restart, {})];
  const severities = (options) =>
    new Overrides(options).applyOverrides(located, findings).map(({ severity }) => severity);

  it('change how severe a finding is, for the objects that they name', () => {
    for (const name of ['deploy/web', 'Deployment/shop/web', 'deployments.v1.apps/web'])
      expect(severities({ allow: [`container-merge=${name}`] })).to.eql(['warn', 'info']);
    for (const name of ['deploy/api', 'Deployment/other/web', 'deployments.example.test/web'])
      expect(severities({ allow: [`container-merge=${name}`], failOn: ['restart'] })).to.eql(['refuse', 'refuse']);
  });

  it('must name a code, and an object of the run', () => {
    expect(() => new Overrides({ allow: ['everything'] })).to.throw('names no finding');
    expect(() => new Overrides({ skip: ['web'] })).to.throw('names no object');
    expect(() => new Overrides({ exact: ['svc/web'] }).checkNames([located])).to.throw('matches no object');
  });
});

describe('an action', () => {
  const patch = {
    type: 'patch',
    precondition: { uid: '1' },
    patch: { metadata: { annotations: { set: 'x', gone: null } } },
  };
  const live = (annotations, uid = '1') => ({ metadata: { uid, annotations } });

  it('is applied only to the very object, and only whole', () => {
    const objects = [live({ set: 'x' }), live({ set: 'x' }, '2'), live({ set: 'x', gone: 'y' }), undefined];
    expect(objects.map((object) => isApplied(patch, object))).to.eql([true, false, false, false]);
    expect(objects.map((object) => isApplied({ ...patch, type: 'delete' }, object))).to.eql([false, true, false, true]);
  });

  it('names what the server changed', () => {
    expect(deviations({ ...patch, preserves: { spec: 1 } }, { ...live({}), spec: 2 })).to.eql([
      'metadata.annotations["set"]',
      'spec',
    ]);
  });
});

describe('the flag parser', () => {
  const table = (name) =>
    ({ n: { name: 'namespace', takesValue: true }, R: { name: 'recursive', takesValue: false } })[name];

  it('reads letters in a row, attached values and what follows "--"', () => {
    expect(parseFlags(['-Rnshop', '-n=', 'a', '--new', '--', '-R'], table)).to.eql({
      positionals: ['a', '-R'],
      flags: [
        { name: 'recursive', value: undefined },
        { name: 'namespace', value: 'shop' },
        { name: 'namespace', value: '' },
        { name: 'new', value: undefined },
      ],
      unknown: ['new'],
    });
  });
});
