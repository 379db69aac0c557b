/** How the pods of a workload pass to its successor, with no pod replaced. */

import { differences } from '../../objects/compare/compare.js';
import { mergePatch } from '../../objects/compare/merge-patch.js';
import { controllerOf, type Located, locatedOf, type PartialObject, type Whole } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { asSelector, metadataOf, workloadSpec, workloadStatus } from '../../objects/typed.js';
import { type LabelPatch, relabelling, withLabels, withPodLabels } from '../../objects/workloads/labels.js';
import { belongsTo, TEMPLATE_HASH } from '../../objects/workloads/pods.js';
import { isStatefulSet, partitionOf, podTemplateOf, replicasOf, selects } from '../../objects/workloads/workloads.js';
import type { CarriedTemplate, PodGroup } from '../../plan/plan.js';
import { asMap, type JsonMap, overlay, without } from '../../util/json.js';

/** A ReplicaSet or ControllerRevision gets a `patch`. A ReplicaSet whose own selector must change is replaced by `body`. */
export interface RevisionChange {
  target: Located;
  uid: string;
  hash?: string | undefined;
  patch?: JsonMap | undefined;
  body?: JsonMap | undefined;
}

export interface PodTransfer {
  /** The selector of the workload that goes. */
  selector: unknown;
  labels: LabelPatch;
  revisions: RevisionChange[];
  /** For a StatefulSet, oldest first. */
  templates: CarriedTemplate[];
}

/** `revisions` are the workload's own ReplicaSets or ControllerRevisions, whole. One without a uid is created again. */
export function planPodTransfer(ref: ObjectRef, live: JsonMap, successor: JsonMap, revisions: Whole[]): PodTransfer {
  const labels = relabelling(ref, live, successor);
  const template = podTemplateOf(ref, successor);
  // The successor's template differs from the running one at most in labels, and in how it names a claim.
  const isCurrent = (revision: Whole) =>
    [template, podTemplateOf(ref, live)].some(
      (one) => differences(withPodLabels(templateOf(revision), {}), withPodLabels(one, {})).length === 0,
    );
  const relabelled = (revision: Whole) =>
    withPodLabels(templateOf(revision), withLabels(metadataOf(templateOf(revision)).labels, labels));

  const change = (revision: Whole): RevisionChange => {
    const { metadata, spec } = revision.live;
    const common = { target: locatedOf(revision), uid: metadata.uid, hash: metadata.labels?.[TEMPLATE_HASH] };
    if (revision.kind !== 'ReplicaSet' || !(isCurrent(revision) || replicasOf(revision.live) > 0))
      return { ...common, patch: { metadata: { labels } } };
    // The Deployment starts no pod as long as one of its ReplicaSets has its template.
    const hash = { [TEMPLATE_HASH]: common.hash };
    const wanted = overlay(isCurrent(revision) ? template : relabelled(revision), { metadata: { labels: hash } });
    if (metadata.uid && selects(workloadSpec(revision.live).selector, metadataOf(wanted).labels ?? {}))
      return {
        ...common,
        patch: { metadata: { labels }, spec: { template: mergePatch(templateOf(revision), wanted) } },
      };
    const selector = overlay(workloadSpec(successor).selector ?? {}, { matchLabels: hash });
    const { apiVersion, kind, name, namespace } = revision;
    const own = { name, namespace, labels: withLabels(metadata.labels, labels), annotations: metadata.annotations };
    return {
      ...common,
      body: { apiVersion, kind, metadata: own, spec: { ...asMap(spec), selector, template: wanted } },
    };
  };

  // A new StatefulSet takes its first template for the one that pods below a partition come back with.
  const heldBack = revisions.filter(
    (revision) =>
      partitionOf(live) > 0 && revision.name === workloadStatus(live).currentRevision && !isCurrent(revision),
  );
  const templates = [
    ...heldBack.map((revision) => ({ template: relabelled(revision), revisions: [revision.name] })),
    { template, revisions: revisions.filter(isCurrent).map(({ name }) => name) },
  ];
  return {
    selector: workloadSpec(live).selector,
    labels,
    revisions: revisions.map(change),
    templates: isStatefulSet(ref) ? templates : [],
  };
}

function templateOf(revision: Whole): JsonMap {
  return without(podTemplateOf(revision, revision.kind === 'ReplicaSet' ? revision.live : asMap(revision.live.data)), [
    '$patch',
  ]);
}

export function isInGroup(pod: PartialObject, group: PodGroup): boolean {
  const { labels = {} } = pod.metadata;
  if (controllerOf(pod.metadata)) return belongsTo(pod, group);
  const fits = group.kind !== 'Deployment' || group.hashes.includes(labels[TEMPLATE_HASH] ?? '');
  return fits && group.selectors.some((selector) => selects(asSelector(asMap(selector)), labels));
}

const DAEMON_GENERATION = 'deprecated.daemonset.template.generation';

/** A DaemonSet that takes none of the running pods for up to date, unless they have its very template. */
export function nextGeneration(body: JsonMap): JsonMap {
  const generation = metadataOf(body).annotations?.[DAEMON_GENERATION];
  return generation
    ? overlay(body, { metadata: { annotations: { [DAEMON_GENERATION]: String(Number(generation) + 1) } } })
    : body;
}
