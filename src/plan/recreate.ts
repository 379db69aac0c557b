import { isMark } from '../compare/normalise.js';
import { formatPath, shapeOf } from '../compare/path.js';
import type { Effect } from '../compare/prediction.js';
import { hasLabels, podLabelsOf, selects } from '../compare/workloads.js';
import { unique } from '../model/collections.js';
import { asList, asMap, dig, isEmpty, type JsonMap, toJson, tryParseJson, without } from '../model/json.js';
import {
  type Existing,
  type LiveMetadata,
  type Located,
  locatedOf,
  type MetadataPatch,
  type StringMap,
} from '../model/kubernetes.js';
import { EDIT_FIELD_MANAGER, RECORD, RESOURCE_POLICY } from '../model/marks.js';
import { ownEntry } from '../ownership/field-claims.js';
import type { Action } from './action.js';
import type { WriteStage } from './plan.js';
import { type Step, stageOf } from './step.js';

/** On a ReplicaSet or ControllerRevision while its workload is replaced: what to create, should this run be killed. */
export const REPLACEMENT = 'kubectl-adopt/replacement';

/** The stages of a replacement, in the order in which they run. */
export function recreateStages(steps: Pick<Step, 'actions'>[]): WriteStage[] {
  return [
    stageOf(steps, 'note', 'note the replacement, so that a rerun can finish it'),
    stageOf(steps, 'orphan', 'delete the workload, and leave its pods running'),
    stageOf(steps, 'relabel', 'give its pods the labels of the new selector'),
    stageOf(steps, 'create', 'create the workload again'),
    stageOf(steps, 'tidy', 'remove our note and our field claims'),
  ];
}

const IMMUTABLE = ['selector', 'serviceName', 'volumeClaimTemplates', 'podManagementPolicy'];

/** What a workload leaves running: its ReplicaSets or ControllerRevisions, and its pods. */
export interface Dependents {
  revisions: Existing[];
  pods: Existing[];
}

export function immutableChanges({ changes }: Effect): string[] {
  const changed = changes.filter(({ path }) =>
    IMMUTABLE.some((field) => `${shapeOf(path)}.`.startsWith(`spec.${field}.`)),
  );
  return unique(changed.map(({ path }) => formatPath(path.slice(0, 2))));
}

/** `content` with the chart's immutable fields. It keeps its replicas where the chart names none, or pods would go. */
export function withImmutables(content: JsonMap, desired: JsonMap, live: JsonMap): JsonMap {
  const wanted = IMMUTABLE.map((field) => [field, dig(desired, 'spec', field)]);
  const replicas = dig(content, 'spec', 'replicas') ?? dig(live, 'spec', 'replicas');
  return { ...content, spec: { ...asMap(content.spec), ...Object.fromEntries(wanted), replicas } };
}

/** The object to create: this content, with the marks that the old one has once `patch` is in. */
export function replacementOf(
  target: Located,
  content: JsonMap,
  old: Partial<LiveMetadata>,
  patch: MetadataPatch = {},
): JsonMap {
  const metadata = asMap(content.metadata);
  const withMarks = (section: 'labels' | 'annotations') => {
    const marks = Object.entries({ ...old[section], ...patch[section] }).filter(
      ([key, value]) => value !== null && isMark(key),
    );
    return { ...asMap(metadata[section]), ...without(Object.fromEntries(marks), STALE_MARKS) };
  };
  const { apiVersion, kind, name, namespace } = target;
  return {
    apiVersion,
    kind,
    ...content,
    metadata: { ...metadata, name, namespace, labels: withMarks('labels'), annotations: withMarks('annotations') },
  };
}

const STALE_MARKS = ['kubectl.kubernetes.io/last-applied-configuration', 'deployment.kubernetes.io/revision'];

interface Journal {
  kind: string;
  name: string;
  /** The uids of the workload's revisions, and the selector that it had. */
  revisions: string[];
  selector: unknown;
  body: JsonMap;
}

/** A replacement that an earlier run began, among the revisions of the workload's namespace. */
export function journalOf({ kind, name }: Located, revisions: Existing[]): Journal | undefined {
  const journals = revisions.map(
    ({ live }) => tryParseJson(live.metadata.annotations?.[REPLACEMENT] ?? '') as Journal | undefined,
  );
  return journals.find(
    (journal) => journal?.kind === kind && journal.name === name && Array.isArray(journal.revisions),
  );
}

