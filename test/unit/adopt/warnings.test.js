import { expect } from 'chai';
import { runUnfinished } from '../../../src/adopt/apply/unfinished.ts';
import { table } from '../../support/facts.js';
import { claim, configMap, secret, service, widget, withPodLabels } from '../../support/objects.js';
import {
  adopting,
  adoptingAsIs,
  afterAdoption,
  annotated,
  atomic,
  bound,
  changing,
  hook,
  keeping,
  kept,
  mayNotList,
  ofKapp,
  ofRelease,
  otherSettings,
  recreating,
  releaseOf,
  reselected,
  set,
  settings,
  stamped,
  web,
} from '../../support/situations.js';

/** The warnings that the planner gives. Those of the other commands are in `features/findings.test.js`. */

const [front, back] = ['front', 'back'].map((tier) => withPodLabels(web(), { tier }));
const formerHook = (facts) => adopting(hook(settings), settings, { facts });
const holding = (password) => secret('s', {}, { password });
table('unchecked', [
  ['policies that we may list', changing(front, back)],
  [
    'pods that we may not list',
    adopting(service('web'), service('web', { selector: { app: 'new' } }), {
      facts: { list: (_, kind) => (kind === 'Pod' ? undefined : []) },
    }),
    'run warn',
    'run warn',
  ],
  [
    'nodes that we may not list',
    changing(web(), web({ pod: { nodeSelector: { disk: 'ssd' } } }), mayNotList),
    'run warn',
  ],
  ['no right to list, where nothing calls for a list', changing(settings, otherSettings, mayNotList)],
  ['a former hook, where we may not read the releases', formerHook({ releasesIn: () => undefined }), 'a warn'],
  ['a former hook that no release has', formerHook()],
  [
    'a new secret value, where the chart cannot be rendered again',
    changing(holding('old'), holding('newer')),
    'run warn',
  ],
]);

const fromOld = (options, listed) =>
  adopting(ofRelease('old', settings), settings, { options, others: [releaseOf('old', listed)] });
table('open-step', [
  ['an object from a manager', adopting(ofKapp(settings), settings, { options: { from: ['kapp'] } }), 'a warn'],
  ["an object that is still in another release's chart", fromOld({ fromRelease: ['old'] }, kept(settings)), 'a warn'],
  ['one that has left that chart', fromOld({ fromRelease: ['old'] }, [])],
  ["nobody's object", adoptingAsIs(settings)],
]);

const managedBy = (value) => configMap('a', { labels: { 'app.kubernetes.io/managed-by': value } });
table('doubtful-owner', [
  ['a managed-by label of another tool', adopting(managedBy('kustomize'), settings), 'a warn'],
  ["Helm's label alone", adopting(managedBy('Helm'), settings)],
  ['an object that Kubernetes makes', adoptingAsIs(configMap('kube-root-ca.crt')), 'kube-root-ca.crt warn'],
  ["a dropped object without the release's marks", changing(settings, [], { live: [], beside: [settings] }), 'a warn'],
  ['a dropped object with them', changing(settings, [])],
]);

const ending = configMap('a', { deletionTimestamp: '2026-01-01T00:00:00Z' });
table('terminating', [
  [
    "the release's object that is being deleted",
    keeping(settings, { live: [], beside: [ofRelease('web', ending)] }),
    'a warn',
  ],
  ['one that is not', keeping(settings)],
]);

table('rendered-twice', [
  ['two documents of one object', changing(settings, [settings, otherSettings]), 'a warn'],
  ['two kinds with one name', keeping([settings, secret('a')])],
]);

const clientSide = { ...atomic, helm: 4, method: 'client', route: 'post-renderer' };
table('weak-guard', [
  [
    'a dropped object that has lost its guard',
    afterAdoption(settings, [], { beside: [ofRelease('web', settings)] }),
    'a warn',
  ],
  ['one that has its guard', afterAdoption(settings, [])],
  ['the same before a client-side rollback by Helm 4', afterAdoption(settings, [], clientSide), 'a warn'],
  ['the same in a deploy, which puts the fields back', afterAdoption(settings, [], { ...clientSide, route: 'deploy' })],
]);

