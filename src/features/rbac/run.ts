import { Overrides } from '../../adopt/plan/overrides.js';
import type { Source } from '../../helm/charts/chart-source.js';
import { type Cluster, recordsIfReadable, type TargetRelease } from '../../helm/cluster.js';
import { locate, observe } from '../../helm/observe.js';
import { DRIVERS, type History } from '../../helm/releases/history.js';
import { storedObjects } from '../../helm/stored-objects.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { groupOf, RBAC_GROUP, type Resource, uniqueByKey } from '../../objects/kubernetes.js';
import { isPresent, isSkipped } from '../../objects/manifests/observed.js';
import { describeRelease, markedRelease, parseRelease } from '../../objects/marks.js';
import type { Release } from '../../objects/refs.js';
import { enclosuresOf } from '../../ownership/enclosures.js';
import { formerOf, handoversOf } from '../../ownership/handover.js';
import { ManagerReader } from '../../ownership/manager-resources.js';
import { managerMarksOn } from '../../ownership/managers/marks.js';
import { resultOf } from '../../report/build.js';
import { mapLimited } from '../../system/async.js';
import { openSource } from '../../task/sources.js';
import type { FailedCall, Task } from '../../task/task.js';
import { UsageError } from '../../util/errors.js';
import type { JsonMap } from '../../util/json.js';
import { parseServiceAccount, type RbacScope, rbacOptions, type ServiceAccount } from './options.js';
import {
  adoptionGrants,
  asFoundGrants,
  copyGrants,
  type Grant,
  historyGrants,
  lockGrants,
  managerGrants,
  markGrants,
  recreateGrants,
  rolesFor,
} from './plan.js';
import type { RbacReport } from './schema.js';
import { rbacNotes, scopeNotes } from './text.js';

export const rbacTask: Task<typeof rbacOptions, RbacReport> = {
  options: rbacOptions,
  async run(cluster, options) {
    const { target, source } = await openSource(cluster, options);
    const { objects, escalating } = await leastPrivilege(
      target,
      source,
      parseServiceAccount(options.serviceAccount),
      options,
    );
    const advice = [...rbacNotes(target.release, escalating), ...scopeNotes(options)].join('\n');
    return resultOf(rbacReport({ release: target.release, cluster: cluster.ref }, objects), { advice });
  },
  emptyReport: (call) => rbacReport(call, []),
  views: { manifests: ({ items, advice = '' }) => ({ items, comment: advice.split('\n') }) },
};

function rbacReport({ release, cluster }: Pick<FailedCall, 'release' | 'cluster'>, items: JsonMap[]): RbacReport {
  const summary = { roles: items.length / 2, bindings: items.length / 2 };
  return { apiVersion: 'v1', kind: 'List', items, schemaVersion: 1, release, cluster, summary };
}

async function leastPrivilege(target: TargetRelease, source: Source, account: ServiceAccount, scope: RbacScope) {
  const { cluster, release } = target;
  const { moveFrom = [], renameTo, disown, lock } = scope;
  const render = await locate(target, source);
  const stamped = render.filter((object) => !isSkipped(object));
  const overrides = new Overrides({ recreate: scope.recreate });
  overrides.checkNames(render);
  const grants = [
    adoptionGrants(render),
    recreateGrants(
      release,
      stamped.filter((object) => overrides.names('recreate', object)),
    ),
  ];
  grants.push(await grantsForManagers(target, source));
  if (scope.guard !== false) {
    const history = (await recordsIfReadable(target))?.history;
    grants.push(asFoundGrants(release, history?.driver ?? cluster.storage.drivers[0], history));
  }
  for (const text of moveFrom) {
    const history = await requireHistory(cluster, parseRelease(text, release.namespace));
    grants.push(historyGrants(history, searchedFor(cluster, history), ['update']));
  }

  const hands = disown || renameTo !== undefined;
  const own = hands ? await requireHistory(cluster, release) : lock ? await target.history() : undefined;
  const stored = own ? await storedObjects(cluster, own) : [];
  const searched = hands || lock ? searchedFor(cluster, own) : [];
  if (own && hands) grants.push(markGrants(stored), historyGrants(own, searched, ['update', 'delete']));
  if (own && renameTo !== undefined) grants.push(copyGrants(own, searched, parseRelease(renameTo, release.namespace)));
  if (lock)
    grants.push(lockGrants(release, searched, [...stamped, ...stored.filter(({ copies }) => copies.length > 0)]));

  const roles = [...stamped, ...(hands ? stored : [])].filter(({ apiVersion }) => groupOf(apiVersion) === RBAC_GROUP);
  return {
    objects: rolesFor(release, grants.flat(), account),
    escalating: uniqueByKey(roles),
  };
}

/** The live objects show which managers a run would ask. Whoever prints the roles may not be allowed to read those. */
async function grantsForManagers(target: TargetRelease, source: Source): Promise<Grant[]> {
  const reader = new ManagerReader(target.cluster);
  const live = ((await observe(target, source, 'metadata').catch(unlessForbidden)) ?? []).filter(isPresent);
  const found = await mapLimited(live, target.cluster.client.concurrency, async (object) => {
    const { metadata } = object.live;
    const formers = managerMarksOn(object, metadata).map(({ manager }) => formerOf(manager, metadata));
    const { name, namespace } = markedRelease(metadata);
    if (name && namespace) await reader.runners({ name, namespace }, undefined, true);
    const holdings = await reader.formers(handoversOf(object, metadata, formers), object, () => false);
    return holdings.map(({ enclosures }) => ({ enclosures, around: enclosuresOf(object) }));
  });
  const marked = found.flat().flatMap(({ enclosures }) => enclosures.filter(({ object }) => object.lacks));
  return managerGrants(
    reader.asked,
    found.flat().flatMap(({ around }) => around),
    marked.map(({ enclosure }) => enclosure),
  );
}

async function requireHistory(cluster: Cluster, release: Release): Promise<History> {
  const history = await cluster.storage.read(release, { foreign: true, uninstalled: true });
  if (history) return history;
  throw new UsageError(
    `${describeRelease(release)} does not exist on ${cluster.ref.server}`,
    "The roles name its records, so give the namespace that holds those: under Flux, the HelmRelease's.",
  );
}

/** The kinds of storage that are listed until the history is found. */
function searchedFor({ storage }: Cluster, history: History | undefined): Resource[] {
  const { drivers } = storage;
  return drivers.slice(0, history?.driver === drivers[1] ? 2 : 1).map((driver) => DRIVERS[driver].resource);
}