/** Those of the namespace's revisions and pods that belong to the live workload, or that an earlier run orphaned. */
export function dependentsOf(all: Dependents, origin: { uid: string } | Journal): Dependents {
  const controller = ({ live }: Existing) => live.metadata.ownerReferences?.find((owner) => owner.controller)?.uid;
  const belongs = (revision: Existing) =>
    'uid' in origin ? controller(revision) === origin.uid : origin.revisions.includes(revision.live.metadata.uid);
  const revisions = all.revisions.filter(belongs);
  const owners = new Set([...revisions.map(({ live }) => live.metadata.uid), 'uid' in origin ? origin.uid : '']);
  const wasOrphaned = (pod: Existing) =>
    'body' in origin &&
    origin.kind !== 'Deployment' &&
    !controller(pod) &&
    selects(origin.selector, pod.live.metadata.labels ?? {});
  return { revisions, pods: all.pods.filter((pod) => owners.has(controller(pod) ?? 'none') || wasOrphaned(pod)) };
}

/** The labels that a pod needs, and can be given, so that the new workload and the chart's Services select it. */
export function podRelabelling(
  target: Located,
  body: JsonMap,
  serviceSelectors: JsonMap[],
  pod: Existing,
  oldSelector: unknown,
): StringMap {
  const template = podLabelsOf(target, body);
  const labels = pod.live.metadata.labels ?? {};
  const wanted = Object.assign(
    {},
    selectorLabels(target, body),
    ...serviceSelectors.filter((selector) => hasLabels(template, selector)),
  );
  // A ReplicaSet lets go of a pod that no longer fits its own selector, and starts another.
  const fits = ([key, value]: [string, unknown]) =>
    target.kind !== 'Deployment' || selects(oldSelector, { ...labels, [key]: value });
  return Object.fromEntries(
    Object.entries(wanted).filter((label) => labels[label[0]] !== label[1] && fits(label)),
  ) as StringMap;
}

/** The template's labels on the keys that the selector looks at. */
function selectorLabels(target: Located, body: JsonMap): JsonMap {
  const selector = dig(body, 'spec', 'selector');
  const keys = [
    ...Object.keys(asMap(dig(selector, 'matchLabels'))),
    ...asList(dig(selector, 'matchExpressions')).map((term) => dig(term, 'key')),
  ];
  return Object.fromEntries(Object.entries(podLabelsOf(target, body)).filter(([key]) => keys.includes(key)));
}

export interface Replacement {
  target: Located;
  /** Undefined when an earlier run has deleted it. */
  old: { uid: string } | undefined;
  oldSelector: unknown;
  body: JsonMap;
  dependents: Dependents;
  serviceSelectors: JsonMap[];
}

/** Labels change only once the old workload is gone, which would otherwise let go of its pods and start new ones. */
export function recreateActions({
  target,
  old,
  oldSelector,
  body,
  dependents,
  serviceSelectors,
}: Replacement): Record<string, Action[]> {
  const { revisions, pods } = dependents;
  const patch = (object: Existing, metadata: MetadataPatch): Action[] =>
    isEmpty(metadata.labels ?? metadata.annotations ?? {})
      ? []
      : [
          {
            type: 'patch',
            target: locatedOf(object),
            precondition: { uid: object.live.metadata.uid },
            patch: { metadata },
          },
        ];
  const uids = revisions.map(({ live }) => live.metadata.uid);
  const journal: Journal = { kind: target.kind, name: target.name, revisions: uids, selector: oldSelector, body };
  const noted = revisions.filter(({ live }) => live.metadata.annotations?.[REPLACEMENT] !== undefined);
  const holders = noted.length > 0 ? noted : revisions.slice(0, 1);
  const guard = [RECORD, RESOURCE_POLICY].filter((key) => dig(body, 'metadata', 'annotations', key) !== undefined);
  return {
    note: old ? holders.flatMap((holder) => patch(holder, { annotations: { [REPLACEMENT]: toJson(journal) } })) : [],
    orphan: old ? [{ type: 'delete', target, precondition: old, orphan: true }] : [],
    relabel: [
      ...revisions.flatMap((revision) => patch(revision, { labels: selectorLabels(target, body) as StringMap })),
      ...pods.flatMap((pod) =>
        patch(pod, { labels: podRelabelling(target, body, serviceSelectors, pod, oldSelector) }),
      ),
    ],
    create: [{ type: 'create', target, body, fieldManager: EDIT_FIELD_MANAGER }],
    tidy: [
      {
        type: 'patch',
        target,
        patch: { metadata: { managedFields: [ownEntry(target.resource.apiVersion, ...guard)] } },
      },
      ...holders.flatMap((holder) => patch(holder, { annotations: { [REPLACEMENT]: null } })),
    ],
  };
}
