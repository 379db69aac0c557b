import type { LiveMetadata, LiveObject } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { refOfResource } from './commands.js';
import { MANAGERS } from './index.js';
import type { Manager, OwnResource, Parent } from './manager.js';

export interface ManagerMark {
  manager: Manager;
  evidence: string;
}

export function managerMarksOn(ref: ObjectRef, metadata: LiveMetadata): ManagerMark[] {
  const marks = MANAGERS.flatMap((manager) => {
    const evidence =
      labelEvidence(manager, metadata) ?? manager.detect?.(metadata, ref) ?? fieldEvidence(manager, metadata);
    return evidence ? [{ manager, evidence }] : [];
  });
  return marks.filter(({ manager }) => !marks.some((other) => other.manager.implies?.includes(manager.name)));
}

/** The managers that apply a manager's own resource. */
export function parentsOf(resource: LiveObject): Parent[] {
  const generators = MANAGERS.flatMap((manager) => {
    const generator = manager.ownResource?.generatorOf?.(resource);
    return generator ? [{ manager, resource: generator }] : [];
  });
  if (generators.length > 0) return generators;
  // A controller is a field manager of its own resource, for the finalizer, so a field manager alone shows nothing.
  const { managedFields: _, ...marks } = resource.metadata;
  return managerMarksOn(refOfResource(resource), marks).map(({ manager }) => ({
    manager,
    resource: manager.ownResource?.of(marks),
  }));
}

/** Marks that name no namespace fit a resource in any. */
export function isSameResource(a: OwnResource | undefined, b: OwnResource | undefined): boolean {
  if (!a || !b) return false;
  const inSameNamespace = (a.namespace ?? b.namespace) === (b.namespace ?? a.namespace);
  return a.group === b.group && a.kind === b.kind && a.name === b.name && inSameNamespace;
}

function labelEvidence({ labels = [] }: Manager, metadata: LiveMetadata): string | undefined {
  for (const label of labels) {
    const [key = '', wanted] = label.split('=');
    const value = metadata.labels?.[key];
    if (value !== undefined && value === (wanted ?? value)) return `label ${key}=${value}`;
  }
  return undefined;
}

function fieldEvidence({ fieldManagers }: Manager, { managedFields }: LiveMetadata): string | undefined {
  const entry = managedFields?.find(({ manager = '', subresource }) => !subresource && fieldManagers?.test(manager));
  return entry && `field manager ${entry.manager}`;
}
