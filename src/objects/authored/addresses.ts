import { asList, asMap, dig, type JsonMap, tryParseJson } from '../../util/json.js';
import type { LiveObject } from '../kubernetes.js';
import { LAST_APPLIED } from '../marks.js';
import type { FieldOwners } from './field-owners.js';

/**
 * An address that nobody claims counts as allocated. But an adoption and `disown` give up the claims of those who set it.
 * Then kubectl's last applied copy tells whether a person chose it. Where nothing tells, the address stays.
 */
export function restoreAddresses(live: LiveObject, manifest: JsonMap, owners: FieldOwners): void {
  const annotations = live.metadata.annotations ?? {};
  const applied = dig(tryParseJson(annotations[LAST_APPLIED] ?? ''), 'spec');
  const wasAdopted = Object.keys(annotations).some((key) => key.startsWith('kubectl-adopt/'));
  const isUnknown = !applied && wasAdopted && owners.field('spec').field('ports').managers.length === 0;
  const restore = (field: string, into: unknown, from: unknown, written: unknown[]) => {
    const value = dig(from, field);
    if (value && (isUnknown || written.some((one) => dig(one, field) === value))) asMap(into)[field] = value;
  };
  for (const field of ['clusterIP', 'healthCheckNodePort']) restore(field, manifest.spec, live.spec, [applied]);
  for (const [index, port] of asList(dig(manifest, 'spec', 'ports')).entries())
    restore('nodePort', port, dig(live, 'spec', 'ports', index), asList(dig(applied, 'ports')));
}
