/** A StatefulSet names its claims TEMPLATE-SET-ORDINAL, and by default puts no ownerReference on them. */

import type { JsonMap } from '../../util/json.js';
import { workloadSpec } from '../typed.js';
import { firstOrdinalOf, replicasOf } from './workloads.js';

export function claimTemplatesOf(set: JsonMap | undefined): { name: string; storage: string | undefined }[] {
  return (workloadSpec(set).volumeClaimTemplates ?? []).map(({ metadata, spec }) => ({
    name: metadata?.name ?? '',
    storage: spec?.resources?.requests?.storage,
  }));
}

export function claimNameOf(template: string, podName: string): string {
  return `${template}-${podName}`;
}

export function podNamesOf(setName: string, set: JsonMap | undefined, replicas = replicasOf(set)): string[] {
  return Array.from({ length: replicas }, (_, place) => `${setName}-${firstOrdinalOf(set) + place}`);
}

/** The claims that the set's pods have from one of its claim templates. */
export function claimNamesOf(setName: string, set: JsonMap | undefined, template: string, replicas?: number): string[] {
  return podNamesOf(setName, set, replicas).map((pod) => claimNameOf(template, pod));
}

/** What the name of each of the set's claims starts with, also of one that a scale-down has left behind. */
export function claimStemsOf(setName: string, set: JsonMap | undefined): string[] {
  return claimTemplatesOf(set).map(({ name }) => claimNameOf(name, setName));
}

/** A claim's name without its ordinal. Undefined for a name that no StatefulSet gives. */
export function stemOfClaim(name: string): string | undefined {
  return /^(.+)-\d+$/.exec(name)?.[1];
}

export function retentionOf(set: JsonMap | undefined, when: 'whenDeleted' | 'whenScaled'): string {
  return workloadSpec(set).persistentVolumeClaimRetentionPolicy?.[when] ?? 'Retain';
}
