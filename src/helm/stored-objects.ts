import { readFormer } from '../kube/read-many.js';
import { type Located, nameOf, type PartialObject, refOf, uniqueByKey } from '../objects/kubernetes.js';
import type { Rendered } from '../objects/manifests/objects.js';
import { describeRelease } from '../objects/marks.js';
import type { ObjectRef, Release } from '../objects/refs.js';
import { isNamedBy, requireTypeName, type TypeName } from '../objects/type-name.js';
import { UsageError } from '../util/errors.js';
import type { Cluster, TargetRelease } from './cluster.js';
import { currentRevision, type History, listedObjects } from './releases/history.js';

/** Every object that any revision has. One that only an earlier revision has may still be live, and marked. */
export function storedObjects(cluster: Cluster, history: History): Promise<StoredObject[]> {
  return readStored(cluster, history, listedObjects(history.revisions).map(refOf));
}

export async function readStored(
  cluster: Cluster,
  history: History | undefined,
  refs: ObjectRef[],
): Promise<StoredObject[]> {
  // Only after discovery is it known which of them have no namespace, and so are one object.
  return uniqueByKey(await readFormer(cluster, uniqueByKey(refs), 'metadata')).map((object) => ({
    ...object,
    resource: object.resource ?? { apiVersion: object.apiVersion, plural: '', namespaced: true },
    copies: history?.revisions.flatMap((revision) => revision.copiesOf(object)) ?? [],
    current: currentRevision(history)?.copiesOf(object).at(-1),
  }));
}

/** An object that some revision of a release has, and what the cluster has under its name. */
export interface StoredObject extends Located {
  live: PartialObject | undefined;
  /** Its documents in the manifests of all revisions, newest first. A hook has none. */
  copies: Rendered[];
  /** Its document in the manifest that an upgrade starts from. */
  current: Rendered | undefined;
}

/** The newest stored document of each object that is named as `TYPE/NAME`. */
export async function namedInHistory(target: TargetRelease, texts: string[]): Promise<Rendered[]> {
  const history = await target.history();
  const named = texts.map((text) => requireTypeName(text));
  const refs = listedObjects(history?.revisions ?? []).filter((ref) => named.some(({ name }) => name === ref.name));
  const candidates = (await readStored(target.cluster, history, refs.map(refOf))).filter(
    ({ copies }) => copies.length > 0,
  );
  return named.flatMap((name) => {
    const matches = candidates.filter((object) => isNamedBy(name, object));
    if (matches.length > 0) return theOne(name, matches, target.release).copies.slice(0, 1);
    throw new UsageError(
      `${name.text} is not in ${describeRelease(target.release)}`,
      `\`helm get manifest ${target.release.name}\` shows what the release has.`,
    );
  });
}

/** As with kubectl, the namespace of the command settles which of several is meant. */
export function theOne({ text }: TypeName, matches: StoredObject[], release: Release): StoredObject {
  const near = matches.filter(({ namespace }) => namespace === release.namespace);
  const [only, another] = near.length > 0 ? near : matches;
  if (only && !another) return only;
  throw new UsageError(
    `${text} could be any of: ${matches.map(nameOf).join(', ')}`,
    'Name it as KIND/NAMESPACE/NAME, or as TYPE.GROUP/NAME.',
  );
}
