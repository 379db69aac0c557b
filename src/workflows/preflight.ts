import { differences } from '../compare/compare.js';
import { asHelmSends, contentOf } from '../compare/normalise.js';
import { overlay } from '../compare/overlay.js';
import { formatPath } from '../compare/path.js';
import { readObject } from '../kube/objects.js';
import type { JsonMap } from '../model/json.js';
import { isCustomResource } from '../model/kubernetes.js';
import { HELM_FIELD_MANAGER, MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE } from '../model/marks.js';
import type { Owners } from '../ownership/classify.js';
import { releasedManagers } from '../ownership/stamp.js';
import type { Applier, Method } from './apply-method.js';
import type { Present } from './observe.js';
import { rehearse, type Script } from './rehearse.js';
import type { Findings } from './schema-change.js';
import type { Session } from './session.js';

const STAMPED_FIELDS = [
  `.metadata.labels.${MANAGED_BY}`,
  ...[RELEASE_NAME, RELEASE_NAMESPACE].map((key) => `.metadata.annotations.${key}`),
];

/** Which conflicts a stamp will have cleared. */
export function afterStamp(
  object: Present,
  owners: Owners | undefined,
  applier: Applier,
): Pick<Script, 'yields' | 'helmReleased'> {
  const { metadata } = object.live;
  const releases = releasedManagers(metadata, owners);
  return {
    yields: (manager, field) => applier.forceConflicts || releases(manager) || STAMPED_FIELDS.includes(field),
    helmReleased:
      releases(HELM_FIELD_MANAGER) &&
      (metadata.managedFields ?? []).some(({ manager }) => manager === HELM_FIELD_MANAGER),
  };
}

/**
 * Whether Helm's first write to an adoptable object will work. `syncs` says that we apply custom resources ourselves
 * where Helm does not.
 */
export async function preflight(
  session: Session,
  object: Present,
  owners: Owners | undefined,
  applier: Applier,
  syncs: boolean,
): Promise<Findings> {
  const desired = asHelmSends(object, object.rendered.content(), session.release);
  const script = { desired, ...afterStamp(object, owners, applier) };
  const attempt = async (method: Method) =>
    (await rehearse(session, object, { ...script, method, depth: 'metadata' })).failures;
  const custom = isCustomResource(object);

  // Most objects pass at the first request. Only the others are worth finding out exactly what Helm will send.
  const first = await (custom ? applier.actual() : applier.likely());
  if (first !== 'client' || !custom) {
    const failures = await attempt(first);
    if (failures.length === 0 || (await applier.actual()) !== 'client') return { failures, warnings: [] };
  }
  const live = await readObject(session.client, object, 'whole');
  if (!live) return { failures: [], warnings: [] };
  if (custom && !syncs) return { failures: [], warnings: staleWarning(object, live, desired) };
  const { failures } = await rehearse(session, { ...object, live }, { ...script, method: 'client', depth: 'whole' });
  return { failures, warnings: [] };
}

/** Client-side Helm compares a custom resource with its own last manifest, never with the cluster. */
export function staleWarning(object: Present, live: JsonMap, desired: JsonMap): string[] {
  const current = contentOf(object, live);
  const fields = differences(current, overlay(current, contentOf(object, desired), undefined, false));
  if (fields.length === 0) return [];
  const names = fields.map(({ path }) => formatPath(path)).join(', ');
  return [
    `Helm will not update this custom resource, so these fields keep their live values: ${names}. \`kubectl adopt upgrade\` applies them`,
  ];
}
