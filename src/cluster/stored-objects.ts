import { earlierDisowns } from '../features/history/disown/plan.js';
import type { Rendered } from '../manifests/objects.js';
import { groupBy } from '../model/collections.js';
import { UsageError } from '../model/errors.js';
import { keyOf, type LiveObject, type Located, nameOf, refOf } from '../model/kubernetes.js';
import { describeRelease, markedFor, markedRelease } from '../model/marks.js';
import { isNamedBy, isOfType, parseTypeName, type TypeName } from '../model/type-name.js';
import { currentRevision, type History } from '../releases/history.js';
import type { ObjectRef, Release } from '../report/schema.js';
import type { Cluster } from './cluster.js';
import { listableKinds } from './inventory.js';
import { readFormer } from './observe.js';

/** Every object that any revision has. One that only an earlier revision has may still be live, and marked. */
export function storedObjects(cluster: Cluster, history: History): Promise<StoredObject[]> {
  return readStored(cluster, history, listedInAnyRevision(history));
}

/** The objects that `TYPE/NAME` operands mean. The history may have lost them already, and the release may be gone. */
export async function findNamed(
  cluster: Cluster,
  history: History | undefined,
  release: Release,
  operands: string[],
): Promise<StoredObject[]> {
  const names = operands.map((text) => {
    const name = parseTypeName(text);
    if (name) return name;
    throw new UsageError(
      `${JSON.stringify(text)} does not name an object`,
      'Give it as TYPE/NAME, such as deploy/web.',
    );
  });
  const known = history
    ? [...listedInAnyRevision(history), ...earlierDisowns(history).flatMap(({ objects = [] }) => objects)]
    : [];
  const candidates = await readStored(
    cluster,
    history,
    known.filter((ref) => names.some(({ name }) => name === ref.name)),
  );
  const found: StoredObject[] = [];
  for (const name of names) {
    const matches = candidates.filter((object) => isNamedBy(name, object));
    found.push(matches.length > 0 ? theOne(name, matches, release) : await findUnlisted(cluster, name, release));
  }
  return distinct(found);
}

/** As with kubectl, the namespace of the command settles which is meant. */
function theOne({ text }: TypeName, matches: StoredObject[], release: Release): StoredObject {
  const near = matches.filter(({ namespace }) => namespace === release.namespace);
  const [only, another] = near.length > 0 ? near : matches;
  if (only && !another) return only;
  throw new UsageError(
    `${text} could be any of: ${matches.map(nameOf).join(', ')}`,
    'Name it as KIND/NAMESPACE/NAME, or as TYPE.GROUP/NAME.',
  );
}

async function findUnlisted(
  cluster: Cluster,
  { text, type, name, namespace }: TypeName,
  release: Release,
): Promise<StoredObject> {
  const served = (await listableKinds(cluster)).kinds.find((kind) => isOfType(type, kind));
  const refs = served
    ? [{ apiVersion: served.resource.apiVersion, kind: served.kind, namespace: namespace ?? release.namespace, name }]
    : [];
  const [object] = await readStored(cluster, undefined, refs);
  const metadata = object?.live?.metadata;
  if (object && metadata && markedFor(metadata, release) !== 'other') return object;
  const whose = metadata ? `belongs to ${describeRelease(markedRelease(metadata))}` : 'matches nothing';
  throw new UsageError(
    `${text} is not in ${describeRelease(release)}: it ${whose}`,
    `\`helm get manifest ${release.name}\` shows what the release has.`,
  );
}

function listedInAnyRevision({ revisions }: History): ObjectRef[] {
  return revisions.flatMap((revision) =>
    [...revision.objects, ...revision.hooks]
      .filter(({ generated }) => !generated)
      .map((object) => refOf({ ...object, namespace: revision.namespaceOf(object) })),
  );
}

async function readStored(cluster: Cluster, history: History | undefined, refs: ObjectRef[]): Promise<StoredObject[]> {
  // Only after discovery is it known which of them have no namespace, and so are one object.
  return distinct(await readFormer(cluster, distinct(refs), 'metadata')).map((object) => ({
    ...object,
    resource: object.resource ?? { apiVersion: object.apiVersion, plural: '', namespaced: true },
    copies: history?.revisions.flatMap((revision) => revision.copiesOf(object)) ?? [],
    current: currentRevision(history)?.copiesOf(object).at(-1),
  }));
}

function distinct<T extends ObjectRef>(objects: T[]): T[] {
  return groupBy(objects, keyOf).map(([first]) => first);
}

/** An object that some revision of a release has, and what the cluster has under its name. */
export interface StoredObject extends Located {
  live: LiveObject | undefined;
  /** Its documents in the manifests of all revisions, newest first. A hook has none. */
  copies: Rendered[];
  /** Its document in the manifest that an upgrade starts from. */
  current: Rendered | undefined;
}
