import { APP_LABELS } from '../../objects/apps/members.js';
import { isGenerated, isHelmRecord } from '../../objects/generated.js';
import { controllerOf, type LiveMetadata, type Located, type StringMap } from '../../objects/kubernetes.js';
import { isKubectl } from '../../objects/managed-fields.js';
import {
  FLUX_RELEASE_NAMESPACE,
  GUARD_MARKER,
  HOOK,
  MANAGED_BY,
  markedRelease,
  RECORD,
  RESOURCE_POLICY,
} from '../../objects/marks.js';
import type { Release } from '../../objects/refs.js';
import { asText, type JsonMap } from '../../util/json.js';
import { type Handover, handoversOf } from '../handover.js';
import { hintsOn } from '../managers/controller.js';
import { HELM_SDK, type OwnerMark } from '../managers/manager.js';
import { type ManagerMark, managerMarksOn } from '../managers/marks.js';

/** What a scan keeps of a live object. There may be 100,000, so most of the metadata is let go. */
export interface ObjectSummary extends Located {
  /** With only the annotations of the guard, and the labels only of Helm's records. */
  metadata: LiveMetadata;
  app: string | undefined;
  /** The release that Helm's annotations name. `storedIn` is where its records are likely to be. */
  marked: (Release & { labelled: boolean; storedIn: string }) | undefined;
  marks: MarkSummary[];
  /** The managers that it was taken from. */
  handovers: Handover[] | undefined;
  /** An owner that a mark suggests and does not prove. */
  hint: OwnerMark | undefined;
  generated: boolean;
  /** What made a generated object, as `Kind/name`. */
  madeBy: string | undefined;
}

export interface MarkSummary extends ManagerMark {
  /** The object bears the marks that stop this manager from deleting it. */
  disarmed: boolean;
  /** The manager works by running Helm, so a release that it runs is not a second owner. */
  runsHelm: boolean;
}

const GUARD_MARKS = [RECORD, GUARD_MARKER, RESOURCE_POLICY];
const NO_MARKS: MarkSummary[] = [];

export function summarise(object: Located & { isReadOnly?: boolean }, metadata: LiveMetadata): ObjectSummary {
  const { apiVersion, kind, namespace, name, resource } = object;
  const { uid, resourceVersion, deletionTimestamp, labels, annotations } = metadata;
  const isRecord = isHelmRecord(object, metadata);
  const marks = managerMarksOn(object, metadata);
  const controller = controllerOf(metadata);
  return {
    apiVersion,
    kind,
    namespace,
    name,
    resource,
    metadata: {
      name,
      uid,
      resourceVersion,
      deletionTimestamp,
      labels: isRecord ? labels : undefined,
      annotations: guardMarks(annotations),
    },
    app: appOf(labels),
    marked: marksOf(metadata),
    marks: marks.length > 0 ? marks.map((mark) => summariseMark(mark, metadata)) : NO_MARKS,
    handovers: annotations?.[RECORD]?.includes('"formers"') ? handoversOf(object, metadata) : undefined,
    hint: hintsOn(metadata)[0],
    generated: isRecord || object.isReadOnly || isHook(metadata) || isGenerated(object, metadata),
    madeBy: controller && `${controller.kind}/${controller.name}`,
  };
}

export function appOf(labels: JsonMap | undefined): string | undefined {
  return APP_LABELS.map((key) => asText(labels?.[key])).find(Boolean);
}

function guardMarks(annotations: StringMap | undefined): StringMap | undefined {
  const kept = GUARD_MARKS.filter((key) => annotations?.[key] !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept.map((key) => [key, annotations?.[key] ?? ''])) : undefined;
}

function marksOf(metadata: LiveMetadata): ObjectSummary['marked'] {
  const { name, namespace = metadata.namespace } = markedRelease(metadata);
  if (!name || !namespace) return undefined;
  const { labels } = metadata;
  const storedIn = labels?.[FLUX_RELEASE_NAMESPACE] || namespace;
  return { name, namespace, labelled: labels?.[MANAGED_BY] === 'Helm', storedIn };
}

/** The output of `helm template` keeps the annotation, but once kubectl has applied it, it is an ordinary object. */
function isHook({ annotations, managedFields = [] }: LiveMetadata): boolean {
  return annotations?.[HOOK] !== undefined && !managedFields.some(({ manager = '' }) => isKubectl(manager));
}

function summariseMark(mark: ManagerMark, metadata: LiveMetadata): MarkSummary {
  const { manager, evidence } = mark;
  const wanted = manager.protect?.(metadata);
  const bears = (section: 'labels' | 'annotations') =>
    Object.entries(wanted?.[section] ?? {}).every(([key, value]) => (metadata[section]?.[key] ?? null) === value);
  const writers = (metadata.managedFields ?? []).map(({ manager: name = '' }) => name);
  const ownWriters = writers.filter((name) => manager.fieldManagers?.test(name));
  return {
    ...mark,
    disarmed: wanted !== undefined && !manager.deletesAnyway && bears('labels') && bears('annotations'),
    runsHelm:
      evidence.startsWith('label helm.toolkit.') ||
      (ownWriters.length > 0 && ownWriters.every((name) => HELM_SDK.test(name))),
  };
}
