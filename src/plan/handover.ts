import type { Rendered } from '../manifests/objects.js';
import type { HandoverNote, HandoverReason } from '../model/handover.js';
import { asText } from '../model/json.js';
import type { LiveMetadata, LiveObject, Located, MetadataPatch } from '../model/kubernetes.js';
import { markedRelease, RECORD } from '../model/marks.js';
import type { Action } from '../model/plan.js';
import type { Release } from '../model/report.js';
import { claimsOn } from '../ownership/managers.js';
import type { History } from '../releases/history.js';
import { patchMetadata } from './actions.js';

/** An object that some revision of a release has, and what the cluster has under its name. */
export interface Held extends Located {
  live: LiveObject | undefined;
  /** Its documents in the manifests of all revisions, newest first. A hook has none. */
  copies: Rendered[];
  /** Its document in the manifest that an upgrade starts from. */
  current: Rendered | undefined;
}

export interface HandoverStep<S extends string> extends Held {
  state: S;
  reason: HandoverReason;
  notes: HandoverNote[];
  patch?: MetadataPatch | undefined;
}

export function handedOver<S extends string>(
  object: Held,
  state: S,
  reason: HandoverReason,
  { notes = [], patch }: Partial<Pick<HandoverStep<S>, 'notes' | 'patch'>> = {},
): HandoverStep<S> {
  return { ...object, state, reason, notes, patch };
}

export function actionsOf({ live, patch, ...object }: HandoverStep<string>): Action[] {
  return live && patch ? [patchMetadata({ ...object, live }, patch)] : [];
}

/** Whose name Helm's annotations give. A half that is missing contradicts nothing. */
export function markedFor(metadata: LiveMetadata, release: Release): 'this' | 'other' | 'none' {
  const { name, namespace } = markedRelease(metadata);
  if (!name && !namespace) return 'none';
  return (name ?? release.name) === release.name && (namespace ?? release.namespace) === release.namespace
    ? 'this'
    : 'other';
}

/** Others who manage the object, and so perhaps the release. One that an adoption took it from is past. */
export function otherManagers(object: Held, metadata: LiveMetadata): HandoverNote[] {
  const claims = metadata.annotations?.[RECORD] ? [] : claimsOn(object, metadata);
  return claims.map(({ manager }) => ({ code: 'also-managed', manager: manager.title }));
}

/** The release as its objects' marks name it. Flux keeps a history in another namespace than the release's own. */
export function markedName({ release, latest }: History): Release {
  return { name: release.name, namespace: asText(latest.body.namespace) ?? release.namespace };
}
