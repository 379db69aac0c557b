import { gunzipSync } from 'node:zlib';
import { hasCode } from '../kube/api-error.js';
import type { Client } from '../kube/client.js';
import { acceptFor, asLive, collectionPath, readObject } from '../kube/objects.js';
import { LIMITS } from '../manifests/limits.js';
import { type Rendered, readObjects } from '../manifests/objects.js';
import { groupBy } from '../model/collections.js';
import { Failure } from '../model/errors.js';
import { asList, asText, dig, tryParseJson } from '../model/json.js';
import { groupOf, type LiveMetadata } from '../model/kubernetes.js';
import { describeRelease } from '../model/marks.js';
import type { ObjectRef, Release } from '../model/report.js';
import type { Listing } from '../ownership/undo.js';

const DRIVERS = {
  secret: { kind: 'Secret', resource: { apiVersion: 'v1', plural: 'secrets', namespaced: true } },
  configmap: { kind: 'ConfigMap', resource: { apiVersion: 'v1', plural: 'configmaps', namespaced: true } },
};
export type Driver = keyof typeof DRIVERS;

/** One revision's stored manifest. */
export class Revision {
  readonly objects: Rendered[];
  private readonly byName: Map<string, Rendered[]>;

  constructor(
    private readonly release: Release,
    manifest: string,
    /** Helm 4 applied it server-side. */
    readonly serverSide: boolean,
  ) {
    this.objects = readObjects(
      { file: `the stored manifest of ${describeRelease(release)}`, text: manifest },
      { trusted: true },
    );
    this.byName = new Map(groupBy(this.objects, nameKey).map((group) => [nameKey(group[0]), group]));
  }

  copiesOf(ref: ObjectRef): Rendered[] {
    const named = this.byName.get(nameKey(ref)) ?? [];
    return named.filter(({ namespace }) => !ref.namespace || (namespace ?? this.release.namespace) === ref.namespace);
  }
}

function nameKey({ apiVersion, kind, name }: Omit<ObjectRef, 'namespace'>): string {
  return `${groupOf(apiVersion)}/${kind}/${name}`;
}

export interface StoredRelease {
  driver: Driver;
  /** What `helm uninstall` deletes. */
  latest: Revision;
  /** What `helm upgrade` starts from, when a revision succeeded. */
  deployed: Revision | undefined;
}

export function listingIn(stored: StoredRelease | undefined, ref: ObjectRef): Listing {
  const copies = [stored?.latest, stored?.deployed].flatMap((revision) => revision?.copiesOf(ref) ?? []);
  if (copies.length === 0) return 'unlisted';
  return copies.every(({ keep }) => keep) ? 'kept' : 'deletable';
}

/**
 * Undefined when the release does not exist, or was uninstalled. Both kinds of storage are searched. Ours is stored
 * where HELM_DRIVER says, so the other kind may be forbidden; of a `foreign` release we cannot know that.
 */
export async function readRelease(
  client: Client,
  release: Release,
  foreign = false,
): Promise<StoredRelease | undefined> {
  const setting = process.env.HELM_DRIVER || 'secret';
  if (!/^(?:secret|configmap)s?$/.test(setting)) {
    throw new Failure(
      `cannot read releases from HELM_DRIVER=${setting}`,
      'Only Secret and ConfigMap storage can be read.',
    );
  }
  const drivers: Driver[] = setting.startsWith('secret') ? ['secret', 'configmap'] : ['configmap', 'secret'];
  for (const driver of drivers) {
    const records = await listRecords(client, release, driver).catch((error: unknown) => {
      if (driver !== drivers[0] && !foreign && hasCode(error, 403)) return [];
      throw error;
    });
    const [newest] = records;
    if (!newest || newest.labels?.status === 'uninstalled') continue;
    const latest = await readRevision(client, release, driver, newest);
    const current = records.find(({ labels }) => labels?.status === 'deployed');
    const deployed = current === newest ? latest : current && (await readRevision(client, release, driver, current));
    return { driver, latest, deployed };
  }
  return undefined;
}

/** Newest first. */
async function listRecords(client: Client, release: Release, driver: Driver): Promise<LiveMetadata[]> {
  const query = new URLSearchParams({ labelSelector: `owner=helm,name=${release.name}` });
  const doing = `read Helm's record of ${describeRelease(release)}`;
  const path = `${collectionPath(DRIVERS[driver].resource, release.namespace)}?${query}`;
  const list = await client.request({ method: 'GET', path, accept: acceptFor('metadata', 'List'), doing });
  if (!String(list.kind).endsWith('List'))
    throw new Failure(`cannot ${doing}: the reply is not a list`, 'Check any proxy before the server.');
  const records = asList(list.items).map((item) => asLive(item, doing).metadata);
  return records.sort((a, b) => Number(b.labels?.version) - Number(a.labels?.version));
}

async function readRevision(
  client: Client,
  release: Release,
  driver: Driver,
  { name }: LiveMetadata,
): Promise<Revision> {
  const record = await readObject(
    client,
    { ...DRIVERS[driver], apiVersion: 'v1', namespace: release.namespace, name },
    'whole',
  );
  const data = asText(dig(record, 'data', 'release')) ?? '';
  const body = tryParseJson(unpack(driver === 'secret' ? Buffer.from(data, 'base64').toString() : data));
  if (!dig(body, 'name')) {
    throw new Failure(
      `Helm's record ${name} in namespace "${release.namespace}" is damaged or gone`,
      'Check `helm history`, then run this again.',
    );
  }
  return new Revision(release, asText(dig(body, 'manifest')) ?? '', dig(body, 'apply_method') === 'ssa');
}

function unpack(base64: string): string {
  const bytes = Buffer.from(base64, 'base64');
  try {
    return gunzipSync(bytes, { maxOutputLength: 2 * LIMITS.inputBytes }).toString();
  } catch {
    // Early releases of Helm stored plain JSON.
    return bytes.toString();
  }
}
