import type { LiveMetadata } from '../objects/kubernetes.js';
import type { ObjectRef } from '../objects/refs.js';
import { Failure } from '../util/errors.js';
import { asText, isEmpty, type JsonMap } from '../util/json.js';
import { MANAGERS } from './managers/index.js';
import { type Manager, writesAs } from './managers/manager.js';
import { type ManagerMark, managerMarksOn } from './managers/marks.js';
import { readRecord } from './record.js';

/** The marks that stop other managers from pruning an object. Null removes a key. */
export type Protection = Record<'labels' | 'annotations', Record<string, string | null>>;

/** A chart may set the same key, as Argo CD's sync options: the mark is then merged into the chart's value. */
export function protectionBy(
  managers: Manager[],
  metadata: LiveMetadata,
  chart: { annotations?: JsonMap } = {},
): Protection {
  const charts = Object.entries(chart.annotations ?? {}).filter(([, value]) => asText(value));
  const merged = {
    ...metadata,
    annotations: { ...metadata.annotations, ...Object.fromEntries(charts) },
  } as LiveMetadata;
  const marks = managers.map(({ protect }) => protect?.(merged));
  return {
    labels: Object.assign({}, ...marks.map((mark) => mark?.labels)),
    annotations: Object.assign({}, ...marks.map((mark) => mark?.annotations)),
  };
}

/** The part of it that the object lacks. */
export function missingProtection(protection: Protection, metadata: LiveMetadata): Protection {
  const lacking = (section: keyof Protection) =>
    Object.fromEntries(
      Object.entries(protection[section]).filter(([key, value]) => (metadata[section]?.[key] ?? null) !== value),
    );
  return { labels: lacking('labels'), annotations: lacking('annotations') };
}

export function isNothing({ labels, annotations }: Protection): boolean {
  return isEmpty(labels) && isEmpty(annotations);
}

/** The managers that an adopted object was taken from, and that have a mark to stop them. */
export function formerManagers(ref: ObjectRef, metadata: LiveMetadata): Manager[] {
  const record = readRecord(ref, metadata);
  if (!record || record instanceof Failure || !record.from) return [];
  const present = managerMarksOn(ref, metadata).map(({ manager }) => manager);
  return MANAGERS.filter((manager) => {
    const { labels, annotations } = protectionBy([manager], metadata);
    const recorded =
      Object.keys(labels).some((key) => key in record.labels) ||
      Object.keys(annotations).some((key) => key in record.annotations);
    return recorded || (manager.protect && present.includes(manager));
  });
}

/**
 * The other managers that can still delete an adopted object. The stamp released their fields and set the marks
 * that stop them, so one that owns a field again, or lacks that mark, has been at work since.
 */
export function contestants(ref: ObjectRef, metadata: LiveMetadata): { mark: ManagerMark; renewed: boolean }[] {
  return managerMarksOn(ref, metadata).flatMap((mark) => {
    const { manager } = mark;
    const writes = metadata.managedFields?.some(
      (entry) => !entry.subresource && writesAs(manager, entry.manager ?? ''),
    );
    const renewed = Boolean(writes) || !isNothing(missingProtection(protectionBy([manager], metadata), metadata));
    return renewed || !manager.protect || manager.deletesAnyway ? [{ mark, renewed }] : [];
  });
}
