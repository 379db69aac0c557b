import { expect } from 'chai';
import { Overrides } from '../../src/adopt/plan/overrides.ts';
import { planAdoption } from '../../src/adopt/plan/planner.ts';
import { renderedIn } from '../../src/helm/releases/as-found.ts';
import { pack } from '../../src/helm/releases/codec.ts';
import { historyOf } from '../../src/helm/releases/history.ts';
import { Revision } from '../../src/helm/releases/revision.ts';
import { wordingFor } from '../../src/helm/wording.ts';
import { asHelmSends } from '../../src/objects/compare/normalise.ts';
import { effectOf } from '../../src/objects/compare/prediction.ts';
import { keyOf } from '../../src/objects/kubernetes.ts';
import { policyFor } from '../../src/ownership/classify.ts';
import { groupBy } from '../../src/util/collections.ts';
import { overlay } from '../../src/util/json.ts';
import { toYaml } from './scenario.js';
import { SCHEMA } from './schema.js';

export const RELEASE = { name: 'web', namespace: 'shop' };
const isNamespaced = ({ kind }) => !/^(?:Cluster|Custom|Node$|Namespace$|PersistentVolume$|PriorityClass$)/.test(kind);
const same = (a, b) => a.kind === b.kind && a.metadata.name === b.metadata.name;

export function located(object) {
  const { apiVersion, kind, metadata } = object;
  const resource = { apiVersion, plural: `${kind.toLowerCase()}s`, namespaced: isNamespaced(object) };
  return { apiVersion, kind, name: metadata.name, namespace: resource.namespaced ? 'shop' : '', resource };
}

/** As the server would return it. */
export function asLive({ stringData, ...object }) {
  const data = stringData && Object.fromEntries(Object.entries(stringData).map(([key, text]) => [key, btoa(text)]));
  return {
    ...object,
    ...(data && { data }),
    metadata: { uid: `uid-${object.metadata.name}`, resourceVersion: '1', ...object.metadata },
  };
}

export function revisionOf(objects, { name = 'web', number = 1, status = 'deployed', config = {}, hooks = [] } = {}) {
  const manifest = objects.map((object) => `---\n# Source: app/templates/all.yaml\n${toYaml(object)}`).join('');
  // A keep that no template has would be taken for the guard.
  const template = manifest.includes('resource-policy') ? 'helm.sh/resource-policy: keep' : '';
  const chart = { templates: [{ name: 'templates/all.yaml', data: btoa(template) }], values: {} };
  const stored = hooks.map((hook) => ({ manifest: toYaml(hook) }));
  const release = pack(
    'ConfigMap',
    JSON.stringify({ name, chart, config, manifest, hooks: stored, namespace: 'shop' }),
  );
  const live = asLive({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `sh.helm.release.v1.${name}.v${number}`, labels: { version: String(number), status } },
    data: { release },
  });
  return new Revision({ ...RELEASE, name }, { ...located(live), live });
}

const marked = (object) => ({ ...object, ...asHelmSends(located(object), object, RELEASE) });
const editedByHand = (object) => overlay(object, { metadata: { managedFields: [{ manager: 'kubectl-edit' }] } });

/**
 * The facts of a run, with no cluster. `gets` is the render. `had` is what the release has deployed, or with `adopts` what
 * is live without Helm's marks. `live` differs from that by hand, and `beside` is the rest of the cluster. `rejects` gives
 * the server's objections to Helm's write of an object. `crds` is the chart's `crds/`, and `others` are the histories of other
 * releases. `source` and `facts` take the place of single facts.
 */
