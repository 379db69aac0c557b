import { DIFF_ARGS } from '../../../helm/helm-diff.js';
import type { Group } from '../../../objects/apps/groups.js';
import type { ClusterRef, Release } from '../../../objects/refs.js';
import type { JsonMap } from '../../../util/json.js';
import { toYaml } from './template.js';
import { valuesFileOf } from './values-files.js';
import type { Environment } from './variants.js';

export interface SplitRelease {
  type: Group<never>['type'];
  name: string;
  /** With environments, that of the first one that has it. */
  namespace: string;
  /** Its group is one of the whole cluster. */
  isClusterWide: boolean;
  /** The chart's folder, beside helmfile.yaml. */
  folder: string;
  /** The names of the environments that have it. */
  environments?: string[] | undefined;
}

export const HELMFILE = 'helmfile.yaml';
const NO_CONTEXT = 'set-kubeContext-in-helmfile.yaml';
const NAMESPACE_OF_ENVIRONMENT = '{{ .Values | get "namespace" "" | required "name an environment with -e" }}';

export const idOf = ({ namespace, name }: Release) => `${namespace}/${name}`;

/** CRDs come first, then what the cluster shares, then what the namespace shares. helmfile follows `needs` of `needs`. */
export function needsOf(release: SplitRelease, all: SplitRelease[]): SplitRelease[] {
  const stage = ({ type, isClusterWide }: SplitRelease) =>
    type === 'crds' ? 0 : type !== 'shared' ? 3 : isClusterWide ? 1 : 2;
  const isNear = (other: SplitRelease) =>
    release.environments
      ? release.environments.some((name) => other.environments?.includes(name))
      : other.isClusterWide || other.namespace === release.namespace;
  const earlier = all.filter((other) => stage(other) < stage(release) && isNear(other));
  const latest = Math.max(...earlier.map(stage));
  // An environment may lack the stage in between.
  return earlier.filter((other) => release.environments || stage(other) === latest);
}

/** An app that an environment lacks has a `condition`. With `installed: false`, helmfile would uninstall a release of that name. */
export function releaseEntry(release: SplitRelease, all: SplitRelease[], environments = 0): JsonMap {
  const { name, namespace, folder } = release;
  const needs = needsOf(release, all).map((other) => (release.environments ? other.name : idOf(other)));
  return {
    name,
    namespace: release.environments ? NAMESPACE_OF_ENVIRONMENT : namespace,
    chart: `./${folder}`,
    ...(release.environments && { values: [`./${folder}/${valuesFileOf({ name: '{{ .Environment.Name }}' })}`] }),
    ...(isSwitched(release, environments) && { condition: `releases.${name}.enabled` }),
    ...(needs.length > 0 && { needs }),
  };
}

function isSwitched(release: SplitRelease, environments: number): boolean {
  return (release.environments?.length ?? environments) < environments;
}

/** The values of one environment that switch its releases on and off. */
export function switchesIn(environment: string, releases: SplitRelease[], environments: number): JsonMap {
  const switches = releases
    .filter((release) => isSwitched(release, environments))
    .map((release) => [release.name, { enabled: release.environments?.includes(environment) }]);
  return switches.length > 0 ? { releases: Object.fromEntries(switches) } : {};
}

/** It always names a context, or helmfile would deploy to whichever is current. Helm fails on one that does not exist. */
export function helmfileOf(
  releases: SplitRelease[],
  { server, context }: ClusterRef,
  environments: (Environment & { context: string | null })[] = [],
  hiding: string[] = [],
): string {
  const { length } = environments;
  const entries = environments.map((one) => [
    one.name,
    {
      kubeContext: one.context ?? NO_CONTEXT,
      values: [{ namespace: one.namespace, ...switchesIn(one.name, releases, length) }],
    },
  ]);
  const defaults = { postRenderer: 'kubectl-adopt', ...(length === 0 && { kubeContext: context ?? NO_CONTEXT }) };
  return [
    length > 0
      ? `# Name one of these with -e. Each is tied to its cluster and its namespace.\n${toYaml({ environments: Object.fromEntries(entries) })}---`
      : `# These charts came from ${server}. ${context ? 'For another cluster, change kubeContext.' : 'Set kubeContext to its context.'}`,
    '# The post-renderer adopts the live objects, and guards them on every later sync.',
    '# Helm 4 finds it only after `kubectl adopt setup`.',
    '# diffArgs let `diff` and `apply` show an adoption. The third and later ones keep passwords out of the log.',
    toYaml({ helmDefaults: { ...defaults, diffArgs: [...DIFF_ARGS, ...hiding] } }),
    toYaml({ releases: releases.map((release) => releaseEntry(release, releases, length)) }),
  ].join('\n');
}
