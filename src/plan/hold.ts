/** A hold keeps a workload from starting pods between our write and Helm's. Helm's write ends it. */

import { isWorkload, partitionOf, updatesOnDelete } from '../compare/workloads.js';
import type { JsonMap } from '../model/json.js';
import { asMap, dig, overlay, toJson, tryParseJson } from '../model/json.js';
import type { LiveMetadata } from '../model/kubernetes.js';
import { HELD } from '../model/marks.js';
import type { ObjectRef } from '../model/refs.js';

const EVERY_ORDINAL = 2 ** 31 - 1;

/** The `spec` fields that hold the workload, and those that end the hold. `wanted` is the workload as Helm will leave it. */
function holdFields(ref: ObjectRef, wanted: JsonMap): [hold: JsonMap, release: JsonMap] | undefined {
  const flag = (name: string): [JsonMap, JsonMap] => [{ [name]: true }, { [name]: dig(wanted, 'spec', name) ?? false }];
  const partition = (value: number) => ({
    updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: value } },
  });
  if (!isWorkload(ref) || updatesOnDelete(wanted)) return undefined;
  switch (ref.kind) {
    case 'Deployment':
      return flag('paused');
    case 'Job':
    case 'CronJob':
      return flag('suspend');
    case 'StatefulSet':
      return [partition(EVERY_ORDINAL), partition(partitionOf(wanted))];
    case 'DaemonSet':
      return [{ updateStrategy: { type: 'OnDelete' } }, { updateStrategy: { type: 'RollingUpdate' } }];
    default:
      return undefined;
  }
}

export function withHold(ref: ObjectRef, content: JsonMap, wanted: JsonMap): JsonMap {
  const [spec, release] = holdFields(ref, wanted) ?? [];
  return spec ? overlay(content, { metadata: { annotations: { [HELD]: toJson(release) } }, spec }) : content;
}

export function isHeld({ annotations }: LiveMetadata): boolean {
  return Boolean(annotations?.[HELD]);
}

/** The rendered object with the fields that end the live object's hold. The chart's own values win. */
export function releasingHold(rendered: JsonMap, live: LiveMetadata | undefined): JsonMap {
  if (!live || !isHeld(live)) return rendered;
  const spec = overlay(asMap(tryParseJson(live.annotations?.[HELD] ?? '')), asMap(rendered.spec));
  return overlay(rendered, { metadata: { annotations: { [HELD]: '' } }, spec });
}
