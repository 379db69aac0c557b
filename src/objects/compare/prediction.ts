import type { Finding } from '../../util/findings.js';
import { asList, asMap, type JsonMap, without } from '../../util/json.js';
import { isServerDefault } from '../defaults.js';
import { isCustomResource, type LiveObject } from '../kubernetes.js';
import type { ObjectRef } from '../refs.js';
import { isService } from '../workloads/workloads.js';
import { type Difference, differences } from './compare.js';
import { type MergeRules, merge } from './merge.js';
import { mergePatch } from './merge-patch.js';
import { contentOf } from './normalise.js';
import { valuesAt } from './path.js';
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
  /** `after` is the server's own answer, with its defaults and what its webhooks change. */
  isAnswered?: boolean;
}

/** Why one of Helm's writes would fail. */
export type HelmFailure =
  /** `detail` is the server's own answer, and `fields` are those that it names. */
  | { cause: 'rejected'; detail: string; fields: string[] }
  /** Only a server-side apply refuses it: a key stands twice in a list, or a field is not in the schema. */
  | { cause: 'not-applicable'; detail: string }
  | { cause: 'field-conflict'; manager: string; fields: string[] }
  /** The template sets a field that only the server may set. */
  | { cause: 'server-field'; field: string }
  | { cause: 'replace-flags' }
  /** Helm creates before it deletes. */
  | { cause: 'node-port'; port: number; holder: string }
  /** A quota or a policy does not let the object be created. */
  | { cause: 'denied'; detail: string }
  /** `largest` names what takes the most room in the release's record. */
  | { cause: 'too-large'; bytes: number; largest: string[] };

/** What Helm's next run does to one rendered object. */
export interface Prediction {
  failures: HelmFailure[];
  /** Why a part of this is not known. */
  findings: Finding[];
  /** Missing where the object does not exist, or we had no need to read it whole. */
  effect?: Effect | undefined;
  /** A dry run has shown that this flag ends the object's refusal. */
  flag?: RemedyFlag | undefined;
  /** The fields of its spec that the server changes when we stamp it. */
  stampChanges?: string[] | undefined;
  /** The fields whose values the chart draws at random. */
  unknown?: string[] | undefined;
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
  const after = answer
    ? withoutNewNodePorts(write, contentOf(ref, answer))
    : merge(before, contentOf(ref, write.desired), earlier, rules);
  // Without the server's word, assume that it would put back a default that the render clears.
  const comesBack = (change: Difference) =>
    !answer && change.after === undefined && isServerDefault(ref, before, change.path);
  const changes = differences(before, after, schema).filter((change) => !comesBack(change));
  return { write, before, after, changes, isAnswered: answer !== undefined };
}

/** A dry run reserves no node port, so the real run gets another. */
function withoutNewNodePorts({ ref, live, desired }: HelmWrite, content: JsonMap): JsonMap {
  if (!isService(ref)) return content;
  const known = [live, desired].flatMap((one) => [
    ...valuesAt(one, 'spec.ports.nodePort'),
    ...valuesAt(one, 'spec.healthCheckNodePort'),
  ]);
  const settled = (map: JsonMap, key: string) => (known.includes(map[key]) ? map : without(map, [key]));
  const spec = settled(asMap(content.spec), 'healthCheckNodePort');
  const ports = asList(spec.ports).map((port) => settled(asMap(port), 'nodePort'));
  return { ...content, spec: { ...spec, ...(ports.length > 0 && { ports }) } };
}

/** A client-side Helm compares a custom resource with its own last manifest, never with the cluster. This is what that leaves. */
export function leftByHelm({ write, before, changes }: Effect): JsonMap | undefined {
  const { ref, method, desired, previous = desired } = write;
  if (method !== 'client' || !isCustomResource(ref) || changes.length === 0) return undefined;
  const left = merge(
    before,
    mergePatch(contentOf(ref, previous), contentOf(ref, desired)),
    undefined,
    mergeRules(write),
  );
  const rest = effectOf({
    ...write,
    live: { ...left, metadata: { ...write.live.metadata, ...asMap(left.metadata) } },
    previous: undefined,
  });
  return rest.changes.length > 0 ? left : undefined;
}

export function isRejected({ failures }: Pick<Prediction, 'failures'>): boolean {
  return failures.some(({ cause }) => cause === 'rejected');
}

export function sayFailure(failure: HelmFailure): string {
  switch (failure.cause) {
    case 'rejected':
    case 'not-applicable':
    case 'denied':
      return failure.detail;
    case 'too-large':
      return `its record would have about ${Math.round(failure.bytes / 1024)} KiB, and may have 1024. The largest parts, packed, are ${failure.largest.join(', ')}`;
    case 'field-conflict':
      return `${failure.fields.join(', ')}: conflict with field manager "${failure.manager}"`;
    case 'server-field':
      return `${failure.field}: the template sets this field, which is the server's to set`;
    case 'node-port':
      return `${failure.holder} still has the node port ${failure.port}, because Helm deletes it last`;
    case 'replace-flags':
      return 'Helm 4 does not take --force-replace while it applies server-side';
  }
}

/** A flag that gets an object past a refusal. */
export type RemedyFlag = 'exact' | 'recreate';
