import type { LiveObject } from '../../objects/kubernetes.js';
import type { Release } from '../../objects/refs.js';
import { dig } from '../../util/json.js';
import { annotating, deleting, refOfResource } from './commands.js';
import type { Manager, OwnResource } from './manager.js';

const PREFIX = 'helmcharts.helm.cattle.io';
const UNMANAGED = `${PREFIX}/unmanaged`;

/** A HelmChart runs plain Helm in a Job, so the objects of its release bear no mark but Helm's. */
export const k3s: Manager = {
  name: 'k3s',
  title: 'k3s or RKE2',
  labels: [`${PREFIX}/chart`],
  alsoWritesAs: /^helm_v3$/,
  letGo: `Give the HelmChart the annotation ${UNMANAGED} first. Deleting it then uninstalls nothing.`,
  afterwards: `delete the HelmChart only while it has the annotation ${UNMANAGED}, and no manifest has it`,
  ownResource: {
    of: ({ labels }) => (labels?.[`${PREFIX}/chart`] ? helmChartNamed(labels[`${PREFIX}/chart`] ?? '') : undefined),
    intentFor: ({ live }) => ({
      threat: {
        text: 'puts its own chart back with its next Job, and uninstalls its release when it is deleted',
        suspend: [annotating(refOfResource(live), UNMANAGED, 'true')],
      },
      suspendedBy: UNMANAGED in (live.metadata.annotations ?? {}) ? ['metadata', 'annotations', UNMANAGED] : undefined,
      next: {
        text: `delete the HelmChart while it has the annotation ${UNMANAGED}`,
        commands: [deleting(live)],
        deletes: true,
      },
    }),
    marksStop: () => 'nothing',
    runs: ({ metadata, spec }: LiveObject, { name, namespace }: Partial<Release>) =>
      name === metadata.name && namespace === (dig(spec, 'targetNamespace') || metadata.namespace),
  },
};

/** A HelmChart has the name of its release. */
export function helmChartNamed(name: string, namespace?: string): OwnResource {
  return { group: 'helm.cattle.io', kind: 'HelmChart', namespace, name };
}

/** Newer Jobs label Helm's records. Older ones call their Helm `helm_v3`, which is then the records' field manager. */
export function isStoredByHelmChart({ metadata }: LiveObject): boolean {
  return (
    metadata.labels?.[`${PREFIX}/configHash`] !== undefined ||
    Boolean(metadata.managedFields?.some(({ manager }) => manager === 'helm_v3'))
  );
}