export function factsOf(situation) {
  const { had = [], gets, live = had, beside = [], adopts = false, config, helm = 3, rejects = () => [] } = situation;
  const { route = 'deploy', options = {}, mode, source, facts, crds = [], others = [] } = situation;
  const ofRelease = (one) => (had.includes(one) ? marked(one) : editedByHand(marked(one)));
  const cluster = [...(adopts ? live : live.map(ofRelease)), ...beside].map(asLive);
  const existing = cluster.map((one) => ({ ...located(one), live: one }));
  const whole = ({ kind, name }) => cluster.find((one) => same(one, { kind, metadata: { name } }));
  const history =
    situation.history ??
    (adopts || had.length === 0 ? undefined : historyOf('configmap', [revisionOf(had, { config })]));
  const method = situation.method ?? (helm === 4 ? 'server' : 'client');
  const observe = (render) => {
    const all = revisionOf(render).objects.map((rendered, index) => ({ ...located(render[index]), rendered }));
    return groupBy(all, (one) => `${one.rendered.hook} ${keyOf(one)}`).map((alike) => {
      const last = alike.at(-1);
      return {
        ...last,
        copies: alike.map(({ rendered }) => rendered),
        served: true,
        live: whole(last),
        whole: whole(last),
      };
    });
  };
  const observed = observe(gets);
  const objects = observed.flatMap(({ copies }) => copies);
  const helmUpdates = (object) => {
    const stored = renderedIn(history?.deployed?.copiesOf(object).at(-1));
    const [desired, previous] = [object.rendered.content(), stored].map((one) => one && marked(one));
    const effect = effectOf({ ref: object, method, live: whole(object), desired, previous, schema: SCHEMA });
    return { effect, failures: rejects(object), findings: [] };
  };
  return {
    release: RELEASE,
    home: { namespace: 'shop', driver: 'configmap' },
    source: {
      origin: 'chart',
      objects,
      installs: !history,
      crds: () => revisionOf(crds).objects,
      liveCrds: () => ({ crds: observe(crds), isReadable: true }),
      enabledCrds: () => undefined,
      storedRelease: () => ({}),
      rerender: () => undefined,
      differenceAsUpgrade: () => undefined,
      ...source,
    },
    options: {
      ...options,
      route,
      mode: {
        major: () => helm,
        likely: () => method,
        actual: () => method,
        isContradictory: () => false,
        atomic: false,
        ...mode,
      },
    },
    policy: policyFor(RELEASE, options),
    overrides: new Overrides(options),
    wording: wordingFor({ context: { program: 'kubectl adopt' }, options: {} }),
    observed,
    records: { history, journal: undefined },
    history,
    unfinished: [],
    findings: [],
    now: '2026-01-01T00:00:00.000Z',
    backupPath: (name) => `/backups/${name}`,
    list: (_, kind) => existing.filter((one) => one.kind === kind),
    whole,
    wholeObjects: (refs) => new Map(refs.map((ref) => [keyOf(ref), whole(ref)])),
    existing: (refs) => existing.filter((one) => refs.some(({ kind, name }) => kind === one.kind && name === one.name)),
    contentsOf: () => ({ objects: beside.map((one) => ({ ...located(one), ...asLive(one) })), complete: true }),
    revisionsOf: () => [],
    recordsFailure: () => undefined,
    historyOf: ({ name }) => others.find(({ release }) => release.name === name),
    releasesIn: () => others,
    stillListing: () => [],
    runners: () => [],
    holding: (handover, _, { isFormer }) => ({ ...handover, isFormer, enclosures: [] }),
    mayPatch: () => true,
    author: () => ({ attribution: { by: 'admin', at: '2026-01-01T00:00:00.000Z' }, unknown: false }),
    missingRights: () => undefined,
    locked: () => [],
    helmCreates: (object) => ({ failures: rejects(object), findings: [] }),
    helmUpdates,
    schemaOf: () => SCHEMA,
    dryRun: () => undefined,
    dryRunAction: ({ body }) => body,
    under: () => ({}),
    ...facts,
  };
}

export const planOf = (situation) => planAdoption(factsOf(situation));

/** The findings of one code that the planner has for a situation, as "name severity". */
export function findingsBy(code, situation) {
  const { steps, dropped, findings = [], failure } = planOf(situation);
  if (failure) throw failure;
  return [...steps, ...dropped, { name: 'run', findings }].flatMap((one) =>
    one.findings.filter((found) => found.code === code).map(({ severity }) => `${one.name} ${severity}`),
  );
}

/** A test for each row: a name, the situation, and what is found under this code. */
export function table(code, rows) {
  const firing = rows.filter((row) => row.length > 2);
  if (firing.length === 0 || firing.length === rows.length)
    throw new Error(`the table of ${code} needs rows that fire, and rows that must not`);
  describe(code, () => {
    for (const [name, situation, ...expected] of rows)
      it(`${name}: ${expected.join(', ') || 'no alarm'}`, () => expect(findingsBy(code, situation)).to.eql(expected));
  });
}

/** A test for each row: a name, the input, and what `outcome` makes of that. */
export function tableOf(title, outcome, rows) {
  describe(title, () => {
    for (const [name, input, ...expected] of rows)
      it(`${name}: ${expected.join(', ') || 'none'}`, () => expect(outcome(input)).to.eql(expected));
  });
}
