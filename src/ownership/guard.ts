import type { Rendered } from '../manifests/objects.js';
import { Failure } from '../model/errors.js';
import type { GuardPart } from '../model/finding.js';
import type { LiveMetadata, MetadataPatch, StringMap } from '../model/kubernetes.js';
import { isOwnedBy, RECORD, RESOURCE_POLICY, sparedByUpgrade } from '../model/marks.js';
import { type Decision, decided } from '../model/plan.js';
import type { ObjectRef, Release } from '../model/report.js';
import type { UnguardState } from '../model/states.js';
import { type AdoptionRecord, type Attribution, readRecord, requireRecord } from './record.js';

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

/** A decision, with the patch that carries it out. */
export interface Change<S extends string> extends Decision<S> {
  patch?: MetadataPatch | undefined;
}

/** The parts of its guard that an owned object lacks. `copies` are its documents in the release's current manifest. */
export function missingGuard(ref: ObjectRef, metadata: LiveMetadata, copies: Rendered[]): GuardPart[] {
  const record = readRecord(ref, metadata);
  if (record === undefined || (!(record instanceof Failure) && record.guard === 'off')) return [];
  return [
    ...(sparedByUpgrade(metadata) ? [] : ['live' as const]),
    ...(copies.length > 0 && copies.every(({ keep }) => keep) ? [] : ['manifest' as const]),
  ];
}

export function unguard(
  ref: ObjectRef,
  metadata: LiveMetadata,
  options: { release: Release; attribution: Attribution; chartKeeps: boolean },
): Change<UnguardState> {
  if (!isOwnedBy(metadata, options.release)) return decided('unchanged', { code: 'not-owned' });
  const record = requireRecord(ref, metadata);
  if (!record) return decided('unchanged', { code: 'not-adopted' });
  if (record.guard === 'off') return decided('unchanged', { code: 'no-guard' });
  if (record.guard === 'user') return decided('unchanged', { code: 'users-keep' });
  const chartsOwn = record.guard === 'chart' || options.chartKeeps;
  const annotations = {
    [RECORD]: JSON.stringify({ ...record, guard: 'off', unguarded: options.attribution }),
    ...(chartsOwn ? {} : { [RESOURCE_POLICY]: null }),
  };
  return { ...decided('guarded', { code: chartsOwn ? 'charts-keep' : 'guard-ends' }), patch: { annotations } };
}
