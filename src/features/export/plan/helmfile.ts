import type { Group } from '../../../objects/apps/groups.js';
import type { ClusterRef } from '../../../objects/refs.js';
import { toYaml } from './template.js';

export interface SplitRelease {
  type: Group<never>['type'];
  name: string;
  namespace: string;
  /** Its group is one of the whole cluster. */
  isClusterWide: boolean;
  /** The chart's folder, beside helmfile.yaml. */
  folder: string;
  hasCustomResources: boolean;
}

const NO_CONTEXT = 'set-kubeContext-in-helmfile.yaml';

const idOf = ({ namespace, name }: SplitRelease) => `${namespace}/${name}`;

/** CRDs come first, then what the cluster shares, then what the namespace shares. helmfile follows `needs` of `needs`. */
export function needsOf(release: SplitRelease, all: SplitRelease[]): string[] {
  const stage = ({ type, isClusterWide }: SplitRelease) =>
    type === 'crds' ? 0 : type !== 'shared' ? 3 : isClusterWide ? 1 : 2;
  const earlier = all.filter(
    (other) => stage(other) < stage(release) && (other.isClusterWide || other.namespace === release.namespace),
  );
  const latest = Math.max(...earlier.map(stage));
  return earlier.filter((other) => stage(other) === latest).map(idOf);
}

/** It always names a context, or helmfile would deploy to whichever is current. Helm fails on one that does not exist. */
export function helmfileOf(releases: SplitRelease[], { server, context }: ClusterRef): string {
  const entries = releases.map((release) => {
    const { name, namespace, folder, hasCustomResources } = release;
    const needs = needsOf(release, releases);
    // On an empty cluster, `helmfile apply` compares this release before its CRDs exist.
    return {
      name,
      namespace,
      chart: `./${folder}`,
      ...(needs.length > 0 && { needs }),
      ...(hasCustomResources && { disableValidationOnInstall: true }),
    };
  });
  return [
    '# The post-renderer adopts the live objects, and guards them on every later sync.',
    '# Helm 4 finds it only after `kubectl adopt setup`.',
    `# These charts came from ${server}. ${context ? 'For another cluster, change kubeContext.' : 'Set kubeContext to its context.'}`,
    toYaml({ helmDefaults: { postRenderer: 'kubectl-adopt', kubeContext: context ?? NO_CONTEXT } }),
    toYaml({ releases: entries }),
  ].join('\n');
}
