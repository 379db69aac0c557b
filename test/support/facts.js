import { runChecks } from '../../src/adopt/checks/findings.ts';
import { Revision } from '../../src/helm/releases/revision.ts';
import { effectOf } from '../../src/objects/compare/prediction.ts';
import { toYaml } from './scenario.js';
import { SCHEMA } from './schema.js';

const RELEASE = { name: 'web', namespace: 'shop' };
const isNamespaced = ({ kind }) => !/^(?:Cluster|Custom|Node$|Namespace$|PersistentVolume$|PriorityClass$)/.test(kind);
const same = (a, b) => a.kind === b.kind && a.metadata.name === b.metadata.name;

function located(object) {
  const { apiVersion, kind, metadata } = object;
  const resource = { apiVersion, plural: `${kind.toLowerCase()}s`, namespaced: isNamespaced(object) };
  return { apiVersion, kind, name: metadata.name, namespace: resource.namespaced ? 'shop' : '', resource };
}

/** As the server would return it. */
export function asLive({ stringData, ...object }) {
  const data = stringData && Object.fromEntries(Object.entries(stringData).map(([key, text]) => [key, btoa(text)]));
  return { ...object, ...(data && { data }), metadata: { uid: `uid-${object.metadata.name}`, ...object.metadata } };
}

export function revisionOf(objects, { number = 1, status = 'deployed', config = {}, template = '' } = {}) {
  const manifest = objects.map((object) => `---\n# Source: app/templates/all.yaml\n${toYaml(object)}`).join('');
  const chart = { templates: [{ name: 'templates/all.yaml', data: btoa(template) }], values: {} };
  const release = btoa(JSON.stringify({ name: 'web', chart, config, manifest, namespace: 'shop' }));
  const live = { metadata: { labels: { version: String(number), status } }, data: { release } };
  return new Revision(RELEASE, { kind: 'ConfigMap', namespace: 'shop', live });
}

/**
 * The findings of one check, as "name severity", with no cluster. `had` is what the release has deployed, or with
 * `adopts` what nobody owns. `live` differs from that by hand, and `beside` is the rest of the cluster.
 */
export async function findingsBy(check, { had, gets, live = had, beside = [], adopts = false, config, ...facts }) {
  const cluster = [...live, ...beside].map(asLive);
  const deployed = revisionOf(had, { config });
  const objects = revisionOf(gets).objects.map((rendered, index) => {
    const [desired, ref] = [gets[index], located(gets[index])];
    const now = cluster.find((one) => same(one, desired));
    const previous = adopts ? undefined : had.find((one) => same(one, desired));
    const effect = now && effectOf({ ref, method: 'client', live: now, desired, previous, schema: SCHEMA });
    const state = !now ? 'absent' : adopts ? 'adoptable' : 'owned';
    const decision = { state, reason: { code: state }, firstWrite: state === 'adoptable', preexisting: false };
    return { ...ref, ...decision, served: true, rendered, live: now, prediction: { effect, failures: [] } };
  });
  const dropped = (adopts ? [] : had)
    .filter((old) => !gets.some((one) => same(one, old)))
    .map((old) => ({ ...located(old), live: cluster.find((one) => same(one, old)), deleted: true }));
  const existing = cluster.map((one) => ({ ...located(one), live: one }));
  const run = {
    objects,
    dropped,
    policy: { release: RELEASE, from: [], fromReleases: [] },
    history: adopts ? undefined : { revisions: [deployed], latest: deployed, deployed },
    hookEvents: [],
    checksCreated: true,
    allows: () => false,
    mayLoseFields: () => false,
    warn: () => {},
    list: async (_, kind) => existing.filter((one) => one.kind === kind),
    read: async ({ kind, name }) => cluster.find((one) => same(one, { kind, metadata: { name } })),
    contentsOf: async () => ({ objects: beside.map((one) => ({ ...located(one), ...asLive(one) })), complete: true }),
    ...facts,
  };
  const findingsOf = await runChecks(run, [check]);
  return [...objects, ...dropped].flatMap((one) => findingsOf(one).map(({ severity }) => `${one.name} ${severity}`));
}
