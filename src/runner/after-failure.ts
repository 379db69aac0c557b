/** The operations that follow a failed run of Helm. */

import { readDependents } from '../cluster/neighbours.js';
import { differences } from '../compare/compare.js';
import { merge } from '../compare/merge.js';
import { mergePatch } from '../compare/merge-patch.js';
import { contentOf } from '../compare/normalise.js';
import { formatPath } from '../compare/path.js';
import { mergeRules } from '../compare/prediction.js';
import { readObject } from '../kube/objects.js';
import { asMap, dig, isEmpty, type JsonMap } from '../model/json.js';
import { locatedOf } from '../model/kubernetes.js';
import { RECORD, RESOURCE_POLICY, sparedByUpgrade } from '../model/marks.js';
import { asRead } from '../plan/action.js';
import type { PutBack, RestoreGuards } from '../plan/plan.js';
import { dependentsOf, recreateActions, recreateStages, replacementOf } from '../plan/recreate.js';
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

/** The workload that comes back keeps the marks of its adoption. */
export async function putBack(writer: Writer, { objects }: PutBack): Promise<void> {
  const { cluster } = writer;
  for (const object of objects) {
    const live = await readObject(cluster.client, object, 'whole');
    if (!live || live.metadata.uid !== writer.lastWritten(object)?.metadata.uid) continue;
    const [target, old] = [locatedOf(object), { uid: live.metadata.uid }];
    const actions = recreateActions({
      target,
      old,
      oldSelector: dig(live, 'spec', 'selector'),
      body: replacementOf(target, object.content, live.metadata),
      dependents: dependentsOf(await readDependents(cluster, target), old),
      serviceSelectors: [],
    });
    // A pod that has gone meanwhile needs no label.
    for (const stage of recreateStages([{ actions }])) await writer.write(stage, async () => []);
    writer.execution.affected.push({ by: 'put-back', object, fields: [] });
  }
}
