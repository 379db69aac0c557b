import { hasCode } from '../../kube/api-error.js';
import type { Client } from '../../kube/client.js';
import { listObjects } from '../../kube/list.js';
import { describeRelease, OUR_RECORDS } from '../../objects/marks.js';
import type { Release } from '../../objects/refs.js';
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
      const owners = `owner in (helm,${OUR_RECORDS})`;
      const all = await this.stored(driver, release.namespace, owners, release.name).catch((error: unknown) => {
        if (driver !== this.drivers[0] && !foreign && hasCode(error, 403)) return [];
        throw error;
      });
      const named = (name: string) => all.find(({ record }) => record.name === name);
      found.asFound ??= named(asFoundName(release));
      found.journal ??= named(journalName(release))?.record.live;
      const [first, ...others] = all.filter(({ record }) => record.live.metadata.labels?.owner === 'helm');
      const history = first && { ...historyOf(driver, [first, ...others]), asFound: found.asFound };
      found.history = installed(history) ?? found.history ?? history;
      if (installed(found.history)) break;
    }
    return found;
  }

  /** The releases in one kind of storage, uninstalled ones too. With no namespace, those of the whole cluster. */
  async list(driver: Driver, namespace: string | undefined, name?: string): Promise<History[]> {
    const revisions = await this.stored(driver, namespace, 'owner=helm', name);
    return groupBy(revisions, ({ release }) => `${release.namespace}/${release.name}`).map((group) =>
      historyOf(driver, group),
    );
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
    return records.map((live) => {
      const { labels, name: recordName, namespace: home = '' } = live.metadata;
      const record = { ...DRIVERS[driver], namespace: home, name: recordName, live };
      return new Revision({ name: labels?.name ?? '', namespace: home }, record);
    });
  }
}
