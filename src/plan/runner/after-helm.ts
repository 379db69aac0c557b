/** The operations that follow a successful run of Helm. */

import { readObject } from '../../kube/objects.js';
import { readFormer } from '../../kube/read-many.js';
import { differences } from '../../objects/compare/compare.js';
import { mergePatch } from '../../objects/compare/merge-patch.js';
import { contentOf } from '../../objects/compare/normalise.js';
import { formatPath } from '../../objects/compare/path.js';
import { effectOf } from '../../objects/compare/prediction.js';
import { undeliveredFields } from '../../objects/compare/undelivered.js';
import { keyOf, type LiveObject, locatedOf, nameOf, refOf } from '../../objects/kubernetes.js';
import { HELM_FIELD_MANAGER, isOwnedBy } from '../../objects/marks.js';
import { Failure } from '../../util/errors.js';
import { indent, some } from '../../util/text.js';
import { asRead } from '../action.js';
import type { ApplyCustomResources, ReadBack } from '../plan.js';
import type { Writer } from './writer.js';

export async function readBack(writer: Writer, { release, objects }: ReadBack): Promise<void> {
  writer.cluster.context.progress('Reading the result back');
  const changed = objects.filter(({ effect }) => effect);
  const [found, whole] = await Promise.all([
    readFormer(writer.cluster, objects.map(refOf), 'metadata'),
    readFormer(writer.cluster, changed.map(refOf), 'whole'),
  ]);
  const problems = [
    ...found.flatMap(({ live, ...object }, index) => {
      if (live && !isOwnedBy(live.metadata, release)) return [`${nameOf(object)} does not belong to the release`];
      // An object that was not adopted may go by itself, as a finished Job does.
      const uid = objects[index]?.uid && writer.lastWritten(object)?.metadata.uid;
      return !uid || live?.metadata.uid === uid ? [] : [`${nameOf(object)} was ${live ? 'recreated' : 'deleted'}`];
    }),
    ...whole.flatMap(({ live, ...object }, index) => {
      const effect = changed[index]?.effect;
      const fields = live && effect ? undeliveredFields(effect, live) : [];
      return fields.length > 0 ? [`${nameOf(object)} differs from the chart in ${some(fields)}`] : [];
    }),
  ];
  if (problems.length === 0) return;
  throw new Failure(
    `Helm succeeded, but the cluster does not show it:\n\n${indent(problems)}`,
    'Look for a hook, a webhook or a controller that acts on these objects. `kubectl adopt diff` shows both sides.',
  );
}

export async function applyCustomResources(writer: Writer, { release, objects }: ApplyCustomResources): Promise<void> {
  const { client, openApi } = writer.cluster;
  const before = new Map<string, LiveObject>();
  await writer.converge(objects, async (object) => {
    const live = await readObject(client, object, 'whole');
    if (!live || !isOwnedBy(live.metadata, release)) return [];
    const schema = await openApi.schemaOf(object);
    const effect = effectOf({
      ref: object,
      method: 'client',
      live,
      desired: object.content,
      previous: undefined,
      schema,
    });
    if (effect.changes.length === 0) return [];
    before.set(keyOf(object), live);
    const [patch, precondition] = [mergePatch(effect.before, effect.after), asRead(live.metadata)];
    return [{ type: 'patch', target: locatedOf(object), precondition, patch, fieldManager: HELM_FIELD_MANAGER }];
  });
  for (const object of objects) {
    // The reply to a write of content is the whole object.
    const [from, to] = [before.get(keyOf(object)), writer.lastWritten(object)];
    const changes = from && to ? differences(contentOf(object, from), contentOf(object, { ...to })) : [];
    const fields = changes.map(({ path }) => formatPath(path));
    if (fields.length > 0) writer.execution.affected.push({ by: 'apply-custom-resources', object, fields });
  }
}
