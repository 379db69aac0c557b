import { asList, asMap, isEmpty, type JsonMap, tryParseJson } from '../../util/json.js';
import type { LiveObject } from '../kubernetes.js';
import { LAST_APPLIED } from '../marks.js';
import { serviceSpec } from '../typed.js';
import type { FieldOwners } from './field-owners.js';

/**
 * An address that no manager owns counts as allocated. But an adoption and `disown` release the fields of those who set it.
 * Then kubectl's last applied copy tells whether a person chose it. Where nothing tells, the address stays.
 */
export function restoreAddresses(live: LiveObject, manifest: JsonMap, owners: FieldOwners): void {
  const annotations = live.metadata.annotations ?? {};
  const applied = serviceSpec(asMap(tryParseJson(annotations[LAST_APPLIED] ?? '')));
  const wasAdopted = Object.keys(annotations).some((key) => key.startsWith('kubectl-adopt/'));
  const isUnknown = isEmpty(applied) && wasAdopted && owners.field('spec').field('ports').managers.length === 0;
  const [held, spec] = [serviceSpec(live), asMap(manifest.spec)];
  for (const field of ['clusterIP', 'healthCheckNodePort'] as const)
    if (held[field] && (isUnknown || applied[field] === held[field])) spec[field] = held[field];
  for (const [index, { nodePort }] of (held.ports ?? []).entries())
    if (nodePort && (isUnknown || applied.ports?.some((port) => port.nodePort === nodePort)))
      asMap(asList(spec.ports)[index]).nodePort = nodePort;
}
