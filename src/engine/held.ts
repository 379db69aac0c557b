import { groupBy } from '../model/collections.js';
import { UsageError } from '../model/errors.js';
import { keyOf, nameOf, refOf } from '../model/kubernetes.js';
import { describeRelease, markedRelease } from '../model/marks.js';
import type { ObjectRef, Release } from '../model/report.js';
import { isNamedBy, isOfType, parseTypeName, type TypeName } from '../model/type-name.js';
import { earlierDisowns } from '../plan/disown.js';
import { type Held, markedFor } from '../plan/handover.js';
import { currentRevision, type History } from '../releases/history.js';
import type { Cluster } from './cluster.js';
import { listableKinds } from './inventory.js';
import { readFormer } from './observe.js';

/** Every object that any revision has. One that only an earlier revision has may still be live, and marked. */
export function observeHeld(cluster: Cluster, history: History): Promise<Held[]> {
  return readHeld(cluster, history, listedIn(history));
}

/** The objects that `TYPE/NAME` operands mean. The history may have lost them already, and the release may be gone. */
export async function findNamed(
  cluster: Cluster,
  history: History | undefined,
  release: Release,
  operands: string[],
): Promise<Held[]> {
  const names = operands.map((text) => {
    const name = parseTypeName(text);
    if (name) return name;
    throw new UsageError(
      `${JSON.stringify(text)} does not name an object`,
      'Give it as TYPE/NAME, such as deploy/web.',
    );
  });
  const known = history
    ? [...listedIn(history), ...earlierDisowns(history).flatMap(({ objects = [] }) => objects)]
    : [];
  const candidates = await readHeld(
    cluster,
    history,
    known.filter((ref) => names.some(({ name }) => name === ref.name)),
  );
  const found: Held[] = [];
  for (const name of names) {
    const matches = candidates.filter((object) => isNamedBy(name, object));
    found.push(matches.length > 0 ? theOne(name, matches, release) : await findUnlisted(cluster, name, release));
  }
  return distinct(found);
}

/** As with kubectl, the namespace of the command settles which is meant. */
function theOne({ text }: TypeName, matches: Held[], release: Release): Held {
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
): Promise<Held> {
  const served = (await listableKinds(cluster)).kinds.find((kind) => isOfType(type, kind));
  const refs = served
    ? [{ apiVersion: served.resource.apiVersion, kind: served.kind, namespace: namespace ?? release.namespace, name }]
    : [];
  const [object] = await readHeld(cluster, undefined, refs);
  const metadata = object?.live?.metadata;
  if (object && metadata && markedFor(metadata, release) !== 'other') return object;
  const whose = metadata ? `belongs to ${describeRelease(markedRelease(metadata))}` : 'matches nothing';
  throw new UsageError(
    `${text} is not in ${describeRelease(release)}: it ${whose}`,
    `\`helm get manifest ${release.name}\` shows what the release has.`,
  );
}

function listedIn({ revisions }: History): ObjectRef[] {
  return revisions.flatMap((revision) =>
    [...revision.objects, ...revision.hooks]
      .filter(({ generated }) => !generated)
      .map((object) => refOf({ ...object, namespace: revision.namespaceOf(object) })),
  );
}

async function readHeld(cluster: Cluster, history: History | undefined, refs: ObjectRef[]): Promise<Held[]> {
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
