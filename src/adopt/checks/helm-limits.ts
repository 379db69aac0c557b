import { gzipSync } from 'node:zlib';
import { StorageUnsupported } from '../../helm/releases/history.js';
import { quantity } from '../../objects/compare/equal.js';
import type { HelmFailure } from '../../objects/compare/prediction.js';
import { isClaim, nameOf, qualifiedName } from '../../objects/kubernetes.js';
import { asQuota, claimSpec, serviceSpec } from '../../objects/typed.js';
import { storageRequestOf } from '../../objects/workloads/volumes.js';
import { isService } from '../../objects/workloads/workloads.js';
import { groupBy, unique } from '../../util/collections.js';
import { asList, dig, toJson } from '../../util/json.js';
import { count, some } from '../../util/text.js';
import { each, remembered } from '../../util/unread.js';
import { newRecordsOf } from '../as-found/decision.js';
import type { AdoptionStep } from '../plan/step.js';
import type { RunFacts } from './run-facts.js';

/** What Helm would fail on that no dry run of one object shows. */

const RECORD_LIMIT = 1024 * 1024;
const MOST_PARTS = 5;

/** A record holds the release gzipped, in base64. */
const packedSize = (text: string) => Math.ceil((gzipSync(text, { level: 9 }).length * 4) / 3);

export const oversizedRecord = remembered((run: RunFacts): HelmFailure[] => {
  // A database has no such limit.
  if (!run.records && run.recordsFailure() instanceof StorageUnsupported) return [];
  const release = run.source.storedRelease();
  const documents = unique(
    run.objects
      .filter(({ reason }) => !['chart-crd', 'left-out'].includes(reason.code))
      .flatMap(({ copies }) => copies.map(({ document }) => document)),
  );
  const manifest = documents.map(({ text }) => text).join('---');
  const json = toJson({ ...release, hooks: undefined, manifest });
  const bytes = json.length > (RECORD_LIMIT * 3) / 4 ? packedSize(json) : 0;
  if (bytes <= RECORD_LIMIT) return [];
  const files = ['files', 'templates'].flatMap((folder) => asList(dig(release, 'chart', folder)));
  const parts = [
    ...files.map((file) => [String(dig(file, 'name')), String(dig(file, 'data'))] as const),
    ['the rendered manifest', manifest] as const,
    ['the values', toJson([release.config, dig(release, 'chart', 'values')])] as const,
  ].map(([name, text]) => ({ name, size: packedSize(text) }));
  const largest = parts
    .sort((a, b) => b.size - a.size)
    .slice(0, MOST_PARTS)
    .filter(({ size }) => size > RECORD_LIMIT / 100);
  return [
    { cause: 'too-large', bytes, largest: largest.map(({ name, size }) => `${name} (${Math.round(size / 1024)} KiB)`) },
  ];
});

/** What a quota counts of a new object, beside the object itself. */
function amountsOf(object: AdoptionStep): Record<string, number> {
  if (!isClaim(object) && !isService(object)) return {};
  const content = object.rendered.content();
  if (isClaim(object)) {
    const [storage, ofClass] = [
      quantity(storageRequestOf(content)),
      `${claimSpec(content).storageClassName}.storageclass.storage.k8s.io`,
    ];
    return {
      'requests.storage': storage,
      [`${ofClass}/requests.storage`]: storage,
      [`${ofClass}/persistentvolumeclaims`]: 1,
    };
  }
  const { type, ports = [] } = serviceSpec(content);
  const allocates =
    type === 'NodePort' || (type === 'LoadBalancer' && dig(content, 'spec', 'allocateLoadBalancerNodePorts') !== false);
  return {
    'services.loadbalancers': Number(type === 'LoadBalancer'),
    'services.nodeports': allocates ? ports.length : 0,
  };
}

/** Objects that each fit a quota may not fit together, and Helm's record counts too. */
export function exceededQuotas(run: RunFacts): [AdoptionStep, HelmFailure][] {
  const created = run.objects.filter(({ state, namespace, served }) => state === 'absent' && namespace && served);
  const [adopted] = run.objects.filter(({ firstWrite }) => firstWrite);
  if (run.objects.some(({ kind }) => kind === 'ResourceQuota')) return [];
  const home = run.history?.release.namespace ?? run.policy.release.namespace;
  const record = {
    apiVersion: 'v1',
    plural: run.history?.driver === 'configmap' ? 'configmaps' : 'secrets',
    namespaced: true,
  };
  const demands = [
    ...(adopted
      ? Array.from({ length: 1 + newRecordsOf(run.asFound) }, () => ({
          object: adopted,
          namespace: home,
          resource: record,
          amounts: {} as Record<string, number>,
        }))
      : []),
    ...created.map((object) => ({
      object,
      namespace: object.namespace,
      resource: object.resource,
      amounts: amountsOf(object),
    })),
  ];
  const crowded = groupBy(demands, ({ namespace }) => namespace).filter(
    (same) => same.length > 1 || same[0].object === adopted,
  );
  const found = each(crowded, (same) => {
    const quotas = run.list('v1', 'ResourceQuota', same[0].namespace, 'whole') ?? [];
    return quotas
      .map(({ name, live }) => ({ ...asQuota(live), name }))
      .filter(({ spec }) => !spec?.scopes && !spec?.scopeSelector)
      .flatMap(({ name, status }) =>
        Object.entries(status?.hard ?? {}).flatMap(([key, hard]): [AdoptionStep, HelmFailure][] => {
          const share = ({ resource, amounts }: (typeof same)[number]) =>
            amounts[key] ?? Number(key.replace(/^count\//, '') === qualifiedName(resource));
          const using = same.filter((demand) => share(demand) > 0);
          const used = status?.used?.[key];
          const last = using.at(-1)?.object;
          const isKnown = using.some(({ object }) =>
            object.prediction?.failures.some(({ cause }) => cause === 'denied'),
          );
          if (
            !last ||
            isKnown ||
            !(using.reduce((sum, demand) => sum + share(demand), quantity(used)) > quantity(hard))
          )
            return [];
          const records =
            newRecordsOf(run.asFound) > 0
              ? `Helm's record and our ${count(newRecordsOf(run.asFound), 'record')} of the objects as found`
              : "Helm's record";
          const what = unique(using.map(({ object, resource }) => (resource === record ? records : nameOf(object))));
          return [
            [
              last,
              {
                cause: 'denied',
                detail: `the quota ${name} has no room for ${some(what)}: ${key} is at ${used} of ${hard}`,
              },
            ],
          ];
        }),
      );
  });
  return found.flat();
}
