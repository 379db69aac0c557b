/** The operations that follow a failed run of Helm. */

import { differences } from '../compare/compare.js';
import { merge } from '../compare/merge.js';
import { mergePatch } from '../compare/merge-patch.js';
import { contentOf } from '../compare/normalise.js';
import { formatPath } from '../compare/path.js';
import { mergeRules } from '../compare/prediction.js';
import { readObject } from '../kube/objects.js';
import { asMap, isEmpty, type JsonMap } from '../model/json.js';
import { locatedOf } from '../model/kubernetes.js';
import { RECORD, RESOURCE_POLICY, sparedByUpgrade } from '../model/marks.js';
import { asRead } from '../plan/action.js';
import type { RestoreGuards } from '../plan/plan.js';
import type { Writer } from './writer.js';

export async function restoreGuards(writer: Writer, { objects }: RestoreGuards): Promise<void> {
  const { client, openApi, context } = writer.cluster;
  context.progress('Putting back what the failure changed');
  await writer.converge(objects, async (object) => {
    const was = (writer.lastWritten(object) ?? object.live).metadata;
    const live = await readObject(client, object, object.whole ? 'whole' : 'metadata');
    if (live?.metadata.uid !== was.uid) return [];
    const record = was.annotations?.[RECORD];
    const annotations = {
      ...(!sparedByUpgrade(live.metadata) && { [RESOURCE_POLICY]: 'keep' }),
      ...(record !== undefined && live.metadata.annotations?.[RECORD] !== record && { [RECORD]: record }),
    };
    let content: JsonMap = {};
    if (object.whole) {
      const schema = await openApi.schemaOf(object);
      const now = contentOf(object, live);
      const whole = merge(
        contentOf(object, object.live),
        now,
        undefined,
        mergeRules({ ref: object, method: 'client', schema }),
      );
      const fields = differences(now, whole, schema).map(({ path }) => formatPath(path));
      if (fields.length > 0) writer.execution.affected.push({ by: 'restore-guards', object, fields });
      content = mergePatch(now, whole);
    }
    if (isEmpty(annotations) && isEmpty(content)) return [];
    const metadata = asMap(content.metadata);
    const patch = {
      ...content,
      metadata: { ...metadata, annotations: { ...asMap(metadata.annotations), ...annotations } },
    };
    return [{ type: 'patch', target: locatedOf(object), precondition: asRead(live.metadata), patch }];
  });
}
