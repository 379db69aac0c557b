import { Failure } from '../model/errors.js';
import type { LiveMetadata, MetadataPatch, StringMap } from '../model/kubernetes.js';
import { isOwnedBy, RECORD, RESOURCE_POLICY, sparedByUpgrade } from '../model/marks.js';
import type { ObjectRef, Release, UnguardState } from '../model/report.js';
import { type AdoptionRecord, type Attribution, requireRecord } from './record.js';

/**
 * The annotations that the rendered copy of an owned object needs. The record decides, not the live `keep`: Helm 3
 * removes that in any upgrade that runs without us. `replacing` says that Helm will overwrite the whole object.
 */
export function renderedGuard(
  record: AdoptionRecord | Failure | undefined,
  metadata: LiveMetadata,
  replacing: boolean,
): StringMap {
  if (record === undefined) return {};
  // Without a readable record, keeping is the side that loses nothing.
  if (record instanceof Failure) return { [RESOURCE_POLICY]: 'keep' };
  const keeps = record.guard === 'user' ? sparedByUpgrade(metadata) : record.guard !== 'off';
  return {
    ...(keeps ? { [RESOURCE_POLICY]: 'keep' } : {}),
    ...(replacing || record.inManifest ? { [RECORD]: JSON.stringify({ ...record, inManifest: true }) } : {}),
  };
}

export interface Change<S extends string> {
  state: S;
  reason: string;
  warnings: string[];
  patch?: MetadataPatch | undefined;
}

export function unchanged(reason: string): Change<'unchanged'> {
  return { state: 'unchanged', reason, warnings: [] };
}

export function unguard(
  ref: ObjectRef,
  metadata: LiveMetadata,
  options: { release: Release; attribution: Attribution; chartKeeps: boolean },
): Change<UnguardState> {
  if (!isOwnedBy(metadata, options.release)) return unchanged('does not belong to this release');
  const record = requireRecord(ref, metadata);
  if (!record) return unchanged('was not adopted by kubectl-adopt');
  if (record.guard === 'off') return unchanged('has no guard');
  if (record.guard === 'user') {
    return unchanged(`its keep is older than the adoption, and stays until you remove ${RESOURCE_POLICY}`);
  }
  const chartsOwn = record.guard === 'chart' || options.chartKeeps;
  const annotations = {
    [RECORD]: JSON.stringify({ ...record, guard: 'off', unguarded: options.attribution }),
    ...(chartsOwn ? {} : { [RESOURCE_POLICY]: null }),
  };
  return {
    state: 'guarded',
    reason: chartsOwn ? "the chart's own keep stays" : 'Helm may delete it after the next upgrade',
    warnings: [],
    patch: { uid: metadata.uid, resourceVersion: metadata.resourceVersion, annotations },
  };
}
