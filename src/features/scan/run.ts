import type * as v from 'valibot';
import type { Cluster } from '../../helm/cluster.js';
import { wordingFor } from '../../helm/wording.js';
import { requireNamespace } from '../../kube/namespace.js';
import { keyOf, type Located } from '../../objects/kubernetes.js';
import { describeRelease, isSameRelease, parseRelease } from '../../objects/marks.js';
import type { Release } from '../../objects/refs.js';
import { ManagerReader } from '../../ownership/manager-resources.js';
import { openSteps } from '../../ownership/open-steps.js';
import { readLiveApps } from '../../ownership/survey/live-apps.js';
import { inReadingOrder, type Ownership } from '../../ownership/survey/ownership.js';
import { scanOwnership } from '../../ownership/survey/scan-ownership.js';
import { resultOf } from '../../report/build.js';
import { mapLimited } from '../../system/async.js';
import type { Task } from '../../task/task.js';
import { UsageError } from '../../util/errors.js';
import { reportApps, splitAdvice } from './apps.js';
import { scanOptions } from './options.js';
import { scanPage } from './page.js';
import { exportAdvice, problemsOf, type ScanOutcome } from './problems.js';
import { scanReport, shows } from './report.js';
import type { ScanReport } from './schema.js';
import { scanView, totals } from './text.js';

export const scanTask: Task<typeof scanOptions, ScanReport> = {
  options: scanOptions,
  async run(cluster, options) {
    if (options.apps && (options.selector ?? options.release) !== undefined)
      throw new UsageError(
        '--apps needs every object, so it does not go with -l or --release',
        'Leave one of them out.',
      );
    const found = await scanCluster(cluster, options);
    const wording = wordingFor(cluster);
    const live = options.apps ? await readLiveApps(cluster, found, found.namespace) : undefined;
    const outcome = live ? { ...found, unreadable: [...live.unreadable, ...live.unreadableBeyond] } : found;
    const apps = live && reportApps(live, wording);
    const next = apps ? splitAdvice(apps, found.namespace, wording) : exportAdvice(outcome, options.selector, wording);
    return resultOf({ ...scanReport(outcome, options.all), apps, problems: problemsOf(outcome, wording), next });
  },
  emptyReport: ({ cluster }) =>
    scanReport({ cluster, namespace: undefined, release: undefined, ownerships: [], releases: [], unreadable: [] }),
  views: { text: scanView, summary: totals, page: scanPage, large: true },
  checks: () => ["each object's marks, against the stored releases"],
  differs: (report, { failOn = [] }) => failOn.some((word) => shows(report, word)),
};

async function scanCluster(cluster: Cluster, request: v.InferOutput<typeof scanOptions>): Promise<ScanOutcome> {
  const release = request.release === undefined ? undefined : parseRelease(request.release, cluster.namespace);
  const namespace = request.allNamespaces ? undefined : (release?.namespace ?? cluster.namespace);
  if (namespace) await requireNamespace(cluster, namespace);
  const found = await scanOwnership(cluster, { namespace, labelSelector: request.selector });

  // With -A, a bare name stands for the releases of that name in any namespace.
  const anywhere = request.allNamespaces && !request.release?.includes('/');
  const isAsked = (other: Release) =>
    !release || (anywhere ? other.name === release.name : isSameRelease(other, release));
  const concerns = ({ releases, facts }: Ownership) =>
    releases.some(isAsked) || facts.some((fact) => fact.code === 'contested' && fact.former && isAsked(fact.former));
  const ownerships = await withOpenSteps(cluster, release ? found.ownerships.filter(concerns) : found.ownerships);
  const involved = new Set(ownerships.flatMap(({ releases }) => releases.map((one) => `${one.namespace}/${one.name}`)));
  const releases = found.releases
    .filter((one) => isAsked(one) && (!request.selector || involved.has(`${one.namespace}/${one.name}`)))
    .sort((a, b) => `${a.namespace} ${a.name}`.localeCompare(`${b.namespace} ${b.name}`));
  if (release && ownerships.length === 0 && !found.releases.some(isAsked)) {
    const hidden = found.unreadable.find(({ apiVersion, kind }) => apiVersion === 'v1' && kind === 'Secret');
    throw (
      hidden?.failure ??
      new UsageError(
        `there is no ${describeRelease(anywhere ? { name: release.name } : release)}, and no object is marked for it`,
        'Check the name and -n. `helm list -A` shows the releases.',
      )
    );
  }
  const { unreadable } = found;
  return { cluster: cluster.ref, namespace, release, ownerships: inReadingOrder(ownerships), releases, unreadable };
}

/** Adds what is still to do for the managers that the objects were taken from. */
async function withOpenSteps(cluster: Cluster, ownerships: Ownership[]): Promise<Ownership[]> {
  const managers = new ManagerReader(cluster);
  const taken = ownerships.filter(({ object, state }) => object.handovers && state !== 'generated');
  const keys = new Set(taken.map(({ object }) => keyOf(object)));
  const adopted = (enclosure: Located) => keys.has(keyOf(enclosure));
  const holdings = await mapLimited(taken, cluster.client.concurrency, async ({ object }) => {
    const { resource, handovers = [] } = object;
    return resource ? managers.formers(handovers, { ...object, resource }, adopted) : [];
  });
  const steps = new Map(openSteps(holdings).map((open, index) => [taken[index], open]));
  return ownerships.map((ownership) => {
    const facts = steps.get(ownership)?.map((step) => ({ code: 'unfinished', step }) as const);
    return facts ? { ...ownership, facts: [...ownership.facts, ...facts] } : ownership;
  });
}
