import { basename, resolve } from 'node:path';
import type { Reference } from '../../apps/references.js';
import { missingReferences } from '../../apps/references.js';
import { manifestOf } from '../../authored/manifest.js';
import type { Cluster } from '../../cluster/cluster.js';
import { type ServedKind, type Unreadable, unreadable } from '../../cluster/inventory.js';
import { readNamed } from '../../cluster/named-objects.js';
import { requireNamespace } from '../../cluster/namespace.js';
import { readFormer } from '../../cluster/observe.js';
import { wordingFor } from '../../cluster/wording.js';
import { listObjects } from '../../kube/list.js';
import { readMany } from '../../kube/read-many.js';
import { unique } from '../../model/collections.js';
import { UsageError } from '../../model/errors.js';
import { asText, dig } from '../../model/json.js';
import {
  groupOf,
  isCustomResource,
  keyOf,
  type Located,
  locatedOf,
  nameOf,
  qualifiedName,
} from '../../model/kubernetes.js';
import type { ClusterRef, ObjectRef } from '../../model/refs.js';
import { count } from '../../model/text.js';
import { requireTypeName } from '../../model/type-name.js';
import { decideOwnership, type Ownership } from '../../owners/ownership.js';
import { scanOwnership, summariseAll } from '../../owners/scan-ownership.js';
import { summarise } from '../../owners/summary.js';
import { isGenerated, isGeneratedKind, isHelmRecord } from '../../ownership/generated.js';
import { warningLines } from '../../report/text.js';
import { mapLimited } from '../../system/async.js';
import type { Task } from '../../task/task.js';
import { checkEmptyFolder, writeNewFolder } from './new-folder.js';
import { type ExportRequest, exportOptions } from './options.js';
import { type Caveat, caveatsOf, checkIntegers } from './plan/caveats.js';
import { buildChart, chartNameFor } from './plan/chart.js';
import { type Candidate, type LeftOut, selectForExport } from './plan/selection.js';
import { exportResult } from './report.js';
import type { ExportReport } from './schema.js';
import { exportView } from './text.js';

export interface ExportOutcome {
  cluster: ClusterRef;
  namespace: string;
  chart: { name: string; path: string };
  dryRun: boolean;
  /** Empty when nothing was selected; then no chart is written. */
  objects: { ownership: Ownership; file: string; caveats: Caveat[] }[];
  leftOut: LeftOut[];
  /** `live` is null when it cannot be read. */
  references: (Reference & { live: boolean | null })[];
  unreadable: Unreadable[];
  wroteSecrets: boolean;
}

const AUTOSCALERS = { apiVersion: 'autoscaling/v2', plural: 'horizontalpodautoscalers', namespaced: true };

export const exportTask: Task<typeof exportOptions, ExportReport> = {
  options: exportOptions,
  run: async (cluster, options) => exportResult(await writeChart(cluster, options), wordingFor(cluster)),
  emptyReport: ({ cluster, release, dryRun, options }) => ({
    schemaVersion: 1,
    cluster,
    namespace: release.namespace,
    chart: { name: '', path: asText(options.to) ?? '' },
    dryRun,
    summary: { exported: 0, leftOut: 0, references: 0, unreadable: 0 },
    objects: [],
    leftOut: [],
    references: [],
    unreadable: [],
  }),
  views: {
    text: exportView,
    warnings: ({ objects }) => warningLines(objects.map((object) => ({ ...object, reason: '' }))),
  },
};

async function writeChart(cluster: Cluster, request: ExportRequest): Promise<ExportOutcome> {
  const { to: path, includeSecrets = false, dryRun = false } = request;
  const { namespace } = cluster;

  checkEmptyFolder(path);
  const { chosen, leftOut, failures } = await choose(cluster, request);

  cluster.context.progress(`Reading ${count(chosen.length, 'object')}`);
  const objects = await describe(cluster, chosen, failures);
  const name = chartNameFor(basename(resolve(path))) || chartNameFor(namespace);
  const chart = buildChart(objects, { name, namespace, includeSecrets });
  const references = await lookUp(cluster, missingReferences(objects, crdOf));
  cluster.context.interrupt.stopping.throwIfAborted();
  const writes = !dryRun && objects.length > 0;
  if (writes) writeNewFolder(path, chart.files);
  return {
    cluster: cluster.ref,
    namespace,
    chart: { name, path },
    dryRun,
    objects: chart.objects,
    leftOut,
    references,
    unreadable: failures,
    wroteSecrets: writes && chart.files.some(({ confidential }) => confidential),
  };
}

