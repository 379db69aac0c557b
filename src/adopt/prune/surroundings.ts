/** What stands around a release: the objects that the chart may supersede, and all that may still need those. */

import { foundDetails } from '../../helm/releases/as-found.js';
import { isGenerated, isHelmRecord } from '../../objects/generated.js';
import type { Whole } from '../../objects/kubernetes.js';
import { isCrd, keyOf, RBAC_GROUP, refOf } from '../../objects/kubernetes.js';
import { HOOK, isOwnedBy, RESOURCE_POLICY } from '../../objects/marks.js';
import type { WithContent } from '../../objects/permissions.js';
import { isRole } from '../../objects/permissions.js';
import { ownerOf } from '../../ownership/classify.js';
import { isGuarded } from '../../ownership/guard.js';
import { managerMarksOn } from '../../ownership/managers/marks.js';
import { unique } from '../../util/collections.js';
import type { JsonMap } from '../../util/json.js';
import { each, remembered } from '../../util/unread.js';
import { contentAfter, typesOf, WORKLOADS } from '../checks/outlook.js';
import type { RunFacts } from '../checks/run-facts.js';
import type { AdoptionStep } from '../plan/step.js';
import { effectOn, isAdopted, isAdopting, isWritten } from '../plan/step.js';

const NAMESPACED = [
  ...WORKLOADS,
  ...typesOf('v1', 'Service ConfigMap ServiceAccount'),
  ...typesOf('policy/v1', 'PodDisruptionBudget'),
  ...typesOf('autoscaling/v2', 'HorizontalPodAutoscaler'),
  ...typesOf('networking.k8s.io/v1', 'NetworkPolicy'),
  ...typesOf(`${RBAC_GROUP}/v1`, 'Role RoleBinding'),
];
const CLUSTER_SCOPED = [
  ...typesOf(`${RBAC_GROUP}/v1`, 'ClusterRole ClusterRoleBinding'),
  ...typesOf('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration MutatingWebhookConfiguration'),
];

export type Candidate = Whole & WithContent;
export type Charted = AdoptionStep & WithContent;

export interface Surroundings {
  /** Nobody owns them. No other kind is ever pruned, so no claim, Secret, CRD or Namespace is. */
  candidates: Candidate[];
  /** As Helm leaves them. */
  rendered: Charted[];
  /** As they were before their adoption, where that is known. */
  adopted: { old: WithContent; next: Charted }[];
  /** Every role that may be read, as it will be. */
  roles: WithContent[];
  /** The same for ConfigMaps. */
  configMaps: WithContent[];
  /** The kinds that may not be listed. */
  unlisted: string[];
}

export const surroundingsOf = remembered((run: RunFacts): Surroundings => {
  const rendered = run.objects
    .filter((step) => isWritten(step) && !isCrd(step))
    .map((step) => ({ ...step, content: contentAfter(step) }));
  const namespaces = unique(rendered.map(({ namespace }) => namespace).filter(Boolean));
  const places = [
    ...NAMESPACED.flatMap((type) => namespaces.map((namespace) => ({ ...type, namespace }))),
    ...CLUSTER_SCOPED.map((type) => ({ ...type, namespace: '' })),
  ];
  const lists = each(places, ({ apiVersion, kind, namespace }) => run.list(apiVersion, kind, namespace, 'whole'));
  const live = lists.flatMap((found) => found ?? []).map((object) => ({ ...object, content: object.live }));
  const spoken = new Set([...run.objects, ...run.dropped.filter(({ deleted }) => deleted)].map(keyOf));
  const written = new Set(rendered.map(keyOf));
  const after = [...rendered, ...live.filter((object) => !written.has(keyOf(object)))];
  return {
    candidates: live.filter((object) => !spoken.has(keyOf(object)) && isNobodys(object, run)),
    rendered,
    adopted: rendered.flatMap((next) => {
      const content = formerContent(next, run);
      return content ? [{ old: { ...refOf(next), content }, next }] : [];
    }),
    roles: after.filter(isRole),
    configMaps: after.filter(({ kind }) => kind === 'ConfigMap'),
    unlisted: unique(places.filter((_, index) => !lists[index]).map(({ kind }) => kind)),
  };
});

/** A rollback brings a pruned object back with the release's marks and the guard, and it may be pruned again. */
function isNobodys(object: Whole, { release, history }: RunFacts): boolean {
  const { metadata } = object.live;
  const { annotations = {}, ownerReferences = [], finalizers = [], deletionTimestamp } = metadata;
  const isBound = ownerReferences.length + finalizers.length > 0 || deletionTimestamp || annotations[HOOK];
  if (isBound || isGenerated(object, metadata) || isHelmRecord(object, metadata)) return false;
  if (ownerOf(object, metadata) === null) return annotations[RESOURCE_POLICY] === undefined;
  return (
    isOwnedBy(metadata, release) &&
    managerMarksOn(object, metadata).length === 0 &&
    isGuarded(object, metadata, history)
  );
}

function formerContent(step: AdoptionStep, { records }: RunFacts): JsonMap | undefined {
  const copy = records?.asFound?.isDamaged
    ? undefined
    : records?.asFound?.copiesOf(step).find(({ asFound }) => asFound);
  const stored =
    copy && isAdopted(step) && step.state === 'owned' ? (foundDetails(copy).whole ?? copy.content()) : undefined;
  return stored ?? (isAdopting(step) ? effectOn(step)?.before : undefined);
}
