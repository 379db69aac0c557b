/** What holds state has `keep` in its template, so that it outlasts the release under plain Helm too. */

import { groupOf, holdsData, isCustomResource, isSecret } from '../../../objects/kubernetes.js';
import { RESOURCE_POLICY } from '../../../objects/marks.js';
import { retentionOf } from '../../../objects/workloads/set-claims.js';
import { type JsonMap, overlay } from '../../../util/json.js';
import type { Variant } from './variants.js';

/** An operator may delete a database with its resource, so only these are known to be mere settings. */
const SETTINGS_GROUP =
  /(?:^|\.)(?:networking\.k8s\.io|(?:apiregistration|autoscaling)\.k8s\.io|istio\.io|traefik\.io|linkerd\.io|cilium\.io|keda\.sh|kyverno\.io|route\.openshift\.io)$/;
const SETTINGS_KIND = /^(?:ServiceMonitor|PodMonitor|PrometheusRule|Probe|ScrapeConfig)$/;

export function holdsState(object: Variant): boolean {
  if (holdsData(object) || isSecret(object)) return true;
  if (isCustomResource(object))
    return !SETTINGS_GROUP.test(groupOf(object.apiVersion)) && !SETTINGS_KIND.test(object.kind);
  return retentionOf(object.manifest, 'whenDeleted') === 'Delete';
}

export function kept(manifest: JsonMap): JsonMap {
  return overlay(manifest, { metadata: { annotations: { [RESOURCE_POLICY]: 'keep' } } });
}