async function choose(cluster: Cluster, { objects = [], skip = [], selector: labelSelector }: ExportRequest) {
  const [names, skipped] = [objects.map((text) => requireTypeName(text)), skip.map((text) => requireTypeName(text))];
  const { namespace } = cluster;
  await requireNamespace(cluster, namespace);
  const named = await readNamed(cluster, names);
  const record = named.find((object) => isHelmRecord(object, object.metadata));
  if (record) throw new UsageError(`${nameOf(record)} is one of Helm's own release records`, 'Leave it out.');

  const lists = named.length === 0 || labelSelector !== undefined;
  const only = ({ kind, resource }: ServedKind) => lists && !isGeneratedKind(resource.apiVersion, kind);
  const extra = named.map((object) => summarise(object, object.metadata));
  const found = await scanOwnership(cluster, { namespace, labelSelector, only }, extra);
  // Other namespaces may share these, so a selector only points them out. What cannot be listed is not missed.
  const shared = labelSelector
    ? await summariseAll(cluster, { labelSelector, only: (kind) => only(kind) && !kind.resource.namespaced })
    : { objects: [] };
  const hints = shared.objects
    .filter((object) => !named.some((other) => keyOf(other) === keyOf(object)))
    .map((object) => decideOwnership(object, [], () => 'unknown'));
  return {
    ...selectForExport([...found.ownerships, ...hints], named, skipped),
    failures: lists ? found.unreadable : [],
  };
}

async function describe(cluster: Cluster, chosen: Candidate[], failures: Unreadable[]) {
  const wanted = chosen.map((ownership) => ({ ...locatedOf(ownership.object), ownership }));
  const read = await readMany(cluster.client, wanted, 'whole');
  // One that was deleted in the meantime is no longer part of the namespace.
  const present = wanted.flatMap((object) => {
    const live = read.get(object);
    return live ? [{ ...object, live }] : [];
  });
  const scalable = present.filter(({ live }) => dig(live, 'spec', 'replicas') !== undefined);
  const autoscaled = await autoscaledAmong(cluster, scalable, failures);
  return mapLimited(present, cluster.client.concurrency, async (object) => {
    const schema = crdOf(object) ? await cluster.openApi.schemaOf(object) : undefined;
    const exported = { ...object, schema, autoscaled: autoscaled.has(keyOf(object)) };
    const manifest = manifestOf(exported);
    checkIntegers(object, manifest);
    return { ...object, manifest, caveats: caveatsOf(exported, manifest) };
  });
}

/** The keys of what the autoscalers in these objects' namespaces scale. */
async function autoscaledAmong(cluster: Cluster, objects: ObjectRef[], failures: Unreadable[]): Promise<Set<string>> {
  const keys = new Set<string>();
  for (const namespace of unique(objects.map((object) => object.namespace)).filter(Boolean)) {
    const autoscalers = await listObjects(cluster.client, AUTOSCALERS, { namespace, depth: 'whole' }).catch(
      (error: unknown) => {
        const failure = unreadable(cluster, error, AUTOSCALERS.apiVersion, 'HorizontalPodAutoscaler', namespace);
        if (!failures.some(({ kind }) => kind === failure.kind)) failures.push(failure);
        return [];
      },
    );
    for (const autoscaler of autoscalers) {
      const target = dig(autoscaler, 'spec', 'scaleTargetRef') as Pick<ObjectRef, 'kind' | 'name'>;
      keys.add(keyOf({ apiVersion: 'apps/v1', ...target, namespace }));
    }
  }
  return keys;
}

function crdOf(object: Located): string | undefined {
  const isServersOwn = /^api(?:registration|extensions)\.k8s\.io$/.test(groupOf(object.apiVersion));
  return isCustomResource(object) && !isServersOwn ? qualifiedName(object.resource) : undefined;
}

/** Whether each exists. What Kubernetes provides in every cluster or namespace is dropped: no chart lacks that. */
async function lookUp(cluster: Cluster, references: Reference[]): Promise<ExportOutcome['references']> {
  const found = await mapLimited(references, cluster.client.concurrency, async (reference) => {
    const [read] = await readFormer(cluster, [reference], 'metadata').catch((error: unknown) => {
      unreadable(cluster, error, reference.apiVersion);
      return [];
    });
    const { name, kind } = reference;
    const metadata = read?.live?.metadata ?? { name, uid: '', resourceVersion: '' };
    const provided =
      kind !== 'Endpoints' && kind !== 'Secret' && !metadata.ownerReferences && isGenerated(reference, metadata);
    return provided ? [] : [{ ...reference, live: read ? read.live !== undefined : null }];
  });
  return found.flat();
}
