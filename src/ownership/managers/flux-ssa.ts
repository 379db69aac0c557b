/** What Flux's controllers and the Flux Operator share, since they apply objects with one library. */

import { groupOf, type LiveObject } from '../../objects/kubernetes.js';
import type { ObjectRef } from '../../objects/refs.js';
import { reader, text } from '../../objects/shape.js';
import { asText, dig } from '../../util/json.js';
import type { OwnResource } from './manager.js';

/** The resource that the labels `PREFIX/name` and `PREFIX/namespace` name. */
export function labelledBy(group: string, kind: string, labels: unknown, prefix = group): OwnResource | undefined {
  const [name, namespace] = ['name', 'namespace'].map((key) => asText(dig(labels, `${prefix}/${key}`)));
  return name ? { group, kind, namespace, name } : undefined;
}

const inventoryStatus = reader({ inventory: { entries: [{ id: text }] } }, 'status');

/** Undefined where the resource keeps no inventory, or has none yet. */
export function inventoryHas(resource: LiveObject, ref: ObjectRef): boolean | undefined {
  const id = [ref.namespace, ref.name.replaceAll(':', '__'), groupOf(ref.apiVersion), ref.kind].join('_');
  const { inventory } = inventoryStatus(resource);
  return inventory && (inventory.entries ?? []).some((entry) => entry.id === id);
}

/** Each apply removes the fields that only kubectl's field managers have written. */
export function removesField(_parent: LiveObject, { metadata }: LiveObject, path: string[]): boolean {
  const keys = path.map((key) => `f:${key}`);
  const writers = (metadata.managedFields ?? []).filter(({ fieldsV1 }) => dig(fieldsV1, ...keys) !== undefined);
  return writers.length > 0 && writers.every(({ manager }) => manager?.startsWith('kubectl'));
}
