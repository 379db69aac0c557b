/** The operations that follow a failed run of Helm. */

import { readObject } from '../../kube/objects.js';
import { differences } from '../../objects/compare/compare.js';
import { merge } from '../../objects/compare/merge.js';
import { mergePatch } from '../../objects/compare/merge-patch.js';
import { contentOf } from '../../objects/compare/normalise.js';
import { formatPath } from '../../objects/compare/path.js';
import { mergeRules } from '../../objects/compare/prediction.js';
import { locatedOf } from '../../objects/kubernetes.js';
import { RECORD, RESOURCE_POLICY, sparedByUpgrade } from '../../objects/marks.js';
import { asMap, isEmpty, type JsonMap } from '../../util/json.js';
import { asRead } from '../action.js';
import type { RestoreGuards } from '../plan.js';
import type { Writer } from './writer.js';

export async function restoreGuards(writer: Writer, { objects }: RestoreGuards): Promise<void> {
  const { client, openApi, context } = writer.cluster;
  context.progress('Putting back what the failure changed');
  await writer.converge(objects, async (object) => {
    const was = (writer.lastWritten(object) ?? object.live).metadata;
    const current = object.whole && (await readObject(client, object, 'whole'));
    const live = object.whole ? current : await readObject(client, object, 'metadata');
    if (live?.metadata.uid !== was.uid) return [];
    const record = was.annotations?.[RECORD];
    const annotations = {
      ...(!sparedByUpgrade(live.metadata) && { [RESOURCE_POLICY]: 'keep' }),
      ...(record !== undefined && live.metadata.annotations?.[RECORD] !== record && { [RECORD]: record }),
    };
    let content: JsonMap = {};
    if (object.whole && current) {
      const schema = await openApi.schemaOf(object);
      const now = contentOf(object, current);
      const whole = merge(
        contentOf(object, object.whole),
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
