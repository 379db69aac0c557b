import { UsageError } from '../util/errors.js';
import type { LiveMetadata, StringMap } from './kubernetes.js';
import type { Release } from './refs.js';

export const MANAGED_BY = 'app.kubernetes.io/managed-by';
export const RELEASE_NAME = 'meta.helm.sh/release-name';
export const RELEASE_NAMESPACE = 'meta.helm.sh/release-namespace';
export const RESOURCE_POLICY = 'helm.sh/resource-policy';
export const HOOK = 'helm.sh/hook';
export const RECORD = 'kubectl-adopt/record';
/** Stands beside `keep` in the manifest, so that Helm's history remembers the guard when the record is erased. */
export const GUARD_MARKER = 'kubectl-adopt/guarded';
/** The user sets this to the names of the former managers that have let go, where the cluster cannot show it. */
export const HANDED_OVER = 'kubectl-adopt/handed-over';
/** Release 0.1 set this on a workload that it had paused: the `spec` fields that end the pause. Helm's write empties it. */
export const HELD = 'kubectl-adopt/held';
/** On an object that `--recreate` made: the uids that it had before, so that `verify` accepts the new one. */
export const RECREATED = 'kubectl-adopt/recreated';
/** On a Secret of an exported chart: a digest of each value that the chart was last given for it. */
export const GIVEN = 'kubectl-adopt/given';
/** On the List that holds one object as it was found, in a stored manifest. */
export const AS_FOUND = 'kubectl-adopt/as-found';
/** On the record of a revision, while a run of ours is at work on its release. */
export const LEASE = 'kubectl-adopt/lease';
/** The `owner` label of the records that we keep beside Helm's. Helm lists only its own. */
export const OUR_RECORDS = 'kubectl-adopt';
/** Helm 4 sets this on what it hands a post-renderer, and files each document that comes back under it. */
export const HELM_FILENAME = 'postrenderer.helm.sh/postrender-filename';

/** Our name in `managedFields`, and Helm's. */
export const FIELD_MANAGER = 'kubectl-adopt';
/** The start of the label by which a Service selects pods while their workload is replaced. */
export const BRIDGE = 'kubectl-adopt/bridge-';
/** For a write of content. Its claims are released at once, or by the next run. */
export const EDIT_FIELD_MANAGER = 'kubectl-adopt-edit';
export const HELM_FIELD_MANAGER = 'helm';

export interface Marks {
  labels: StringMap;
  annotations: StringMap;
}

export function helmMarks(release: Release): Marks {
  return {
    labels: { [MANAGED_BY]: 'Helm' },
    annotations: { [RELEASE_NAME]: release.name, [RELEASE_NAMESPACE]: release.namespace },
  };
}

/** The release that the annotations name. Either annotation may be missing. */
export function markedRelease({ annotations }: LiveMetadata): Partial<Release> {
  return { name: annotations?.[RELEASE_NAME] || undefined, namespace: annotations?.[RELEASE_NAMESPACE] || undefined };
}

export function isOwnedBy(metadata: LiveMetadata, release: Release): boolean {
  return metadata.labels?.[MANAGED_BY] === 'Helm' && isSameRelease(markedRelease(metadata), release);
}

export function isSameRelease(a: Partial<Release>, b: Release): boolean {
  return a.name === b.name && a.namespace === b.namespace;
}

/** An upgrade or a rollback reads the live object's policy, and takes only this exact spelling. */
export function sparedByUpgrade({ annotations }: { annotations?: Record<string, unknown> | undefined }): boolean {
  return annotations?.[RESOURCE_POLICY] === 'keep';
}

/** An uninstall reads the stored manifest's policy, and ignores its case and the space around it. */
export function sparedByUninstall(policy: unknown): boolean {
  return typeof policy === 'string' && policy.trim().toLowerCase() === 'keep';
}

export function describeRelease({ name, namespace }: Partial<Release>): string {
  return `${name ? `release "${name}"` : 'a release'}${namespace ? ` in namespace "${namespace}"` : ''}`;
}

const LABEL = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';

export function isReleaseName(name: unknown): boolean {
  return typeof name === 'string' && name.length <= 53 && new RegExp(`^${LABEL}(?:\\.${LABEL})*$`).test(name);
}

export function checkReleaseName(name: string): string {
  if (isReleaseName(name)) return name;
  throw new UsageError(
    `${JSON.stringify(name)} is not a valid release name`,
    'Helm allows up to 53 lower-case letters, digits, "-" and ".", starting and ending with a letter or digit.',
  );
}

export function checkNamespace(namespace: string): string {
  if (namespace.length <= 63 && new RegExp(`^${LABEL}$`).test(namespace)) return namespace;
  throw new UsageError(
    `${JSON.stringify(namespace)} is not a valid namespace`,
    'A namespace has up to 63 lower-case letters, digits and "-", starting and ending with a letter or digit.',
  );
}

/** Reads `[NAMESPACE/]NAME`. */
export function parseRelease(text: string, defaultNamespace: string): Release {
  const slash = text.indexOf('/');
  const namespace = slash === -1 ? defaultNamespace : checkNamespace(text.slice(0, slash));
  return { name: checkReleaseName(text.slice(slash + 1)), namespace };
}

/** Which release Helm's annotations name. A missing annotation matches any release. */
export function markedFor(metadata: LiveMetadata, release: Release): 'this' | 'other' | 'none' {
  const { name, namespace } = markedRelease(metadata);
  if (!name && !namespace) return 'none';
  return matchesRelease({ name, namespace }, release) ? 'this' : 'other';
}

export function matchesRelease(marked: Partial<Release>, { name, namespace }: Release): boolean {
  return (marked.name ?? name) === name && (marked.namespace ?? namespace) === namespace;
}

export function distinctReleases(releases: Release[]): Release[] {
  return [...new Map(releases.map((release) => [`${release.namespace}/${release.name}`, release])).values()];
}

/** kubectl's copy of the manifest that it applied. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export function formerUids({ annotations }: LiveMetadata): string[] {
  return annotations?.[RECREATED]?.split(',') ?? [];
}

/** Flux keeps a release's history beside its HelmRelease, whose namespace each object has in this label. */
export const FLUX_RELEASE_NAMESPACE = 'helm.toolkit.fluxcd.io/namespace';

/** The labels and annotations in which other managers keep their books. They are no part of an object's content. */
export const BOOKKEEPING = {
  addonManager: /^addonmanager\.kubernetes\.io\//,
  applyset: /^applyset\.kubernetes\.io\//,
  argocd: /^argocd\.argoproj\.io\/(?:instance|tracking-id|installation-id|sync-options)$/,
  configSync: /^(?:configmanagement|configsync)\.gke\.io\//,
  flux: /^(?:kustomize|helm)\.toolkit\.fluxcd\.io\//,
  kapp: /^kapp\.k14s\.io\//,
  kpt: /^(?:config\.k8s\.io\/owning-inventory|client\.lifecycle\.config\.k8s\.io\/deletion)$/,
  kro: /^kro\.run\//,
  kyverno: /^generate\.kyverno\.io\//,
  olm: /^olm\./,
  rancher: /^objectset\.rio\.cattle\.io\//,
  resourceset: /^(?:resourceset\.)?fluxcd\.controlplane\.io\//,
};
