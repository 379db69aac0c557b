import type { LiveMetadata } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/refs.js';
import { MANAGERS } from './index.js';
import type { Manager } from './manager.js';

export interface ManagerClaim {
  manager: Manager;
  evidence: string;
}

export function claimsOn(ref: ObjectRef, metadata: LiveMetadata): ManagerClaim[] {
  const claims = MANAGERS.flatMap((manager) => {
    const evidence =
      labelEvidence(manager, metadata) ?? manager.detect?.(metadata, ref) ?? fieldEvidence(manager, metadata);
    return evidence ? [{ manager, evidence }] : [];
  });
  return claims.filter(({ manager }) => !claims.some((other) => other.manager.implies?.includes(manager.name)));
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
