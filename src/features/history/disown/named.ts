import { existsSync, readFileSync } from 'node:fs';
import type { Cluster } from '../../../helm/cluster.js';
import { type History, listedObjects } from '../../../helm/releases/history.js';
import { readStored, type StoredObject, theOne } from '../../../helm/stored-objects.js';
import { listableKinds } from '../../../kube/inventory.js';
import { refOf, uniqueByKey } from '../../../objects/kubernetes.js';
import { tryParseYaml } from '../../../objects/manifests/head.js';
import { describeRelease, markedFor, markedRelease } from '../../../objects/marks.js';
import type { Release } from '../../../objects/refs.js';
import { isNamedBy, isOfType, requireTypeName, type TypeName } from '../../../objects/type-name.js';
import { isFolder } from '../../../system/files.js';
import { UsageError } from '../../../util/errors.js';
import { asList, dig } from '../../../util/json.js';
import { earlierDisowns } from './plan.js';

/** The objects that `TYPE/NAME` operands mean. The history may have lost them already, and the release may be gone. */
export async function findNamed(
  cluster: Cluster,
  history: History | undefined,
  release: Release,
  operands: string[],
): Promise<StoredObject[]> {
  const names = operands.map((text) => requireTypeName(text));
  const known = history
    ? [
        ...listedObjects(history.revisions).map(refOf),
        ...earlierDisowns(history).flatMap(({ objects = [] }) => objects),
      ]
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
  return uniqueByKey(found);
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

/** The backup is all that tells a rerun after the last write from a mistyped name. */
export function isBackupOf(path: string, { name, namespace }: Release): boolean {
  if (!existsSync(path) || isFolder(path)) return false;
  const [record] = asList(dig(tryParseYaml(readFileSync(path, 'utf8')), 'items'));
  return dig(record, 'metadata', 'labels', 'name') === name && dig(record, 'metadata', 'namespace') === namespace;
}
