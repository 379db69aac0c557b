import type { Planning } from '../adoption/planning.js';
import type { Found } from '../adoption/run-checks.js';
import type { AdoptionStep } from '../adoption/step.js';
import { takeInventory } from '../cluster/inventory.js';
import { claimsOn, MANAGERS, type Manager, writesAs } from '../managers/index.js';
import { unique } from '../model/collections.js';
import { Failure } from '../model/errors.js';
import { keyOf, refOf } from '../model/kubernetes.js';
import { RELEASE_NAME } from '../model/marks.js';
import { namedRelease } from '../ownership/classify.js';
import { readRecord } from '../ownership/record.js';
import type { Release } from '../report/schema.js';

/** What each named former owner has that the render lacks. It stands on the first object taken from that owner. */
export async function leftBehind(planning: Planning, steps: AdoptionStep[]): Promise<Found[]> {
  const { policy, options } = planning;
  // A run that is refused anyway need not search the cluster.
  if (options.route !== 'diff' && steps.some(({ state }) => state === 'conflict')) return [];
  const found = await Promise.all([
    ...policy.fromReleases.map((release) => ofRelease(planning, steps, release)),
    ...MANAGERS.filter(({ name }) => policy.from.includes(name)).map((manager) => ofManager(planning, steps, manager)),
  ]);
  return found.flat();
}

function recordOf(step: AdoptionStep) {
  const record = step.live && readRecord(step, step.live.metadata);
  return record instanceof Failure ? undefined : record;
}

/** With nothing to take, it stands on the first object that will be created: that may be a second copy. */
function anchorOf(steps: AdoptionStep[]): AdoptionStep | undefined {
  return steps.find(({ state }) => state === 'absent') ?? steps[0];
}

async function ofRelease(
  { formerReleases, policy }: Planning,
  steps: AdoptionStep[],
  owner: Release,
): Promise<Found[]> {
  const taken = steps.find(({ owners }) => namedRelease(owners?.release, policy) === owner);
  // The flag may simply have stayed in a script.
  if (!taken && steps.some((step) => recordOf(step)?.annotations[RELEASE_NAME]?.was === owner.name)) return [];
  const latest = (
    await formerReleases.historyOf(
      owner,
      steps.map(({ live }) => live?.metadata),
    )
  )?.latest;
  const rendered = new Set(
    steps.filter(({ state }) => state !== 'skipped').flatMap((step) => latest?.copiesOf(step) ?? []),
  );
  const objects = (latest?.objects ?? [])
    .filter((object) => !rendered.has(object))
    .map((object) => refOf({ ...object, namespace: object.namespace ?? '' }));
  const matches = taken !== undefined || rendered.size > 0 || steps.some((step) => latest?.hasHook(step));
  const step = taken ?? anchorOf(steps);
  return step && (objects.length > 0 || !matches) ? [[step, { code: 'left-behind', owner, objects, matches }]] : [];
}

async function ofManager({ target }: Planning, steps: AdoptionStep[], manager: Manager): Promise<Found[]> {
  const evidenceOn = (ref: Parameters<typeof claimsOn>[0], metadata: Parameters<typeof claimsOn>[1]) =>
    claimsOn(ref, metadata).find((claim) => claim.manager === manager)?.evidence;
  const taken = steps.filter(({ owners }) => owners?.claims.some((claim) => claim.manager === manager));
  const wasIts = (step: AdoptionStep) =>
    step.live &&
    (evidenceOn(step, step.live.metadata) ||
      recordOf(step)?.from ||
      step.live.metadata.managedFields?.some((entry) => writesAs(manager, entry.manager ?? '')));
  const step = taken[0] ?? anchorOf(steps);
  if (!step || (taken.length === 0 && steps.some(wasIts))) return [];
  if (taken.length === 0) return [[step, { code: 'left-behind', owner: manager.title, objects: [], matches: false }]];

  // The same evidence is the same Kustomization, Application or app.
  const evidence = taken.map((each) => each.live && evidenceOn(each, each.live.metadata));
  const rendered = new Set(steps.filter(({ state }) => state !== 'skipped').map(keyOf));
  const namespaces = unique(taken.map(({ namespace }) => namespace || target.release.namespace));
  const inventories = await Promise.all(namespaces.map((namespace) => takeInventory(target.cluster, { namespace })));
  const objects = inventories
    .flatMap((inventory) => inventory.objects)
    .filter(
      (object) =>
        !rendered.has(keyOf(object)) &&
        !/^(?:Endpoints|EndpointSlice|ReplicaSet|ControllerRevision|Pod)$/.test(object.kind),
    )
    .filter((object) => evidence.includes(evidenceOn(object, object.metadata) ?? 'none'));
  return objects.length > 0
    ? [[step, { code: 'left-behind', owner: manager.title, objects: objects.map(refOf), matches: true }]]
    : [];
}
