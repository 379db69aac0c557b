import { createHash } from 'node:crypto';
import { creatable } from '../../objects/compare/immutable.js';
import { isMark } from '../../objects/compare/normalise.js';
import {
  type FieldsEntry,
  isCustomResource,
  keyOf,
  type LiveMetadata,
  type Located,
  type StringMap,
} from '../../objects/kubernetes.js';
import { BRIDGE, EDIT_FIELD_MANAGER, formerUids, HELD, LAST_APPLIED, RECREATED } from '../../objects/marks.js';
import { workloadSpec } from '../../objects/typed.js';
import type { LabelPatch } from '../../objects/workloads/labels.js';
import { podLabelsOf, selectsAny } from '../../objects/workloads/workloads.js';
import type { Action } from '../../plan/action.js';
import { type LabelPods, type Plan, type PodGroup, withoutIdle, writeStage } from '../../plan/plan.js';
import { asMap, isEmpty, type JsonMap, overlay, without } from '../../util/json.js';
import type { PodTransfer, RevisionChange } from './pod-transfer.js';

/**
 * A swap replaces objects whose immutable fields must change. It is data, so that a journal can hold it, and its plan can
 * run again from the start after a kill at any write.
 */
export interface Swap {
  replacements: Replacement[];
  services: ServiceSwitch[];
}

export interface Replacement {
  target: Located;
  /** Undefined when the object is gone already. */
  uid: string | undefined;
  /** Undefined when Helm creates the successor. */
  body: JsonMap | undefined;
  /** The old object, to be created again if the swap fails. The first journals of version 2 lack it, and so does a way back. */
  original?: JsonMap | undefined;
  /** The old object's managed fields, by which a server-side Helm knows what it has set. */
  claims: FieldsEntry[];
  pods?: PodTransfer | undefined;
}

/** A Service's selector, which changes together with the labels of its pods. */
export interface ServiceSwitch {
  target: Located;
  uid: string;
  from: StringMap;
  to: StringMap;
}

/** The controllers learn of a pod's labels and of the object that selects them by separate watches. */
export const CACHE_LAG_MS = 400;
const MOST_FORMER_UIDS = 8;
const STALE_MARKS = [LAST_APPLIED, 'deployment.kubernetes.io/revision', HELD];

/** The object to create: this content, with the marks of the old object, and a note of its uid. */
export function successorOf(target: Located, content: JsonMap, old: LiveMetadata): JsonMap {
  const { apiVersion, kind, name, namespace } = target;
  const marks = (all: StringMap = {}) =>
    without(Object.fromEntries(Object.entries(all).filter(([key]) => isMark(key))), STALE_MARKS);
  const annotations = { ...marks(old.annotations), [RECREATED]: uidsAfter(old) };
  const metadata = { name, namespace: namespace || undefined, labels: marks(old.labels), annotations };
  return { apiVersion, kind, ...overlay(creatable(target, content), { metadata }) };
}

/** The former uids of this object's successor. */
export function uidsAfter(old: LiveMetadata): string {
  return [old.uid, ...formerUids(old)].slice(0, MOST_FORMER_UIDS).join(',');
}

/** No write changes a label and a selector at once, so the Service selects by a label of ours meanwhile. */
function bridgeFor({ target, from, to }: ServiceSwitch, { target: workload, body, pods }: Replacement): string[] {
  const conflicts = Object.entries(pods?.labels ?? {}).some(([key, value]) => key in from && from[key] !== value);
  if (!conflicts || target.namespace !== workload.namespace || !selectsAny(to, [podLabelsOf(workload, body)]))
    return [];
  return [`${BRIDGE}${createHash('sha256').update(target.name).digest('hex').slice(0, 10)}`];
}

