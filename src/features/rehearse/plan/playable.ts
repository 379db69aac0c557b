import { groupOf, isCrd, isSecret, type LiveObject, type Typed } from '../../../objects/kubernetes.js';
import { quote } from '../../../objects/manifests/edit.js';
import type { Rendered } from '../../../objects/manifests/objects.js';
import { parseDocument } from '../../../objects/manifests/parse.js';
import { HOOK } from '../../../objects/marks.js';
import { crdSpec } from '../../../objects/typed.js';
import { groupBy } from '../../../util/collections.js';
import { asMap, type JsonMap, without } from '../../../util/json.js';
import type { StandIns } from './stand-ins.js';
import type { Gap } from './steps.js';

/** What the scratch cluster may be given. */
export interface Limits {
  /** Undefined when the real values were asked for. */
  standIns: StandIns | undefined;
  /** The API groups that the source cluster passes on to other servers. */
  aggregatedGroups: Set<string>;
  /** Pods are `stored` and never start, or are `simulated`. On a cluster of the user's they are `forbidden`, or `run`. */
  pods: 'stored' | 'simulated' | 'forbidden' | 'run';
}

/** Why an object is left out of the copy and of the render, if it is. */
export function gapFor(
  { apiVersion, kind, hook }: Typed & { hook?: boolean },
  { aggregatedGroups, pods }: Limits,
): Gap | undefined {
  const group = groupOf(apiVersion);
  if (group === 'admissionregistration.k8s.io' && kind.endsWith('WebhookConfiguration')) return 'admission-webhooks';
  if (group === 'apiregistration.k8s.io' || aggregatedGroups.has(group)) return 'aggregated-apis';
  const type = `${group}/${kind}`;
  // Helm waits for these two kinds of hook to finish.
  if (hook && !startsPods({ pods }) && ['/Pod', 'batch/Job'].includes(type)) return 'pod-hooks';
  if (type === '/Pod' && pods === 'forbidden') return 'pods';
  // The copy would name the real disk, which a storage driver there could delete.
  if (type === '/PersistentVolume' && (pods === 'forbidden' || pods === 'run')) return 'volumes';
  return undefined;
}

export function startsPods({ pods }: Pick<Limits, 'pods'>): boolean {
  return pods === 'simulated' || pods === 'run';
}

export function convertsByWebhook(ref: Typed, object: () => JsonMap): boolean {
  return isCrd(ref) && crdSpec(object()).conversion?.strategy === 'Webhook';
}

/** `helm test` alone runs it. */
export function isTestHook({ annotations }: Rendered): boolean {
  return /^\s*test(?:-success|-failure)?\s*$/.test(String(annotations[HOOK] ?? ''));
}

/** The object as the scratch cluster may have it, or undefined when it may have it as it is. */
function harmless(ref: Typed, content: () => JsonMap, { standIns }: Limits): JsonMap | undefined {
  if (isSecret(ref)) return standIns?.secret(content());
  if (!convertsByWebhook(ref, content)) return undefined;
  const crd = content();
  return { ...crd, spec: without(asMap(crd.spec), ['conversion']) };
}

export function playableObject(object: Typed & { live: LiveObject }, limits: Limits): LiveObject {
  return (harmless(object, () => object.live, limits) ?? object.live) as LiveObject;
}

/** The documents of a render or of a stored manifest, for the scratch cluster. Most keep their text. */
export function playableDocuments(objects: Rendered[], limits: Limits): string[] {
  const numbers = new Map(objects.map(({ document }, index) => [document, String(index)]));
  return groupBy(objects, ({ document }) => numbers.get(document) ?? '').flatMap((members) => {
    const [{ document, inList }] = members;
    const played = members.filter((member) => !gapFor(member, limits));
    const changed = played.map((member) => harmless(member, member.content, limits));
    if (played.length === members.length && !changed.some(Boolean)) return [document.text];
    if (played.length === 0) return [];
    const items = played.map((member, index) => changed[index] ?? member.content());
    // The comment keeps Helm from taking the whole stream for JSON.
    return [
      `# Rewritten for the rehearsal\n${quote(inList ? { ...asMap(parseDocument(document)), items } : items[0])}\n`,
    ];
  });
}
