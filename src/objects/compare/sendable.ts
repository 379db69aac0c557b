/** What a chart says to no effect, and Helm would fail on or do harm with. It is taken out of the render. */

import { asList, asMap, dig, isMap, type JsonMap, without } from '../../util/json.js';
import { isCrd, RBAC_GROUP, type Typed, typeOf } from '../kubernetes.js';
import type { Rendered } from '../manifests/objects.js';
import { isWorkload, podTemplateOf } from '../workloads/workloads.js';
import type { Method } from './prediction.js';

/** Its controller writes its rules. Helm would empty them for a moment at each upgrade, or meet a conflict. */
export function isAggregated(ref: Typed, content: JsonMap): boolean {
  return typeOf(ref) === `${RBAC_GROUP}/ClusterRole` && isMap(content.aggregationRule);
}

/** Tells from a document's head and text that it has nothing of the kind, without parsing it. */
export function mayBeUnsendable(rendered: Rendered): boolean {
  const { text } = rendered.document;
  if (!(isWorkload(rendered) ? /imagePullSecrets/ : /aggregationRule/).test(text) || isCrd(rendered)) return false;
  const content = rendered.content();
  return sendable(rendered, content, 'client') !== content;
}

/** It gives `content` itself where there is nothing to take out. */
export function sendable(ref: Typed, content: JsonMap, method: Method): JsonMap {
  if (isAggregated(ref, content)) return 'rules' in content ? without(content, ['rules']) : content;
  const podOf = (object: JsonMap) => asMap(podTemplateOf(ref, object).spec);
  // A client-side Helm cannot compare a list that has an item with no name.
  const secrets = method === 'client' && isWorkload(ref) ? asList(podOf(content).imagePullSecrets) : [];
  const named = secrets.filter((item) => dig(item, 'name'));
  if (named.length === secrets.length) return content;
  const copy = structuredClone(content);
  if (named.length > 0) podOf(copy).imagePullSecrets = named;
  else delete podOf(copy).imagePullSecrets;
  return copy;
}