export function swapPlan({ replacements, services }: Swap): Plan {
  const workloads = replacements.flatMap((replacement) =>
    replacement.pods ? { ...replacement, pods: replacement.pods } : [],
  );
  const others = replacements.filter(({ pods }) => !pods);
  const revisions = workloads.flatMap(({ pods }) => pods.revisions);

  const write = (summary: string, actions: Action[], settles = false): Plan => [
    writeStage('swap', actions, { summary, skipsChanged: true }),
    {
      type: 'pause',
      summary: 'let the controllers see',
      objects: settles ? actions.map(({ target }) => target) : [],
      milliseconds: CACHE_LAG_MS,
    },
  ];
  const remove = ({ target, uid }: Pick<Replacement, 'target' | 'uid'>, orphan: boolean): Action[] =>
    uid ? [{ type: 'delete', target, precondition: { uid }, orphan, awaited: true }] : [];
  const create = ({ target, body }: Pick<RevisionChange, 'target' | 'body'>): Action[] =>
    body ? [{ type: 'create', target, body, fieldManager: EDIT_FIELD_MANAGER, awaitsQuota: true }] : [];
  const patch = ({ target, uid }: Pick<RevisionChange, 'target' | 'uid'>, fields: JsonMap): Action => ({
    type: 'patch',
    target,
    precondition: { uid },
    patch: fields,
    fieldManager: EDIT_FIELD_MANAGER,
  });
  const labelPods = (summary: string, labelsFor: (workload: (typeof workloads)[number]) => LabelPatch): LabelPods => ({
    type: 'label-pods',
    summary,
    objects: workloads
      .map((workload) => ({ ...groupOfPods(workload), labels: labelsFor(workload) }))
      .filter(({ labels }) => !isEmpty(labels)),
  });
  const bridges = (workload: Replacement, value: string | null) =>
    Object.fromEntries(services.flatMap((service) => bridgeFor(service, workload)).map((key) => [key, value]));
  const bridgeOf = (service: ServiceSwitch) => workloads.flatMap((workload) => bridgeFor(service, workload))[0];
  const select = (service: ServiceSwitch, selector: JsonMap) => {
    const keys = [...Object.keys({ ...service.from, ...service.to }), bridgeOf(service) ?? []].flat();
    return patch(service, {
      spec: { selector: { ...Object.fromEntries(keys.map((key) => [key, null])), ...selector } },
    });
  };
  // A new StatefulSet would take every pod for outdated, so it starts under OnDelete.
  const firstForm = ({
    body,
    pods: {
      templates: [first],
    },
  }: (typeof workloads)[number]) =>
    first
      ? { ...body, spec: { ...asMap(body?.spec), template: first.template, updateStrategy: { type: 'OnDelete' } } }
      : body;

  return withoutIdle([
    ...write(
      'delete the workload, and leave its pods running',
      workloads.flatMap((workload) => remove(workload, true)),
    ),
    ...write(
      'give its revisions the new labels',
      revisions.flatMap((revision) => (revision.patch ? patch(revision, revision.patch) : remove(revision, true))),
    ),
    labelPods('give a temporary label to the pods of', (workload) => bridges(workload, 'true')),
    ...write(
      'select the pods by that label',
      services.flatMap((service) => [bridgeOf(service) ?? []].flat().map((key) => select(service, { [key]: 'true' }))),
      true,
    ),
    labelPods('give the new labels to the pods of', ({ pods }) => pods.labels),
    ...write(
      'select the pods by their new labels',
      services.map((service) => select(service, service.to)),
      true,
    ),
    ...write('create the ReplicaSet again', revisions.flatMap(create), true),
    ...write(
      'create the workload again',
      workloads.flatMap((workload) => create({ ...workload, body: firstForm(workload) })),
    ),
    {
      type: 'carry-revisions',
      summary: 'mark as up to date the pods of',
      objects: workloads
        .filter(({ pods }) => pods.templates.length > 0)
        .map(({ target, body, pods }) => ({
          ...target,
          templates: pods.templates,
          updateStrategy: workloadSpec(body).updateStrategy ?? {},
        })),
    },
    labelPods('remove the temporary label from the pods of', (workload) => bridges(workload, null)),
    // What a custom resource owns may hold data, so it stays for the successor.
    ...write(
      'delete',
      others.flatMap((other) => remove(other, isCustomResource(other.target))),
    ),
    ...write('create again', others.flatMap(create)),
    {
      type: 'set-claims',
      summary: 'give the field claims back',
      objects: [
        ...replacements.filter(({ body }) => body).map(({ target, claims }) => ({ ...target, claims })),
        ...services
          .map(({ target }) => target)
          .filter((service) => !others.some(({ target }) => keyOf(target) === keyOf(service))),
      ],
    },
  ]);
}

function groupOfPods({ target, body, pods }: Replacement & { pods: PodTransfer }): PodGroup {
  return {
    ...target,
    selectors: [pods.selector, workloadSpec(body).selector],
    hashes: pods.revisions.flatMap(({ hash }) => hash ?? []),
  };
}
