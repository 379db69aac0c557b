import { asList, asMap, dig, isEmpty, type JsonMap, tryParseJson, without } from '../../util/json.js';
import { contentOf } from '../compare/normalise.js';
import { type Schema, UNKNOWN } from '../compare/schema.js';
import { builtInDefaults, schemaDefaults } from '../defaults.js';
import { isSecret, type LiveObject } from '../kubernetes.js';
import { isKubectl } from '../managed-fields.js';
import { FIELD_MANAGER, HELM_FIELD_MANAGER, RECORD, RESOURCE_POLICY } from '../marks.js';
import type { ObjectRef } from '../refs.js';
import { revealingTexts } from '../secrets/values.js';
import { CONTAINER_LISTS, isService } from '../workloads/workloads.js';
import { restoreAddresses } from './addresses.js';
import { FieldOwners } from './field-owners.js';
import { prune } from './prune.js';

export interface Exported extends ObjectRef {
  live: LiveObject;
  /** A custom resource's OpenAPI schema. */
  schema?: Schema | undefined;
  /** An autoscaler sets its replicas. */
  autoscaled: boolean;
}

/** Notes that controllers and tools leave on an object, beyond the marks of who owns it. */
const NOTES = new RegExp(
  [
    '^(?:pv|volume(?:\\.beta)?)\\.kubernetes\\.io/(?!storage-class$|mount-options$)',
    '^(?:autoscaling|control-plane)\\.alpha\\.kubernetes\\.io/',
    '^(?:deployment\\.kubernetes\\.io|kubectl-adopt)/',
    '^kubernetes\\.io/(?:change-cause|service-account\\.uid|legacy-token-.*)$',
    '^batch\\.kubernetes\\.io/(?:job-tracking|cronjob-scheduled-timestamp)$',
    '^ingress\\.kubernetes\\.io/(?:backends|(?:https-)?(?:forwarding-rule|target-proxy)|url-map|ssl-cert)$',
    '^openshift\\.io/internal-registry-pull-secret-ref$',
    '^endpoints\\.kubernetes\\.io/',
    '^(?:cloud\\.google\\.com/neg-status|field\\.cattle\\.io/publicEndpoints)$',
    '/(?:ip-allocated-from-pool|last-applied(?:-configuration)?)$',
    // With these Helm would delete and replace the object, not adopt it.
    '^helm\\.sh/hook',
  ].join('|'),
);

/** The live object as a person would have written it. The result shares nothing with `live`. */
export function manifestOf(object: Exported): JsonMap {
  const { apiVersion, kind, name, namespace, live } = object;
  const owners = FieldOwners.of(live.metadata.managedFields);
  const { metadata, type, ...body } = structuredClone(contentOf(object, live));
  const copies = isSecret(object) ? annotationsWithSecrets(live) : [];
  const own = (map: unknown, dropped: string[] = []) =>
    Object.fromEntries(Object.entries(asMap(map)).filter(([key]) => !NOTES.test(key) && !dropped.includes(key)));
  const { [RESOURCE_POLICY]: policy, [RECORD]: record } = live.metadata.annotations ?? {};
  const annotations = own(asMap(metadata).annotations, copies);
  if (policy && !record) annotations[RESOURCE_POLICY] = policy;

  const written = {
    apiVersion,
    kind,
    metadata: {
      name,
      namespace: namespace || undefined,
      labels: own(asMap(metadata).labels),
      annotations,
      finalizers: authoredFinalizers(live, owners),
    },
    type,
    ...body,
  };
  const builtIn = builtInDefaults(object);
  const manifest = prune(written, builtIn ?? schemaDefaults(object.schema ?? UNKNOWN, written), owners, {
    dropsEmpty: builtIn !== undefined,
    keepsFields: (manager) => !isKubectl(manager) && ![HELM_FIELD_MANAGER, FIELD_MANAGER].includes(manager),
  });
  manifest.metadata = withoutEmpty(asMap(manifest.metadata));
  if (object.autoscaled) delete asMap(manifest.spec).replicas;
  if (apiVersion === 'v1') removeInjected(object, manifest);
  if (isService(object)) restoreAddresses(live, manifest, owners);
  return manifest;
}

/** Annotations of a Secret that hold a copy of it, old or new, or one of its values. */
export function annotationsWithSecrets(live: LiveObject): string[] {
  const values = revealingTexts(live);
  const isCopy = (text: string) => ['data', 'stringData'].some((key) => dig(tryParseJson(text), key));
  return Object.entries(live.metadata.annotations ?? {})
    .filter(([key]) => !key.startsWith('kubernetes.io/service-account.'))
    .filter(([, text]) => isCopy(text) || values.some((value) => text.includes(value)))
    .map(([key]) => key);
}

/** A controller adds its own finalizer again; one that was applied by hand is part of the object. */
function authoredFinalizers({ metadata }: LiveObject, owners: FieldOwners): string[] {
  const finalizers = owners.field('metadata').field('finalizers');
  return (metadata.finalizers ?? []).filter((name) => finalizers.item(name).managers.some(isKubectl));
}

function withoutEmpty(map: JsonMap): JsonMap {
  const unset = (value: unknown) => value === undefined || (typeof value === 'object' && isEmpty(value ?? {}));
  return Object.fromEntries(Object.entries(map).filter(([, value]) => !unset(value)));
}

/** What admission and the token controller add to the lists and the data of core objects. */
function removeInjected(ref: ObjectRef, manifest: JsonMap): void {
  const remove = (holder: JsonMap, list: string, injected: (item: JsonMap) => boolean) => {
    const kept = asList(holder[list]).filter((item) => !injected(asMap(item)));
    if (kept.length > 0) holder[list] = kept;
    else delete holder[list];
  };
  if (ref.kind === 'ServiceAccount') {
    const isMade = ({ name }: JsonMap) =>
      String(name).replace(/-(?:token|dockercfg)-\w{5}$/, '') === ref.name && name !== ref.name;
    for (const list of ['secrets', 'imagePullSecrets']) remove(manifest, list, isMade);
  }
  if (manifest.type === 'kubernetes.io/service-account-token') {
    manifest.data = without(asMap(manifest.data), ['token', 'ca.crt', 'namespace']);
    if (isEmpty(asMap(manifest.data))) delete manifest.data;
  }
  if (ref.kind !== 'Pod') return;
  const pod = asMap(manifest.spec);
  const isToken = ({ name }: JsonMap) => /^kube-api-access-\w{5}$/.test(String(name));
  remove(pod, 'volumes', isToken);
  for (const container of CONTAINER_LISTS.flatMap((list) => asList(pod[list])))
    remove(asMap(container), 'volumeMounts', isToken);
  const isDefault = ({ key, tolerationSeconds }: JsonMap) =>
    /^node\.kubernetes\.io\/(?:not-ready|unreachable)$/.test(String(key)) && tolerationSeconds === 300;
  remove(pod, 'tolerations', isDefault);
}
