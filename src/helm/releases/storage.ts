import { hasCode } from '../../kube/api-error.js';
import type { Client } from '../../kube/client.js';
import { listObjects } from '../../kube/list.js';
import { readObject } from '../../kube/objects.js';
import type { LiveObject } from '../../objects/kubernetes.js';
import { describeRelease, OUR_RECORDS } from '../../objects/marks.js';
import type { Release } from '../../objects/refs.js';
import { mapLimited } from '../../system/async.js';
import { groupBy } from '../../util/collections.js';
import {
  asFoundName,
  DRIVERS,
  type Driver,
  type History,
  historyOf,
  installed,
  journalName,
  type Records,
  StorageUnsupported,
} from './history.js';
import { Revision } from './revision.js';

/** A record may have a megabyte. */
const PAGE = 100;
const INDEX_PAGE = 2000;
const OWNERS = `owner in (helm,${OUR_RECORDS})`;

/** An installed release, as the labels of its records show it. */
export interface ListedRelease {
  release: Release;
  revision: number;
  status: string;
  /** Reads its records by name, which spares the server a search of the namespace for each release. */
  read(): Promise<Records>;
}

/** Reads the releases that Helm keeps in Secrets or ConfigMaps. Nothing is cached. */
export class ReleaseStorage {
  constructor(
    private readonly client: Client,
    /** The value of HELM_DRIVER. */
    private readonly setting = '',
  ) {}

  /** Both kinds of storage, beginning with the one that Helm would use. */
  get drivers(): [Driver, Driver] {
    if (/^(?:secrets?)?$/.test(this.setting)) return ['secret', 'configmap'];
    if (/^configmaps?$/.test(this.setting)) return ['configmap', 'secret'];
    throw new StorageUnsupported(
      `cannot read releases from HELM_DRIVER=${this.setting}`,
      'Only Secret and ConfigMap storage can be read.',
    );
  }

  /**
   * Undefined when the release does not exist, or was uninstalled. Ours is stored where HELM_DRIVER says, so the other
   * kind of storage may be forbidden; of a `foreign` release we cannot know that.
   */
  async read(release: Release, { foreign = false, uninstalled = false } = {}): Promise<History | undefined> {
    const { history } = await this.records(release, foreign);
    return uninstalled ? history : installed(history);
  }

  /** Our own records come with Helm's, so they cost no request. */
  async records(release: Release, foreign = false): Promise<Records> {
    const found: Records = { history: undefined, asFound: undefined, journal: undefined };
    for (const driver of this.drivers) {
      const all = await this.stored(driver, release.namespace, OWNERS, release.name).catch((error: unknown) => {
        if (driver !== this.drivers[0] && !foreign && hasCode(error, 403)) return [];
        throw error;
      });
      const { history, asFound, journal } = recordsAmong(release, driver, all);
      found.asFound ??= asFound;
      found.journal ??= journal;
      found.history = installed(history) ?? found.history ?? history;
      if (history) history.asFound = found.asFound;
      if (installed(found.history)) break;
    }
    return found;
  }

  /** The releases in one kind of storage, uninstalled ones too. With no namespace, those of the whole cluster. */
  async list(driver: Driver, namespace: string | undefined, name?: string): Promise<History[]> {
    const revisions = await this.stored(driver, namespace, 'owner=helm', name);
    return groupBy(revisions, idOf).map((group) => historyOf(driver, group));
  }

  /** The installed releases in both kinds of storage, by namespace and name. With no namespace, those of the whole cluster. */
  async index(namespace: string | undefined): Promise<ListedRelease[]> {
    const listed = await mapLimited(this.drivers, 2, async (driver) => {
      const records = await listObjects(this.client, DRIVERS[driver].resource, {
        namespace,
        labelSelector: `${OWNERS},name`,
        depth: 'metadata',
        limit: INDEX_PAGE,
        doing: "list Helm's records",
      }).catch((error: unknown) => (driver !== this.drivers[0] && hasCode(error, 403) ? [] : Promise.reject(error)));
      const heads = records.map(({ metadata }) => revisionOf(driver, { metadata }));
      return groupBy(heads, idOf).flatMap((same) => this.listed(driver, same));
    });
    return groupBy(listed.flat(), idOf)
      .map(([first]) => first)
      .sort((a, b) => (idOf(a) < idOf(b) ? -1 : 1));
  }

  private listed(driver: Driver, heads: [Revision, ...Revision[]]): ListedRelease[] {
    const [{ release }] = heads;
    const latest = installed(recordsAmong(release, driver, heads).history)?.latest;
    const read = async () => {
      const whole = await mapLimited(heads, this.client.concurrency, ({ record }) =>
        readObject(this.client, record, 'whole'),
      );
      return recordsAmong(
        release,
        driver,
        whole.flatMap((live) => (live ? revisionOf(driver, live) : [])),
      );
    };
    return latest ? [{ release, revision: latest.number, status: latest.status, read }] : [];
  }

  private async stored(
    driver: Driver,
    namespace: string | undefined,
    owner: string,
    name?: string,
  ): Promise<Revision[]> {
    const records = await listObjects(this.client, DRIVERS[driver].resource, {
      namespace,
      labelSelector: `${owner},${name ? `name=${name}` : 'name'}`,
      depth: 'whole',
      // With a limit, an older server walks every Secret of the namespace in etcd, page by page.
      limit: name ? undefined : PAGE,
      doing: name ? `read Helm's record of ${describeRelease({ name, namespace })}` : "read Helm's records",
    });
    return records.map((live) => revisionOf(driver, live));
  }
}

const idOf = ({ release }: { release: Release }) => `${release.namespace} ${release.name}`;

function revisionOf(driver: Driver, live: LiveObject): Revision {
  const { labels, name, namespace = '' } = live.metadata;
  return new Revision({ name: labels?.name ?? '', namespace }, { ...DRIVERS[driver], namespace, name, live });
}

function recordsAmong(release: Release, driver: Driver, all: Revision[]): Records {
  const named = (name: string) => all.find(({ record }) => record.name === name);
  const asFound = named(asFoundName(release));
  const [first, ...others] = all.filter(({ record }) => record.live.metadata.labels?.owner === 'helm');
  const history = first && { ...historyOf(driver, [first, ...others]), asFound };
  return { history, asFound, journal: named(journalName(release))?.record.live };
}
