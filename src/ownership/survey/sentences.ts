import type { Unreadable } from '../../kube/inventory.js';
import { describeRelease } from '../../objects/marks.js';
import { ownerNames } from '../reason.js';
import type { Ownership } from './ownership.js';
import type { ReportedUnreadable } from './schema.js';

export function sayOwner({ object, state, releases, marks }: Ownership): string | null {
  if (state === 'generated') return object.madeBy ?? null;
  return [...releases.map(describeRelease), ...ownerNames({ marks })].join(' and ') || null;
}

export function nameOfUnreadable({ apiVersion, kind, onlyRecords, namespace }: Unreadable): string {
  return onlyRecords ? `Helm's records in ${namespace}` : (kind ?? apiVersion);
}

export function reportUnreadable({ apiVersion, kind, namespace, failure }: Unreadable): ReportedUnreadable {
  return { apiVersion, kind: kind ?? null, namespace: namespace ?? null, reason: failure.message };
}
