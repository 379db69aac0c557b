/** The kubectl commands that we print for the user. */

import { groupOf, type LiveObject } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import type { Command } from './manager.js';

/** Flux removes what kubectl's own field managers write to an object that it applies. It leaves this one's alone. */
const LASTING = '--field-manager=flux-client-side-apply';

export function refOfResource({ apiVersion, kind, metadata: { namespace = '', name } }: LiveObject): ObjectRef {
  return { apiVersion: String(apiVersion), kind: String(kind), namespace, name };
}

export function kubectl(verb: string, { apiVersion, kind, namespace, name }: ObjectRef, ...more: string[]): Command {
  const type = [kind.toLowerCase(), groupOf(apiVersion)].filter(Boolean).join('.');
  return [verb, `${type}/${name}`, ...(namespace ? ['-n', namespace] : []), ...more];
}

/** A list is sent as a JSON patch, and anything else as a merge patch. */
export function patching(ref: ObjectRef, patch: object): Command {
  const type = Array.isArray(patch) ? 'json' : 'merge';
  return kubectl('patch', ref, LASTING, `--type=${type}`, '-p', JSON.stringify(patch));
}

export function annotating(ref: ObjectRef, key: string, value: string): Command {
  return kubectl('annotate', ref, `${key}=${value}`, '--overwrite', LASTING);
}

export function deleting(resource: LiveObject): Command {
  return kubectl('delete', refOfResource(resource));
}
