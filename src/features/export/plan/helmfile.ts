import type { Group } from '../../../apps/groups.js';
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

/** `context` is the one that the user named. Without it, helmfile follows the current one, as kubectl does. */
export function helmfileOf(releases: SplitRelease[], context: string | undefined): string {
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
    toYaml({ helmDefaults: { postRenderer: 'kubectl-adopt', ...(context && { kubeContext: context }) } }),
    toYaml({ releases: entries }),
  ].join('\n');
}