const damaged = annotated(stamped(settings), { 'kubectl-adopt/record': '{' });
table('partial-record', [
  ['a record that cannot be read', afterAdoption(settings, settings, { beside: [damaged] }), 'a warn'],
  ['a sound record', afterAdoption(settings, settings)],
]);

const applied = (name, app) =>
  configMap(name, { labels: { app }, annotations: { 'kubectl.kubernetes.io/last-applied-configuration': '{}' } });
const besides = (other, more) => adopting(applied('a', 'web'), settings, { beside: [other], ...more });
table('prunable', [
  ['a label that it shares with what kubectl still applies', besides(applied('b', 'web')), 'run warn'],
  ['another label', besides(applied('b', 'other'))],
  ['an object that kubectl has not applied', besides(configMap('b', { labels: { app: 'web' } }))],
  ['objects that we may not list', besides(applied('b', 'other'), mayNotList), 'run warn'],
]);

const skip = { options: { skip: ['ConfigMap/a'] } };
table('kept', [
  ['an adopted object that leaves the chart', afterAdoption(settings, []), 'a warn'],
  ["one with the user's own keep", changing(kept(settings), [])],
  ["--skip of the release's object", keeping(settings, skip), 'a warn'],
  ["--skip of nobody's object", adoptingAsIs(settings, skip)],
  ['a claim that a rollback spares', changing(bound('data'), [], { route: 'rollback' }), 'data warn'],
]);

const sized = (storage) => set({ volumeClaimTemplates: [claim('data', { resources: { requests: { storage } } })] });
const withClaim = { beside: [bound('data-web-0')] };
const growing = (dryRun) =>
  changing(sized('1Gi'), sized('2Gi'), { ...withClaim, ...recreating('StatefulSet/web'), facts: { dryRun } });
const grows = growing(({ kind }) => (kind === 'PersistentVolumeClaim' ? {} : undefined));
const bare = (size, options) => adopting(widget('w'), widget('w', { size }), { route: 'bare', options });
table('not-applied', [
  [
    'claims that stay smaller than their template',
    keeping(sized('2Gi'), { ...withClaim, route: 'preview', options: { detail: true } }),
    'web warn',
  ],
  ['claims of that size', keeping(sized('1Gi'), { ...withClaim, route: 'preview', options: { detail: true } })],
  ['claims that --recreate grows', grows],
  ['a field of a custom resource that Helm will not update', bare(2, { guard: false }), 'w warn'],
  ['a custom resource with no such field', bare(1, { guard: false })],
  ['a custom resource that Helm updates from our revision', bare(2)],
]);

const unlisted = { options: { strict: true, allow: ['delete'] }, ...mayNotList };
table('unchecked', [
  [
    'a warning about the run under --strict, where the chart renders nothing',
    changing(web(), [], unlisted),
    ...Array(3).fill('web refuse'),
    ...Array(3).fill('run warn'),
  ],
  ['the same with every right', changing(web(), [], { options: unlisted.options })],
]);

const exact = { options: { exact: true } };
table('as-asked', [
  ['--exact that drops a field', adopting(web({ minReadySeconds: 5 }), web(), exact), 'web info'],
  ['--exact with nothing to drop', adoptingAsIs(web(), exact)],
  ['--recreate that replaces', changing(web(), reselected, recreating()), 'web info'],
  ['--recreate that also grows claims', grows, 'web info', 'web info'],
  ['--recreate with nothing to replace', keeping(web(), { options: recreating().options })],
]);

describe('earlier-run', () => {
  for (const [name, plan, ...expected] of [
    ['a dry run after a run that was killed', [{ type: 'settle', objects: [] }], 'earlier-run info'],
    ['a dry run with nothing left to do', []],
  ])
    it(`${name}: ${expected.join() || 'no alarm'}`, async () => {
      const found = [];
      const context = { warn: ({ code, severity }) => found.push(`${code} ${severity}`) };
      await runUnfinished({ cluster: { context } }, plan, { dryRun: true });
      expect(found).to.eql(expected);
    });
});
