import type { Finding } from '../../util/findings.js';
import type { JsonMap } from '../../util/json.js';
import { isServerDefault } from '../defaults.js';
import { isCustomResource, type LiveObject } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import { type Difference, differences } from './compare.js';
import { type MergeRules, merge } from './merge.js';
import { contentOf } from './normalise.js';
import { formatPath } from './path.js';
import type { Schema } from './schema.js';

export type Method = 'server' | 'client' | 'replace';

/** One of Helm's writes to a live object. */
export interface HelmWrite {
  ref: ObjectRef;
  method: Method;
  /** The whole live object. */
  live: LiveObject;
  desired: JsonMap;
  /** The object in the manifest that Helm upgrades from. */
  previous: JsonMap | undefined;
  schema: Schema;
}

/** What a write does to an object's content. */
export interface Effect {
  write: HelmWrite;
  before: JsonMap;
  after: JsonMap;
  changes: Difference[];
}

/** Why one of Helm's writes would fail. */
export type HelmFailure =
  /** `detail` is the server's own answer, and `fields` are those that it names. */
  | { cause: 'rejected'; detail: string; fields: string[] }
  | { cause: 'field-conflict'; manager: string; fields: string[] }
  /** The template sets a field that only the server may set. */
  | { cause: 'server-field'; field: string }
  | { cause: 'replace-flags' }
  /** A quota or a policy does not let the object be created. */
  | { cause: 'denied'; detail: string }
  /** `largest` names what takes the most room in the release's record. */
  | { cause: 'too-large'; bytes: number; largest: string[] };

/** What Helm's next run does to one rendered object. */
export interface Prediction {
  failures: HelmFailure[];
  /** Why a part of this is not known. */
  findings: Finding[];
  /** The fields of a custom resource that client-side Helm will not update. */
  stale?: string[] | undefined;
  /** Missing where the object does not exist, or we had no need to read it whole. */
  effect?: Effect | undefined;
  /** A dry run has shown that this flag ends the object's refusal. */
  flag?: RemedyFlag | undefined;
  /** The fields of its spec that the server changes when we stamp it. */
  stampChanges?: string[] | undefined;
  /** The fields of a custom resource that we have applied after Helm. */
  applied?: string[] | undefined;
}

export function mergeRules({ ref, method, schema }: Pick<HelmWrite, 'ref' | 'method' | 'schema'>): MergeRules {
  return { schema, strategy: method === 'server' ? 'apply' : isCustomResource(ref) ? 'json' : 'strategic' };
}

/** `answer` is the server's reply to a dry run of the write. Without it, the effect is worked out here. */
export function effectOf(write: HelmWrite, answer?: JsonMap): Effect {
  const { ref, schema, previous } = write;
  const before = contentOf(ref, write.live);
  const earlier = write.method === 'replace' ? before : previous && contentOf(ref, previous);
  const rules = { ...mergeRules(write), offline: { builtIn: !isCustomResource(ref) } };
  const after = answer ? contentOf(ref, answer) : merge(before, contentOf(ref, write.desired), earlier, rules);
  // Without the server's word, assume that it would put back a default that the render clears.
  const comesBack = (change: Difference) =>
    !answer && change.after === undefined && isServerDefault(ref, before, change.path);
  return { write, before, after, changes: differences(before, after, schema).filter((change) => !comesBack(change)) };
}

/** Client-side Helm compares a custom resource with its own last manifest, never with the cluster. */
export function staleFields(write: HelmWrite, afterHelm: LiveObject): string[] {
  return effectOf({ ...write, live: afterHelm, previous: undefined }).changes.map(({ path }) => formatPath(path));
}

export function isRejected({ failures }: Pick<Prediction, 'failures'>): boolean {
  return failures.some(({ cause }) => cause === 'rejected');
}

export function sayFailure(failure: HelmFailure): string {
  switch (failure.cause) {
    case 'rejected':
    case 'denied':
      return failure.detail;
    case 'too-large':
      return `its record would have about ${Math.round(failure.bytes / 1024)} KiB, and may have 1024. The largest parts, packed, are ${failure.largest.join(', ')}`;
    case 'field-conflict':
      return `${failure.fields.join(', ')}: conflict with field manager "${failure.manager}"`;
    case 'server-field':
      return `${failure.field}: the template sets this field, which is the server's to set`;
    case 'replace-flags':
      return 'Helm 4 does not take --force-replace while it applies server-side';
  }
}

/** A flag that gets an object past a refusal. */
export type RemedyFlag = 'exact' | 'recreate';
