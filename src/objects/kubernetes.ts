import type { JsonMap } from '../util/json.js';
import { some } from '../util/text.js';
import type { ObjectRef } from './refs.js';

export type StringMap = Record<string, string>;

export interface FieldsEntry {
  manager?: string;
  operation?: string;
  apiVersion?: string;
  subresource?: string;
  time?: string;
  fieldsType?: string;
  fieldsV1?: JsonMap;
}

export interface LiveMetadata {
  name: string;
  namespace?: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: StringMap;
  annotations?: StringMap;
  finalizers?: string[];
  managedFields?: FieldsEntry[];
  ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string; controller?: boolean }[];
}

/** An object that was read as metadata only. Nothing that takes an object's content takes this. */
export interface PartialObject {
  metadata: LiveMetadata;
}

/** An object that was read whole. */
export interface LiveObject extends PartialObject, JsonMap {}

/** How much of each object to read. */
export type Depth = 'metadata' | 'whole';
export type ReadAs<D extends Depth> = [D] extends ['whole'] ? LiveObject : PartialObject;

/** Where the server keeps a kind. */
export interface Resource {
  apiVersion: string;
  plural: string;
  namespaced: boolean;
  /** Its singular and short names. */
  aliases?: string[];
}

export interface Located extends ObjectRef {
  resource: Resource;
}

/** An object that exists, with what the server returned for it. */
export interface Existing<L extends PartialObject = PartialObject> extends Located {
  live: L;
}

export type Whole = Existing<LiveObject>;

/** A JSON merge patch of metadata. Null removes a key. */
export interface MetadataPatch {
  labels?: Record<string, string | null>;
  annotations?: Record<string, string | null>;
  managedFields?: FieldsEntry[];
}

/** What kind of object it is. */
export type Typed = Pick<ObjectRef, 'apiVersion' | 'kind'>;

/** `GROUP/KIND`, which is the same for every API version. */
export function typeOf({ apiVersion, kind }: Typed): string {
  return `${groupOf(apiVersion)}/${kind}`;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';
}

/** The same for every API version of one object. */
export function keyOf(ref: ObjectRef): string {
  return `${typeOf(ref)}/${ref.namespace}/${ref.name}`;
}

export function refOf({ apiVersion, kind, namespace, name }: ObjectRef): ObjectRef {
  return { apiVersion, kind, namespace, name };
}

export function locatedOf(object: Located): Located {
  return { ...refOf(object), resource: object.resource };
}

/** As kubectl and CRDs name it: `deployments.apps`, or `configmaps` in the core group. */
export function qualifiedName({ apiVersion, plural }: Resource): string {
  return [plural, groupOf(apiVersion)].filter(Boolean).join('.');
}

export function nameOf(ref: ObjectRef): string {
  return [ref.kind, ref.namespace, ref.name].filter(Boolean).join('/');
}

export function isSecret(ref: Typed): boolean {
  return ref.apiVersion === 'v1' && ref.kind === 'Secret';
}

export function isConfiguration({ apiVersion, kind }: Typed): boolean {
  return apiVersion === 'v1' && (kind === 'ConfigMap' || kind === 'Secret');
}

export function isCrd(ref: Typed): boolean {
  return ref.kind === 'CustomResourceDefinition' && groupOf(ref.apiVersion) === 'apiextensions.k8s.io';
}

export const RBAC_GROUP = 'rbac.authorization.k8s.io';

const BUILT_IN_GROUP =
  /^(|apps|autoscaling|batch|extensions|policy|(admissionregistration|apiextensions|certificates|coordination|discovery|events|flowcontrol\.apiserver|internal\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage|storagemigration)\.k8s\.io)$/;

/** Helm has Go types for the built-in groups only, and patches everything else (APIService too) as a custom resource. */
export function isCustomResource(ref: ObjectRef): boolean {
  return !BUILT_IN_GROUP.test(groupOf(ref.apiVersion));
}

/** `kubectl describe` finds the Events of cluster-scoped objects in `default`. */
export function eventNamespace(object: ObjectRef): string {
  return object.namespace || 'default';
}

export const NAMESPACES = { apiVersion: 'v1', plural: 'namespaces', namespaced: false };

export function namespaceRef(name: string): Located {
  return { apiVersion: 'v1', kind: 'Namespace', namespace: '', name, resource: NAMESPACES };
}

export function isNamespace({ apiVersion, kind }: ObjectRef): boolean {
  return apiVersion === 'v1' && kind === 'Namespace';
}

export function uniqueByKey<T extends ObjectRef>(objects: T[]): T[] {
  const first = new Map<string, T>();
  for (const object of objects) if (!first.has(keyOf(object))) first.set(keyOf(object), object);
  return [...first.values()];
}

export function holdsOthers(ref: ObjectRef): boolean {
  return isCrd(ref) || isNamespace(ref);
}

export const CRDS = { apiVersion: 'apiextensions.k8s.io/v1', plural: 'customresourcedefinitions', namespaced: false };

/** The first few objects by name, and how many more there are. */
export function someNames(objects: ObjectRef[], most?: number): string {
  return some(objects.map(nameOf), most);
}

export function isClaim({ apiVersion, kind }: ObjectRef): boolean {
  return apiVersion === 'v1' && kind === 'PersistentVolumeClaim';
}

/** Kubernetes deletes an object with the controller that owns it, and that controller may copy annotations to it. */
export function controllerOf({ ownerReferences }: LiveMetadata) {
  return ownerReferences?.find(({ controller }) => controller);
}

export function existingOf<L extends PartialObject>(object: Existing<L>): Existing<L> {
  return { ...locatedOf(object), live: object.live };
}

export const SERVICES = { apiVersion: 'v1', plural: 'services', namespaced: true };
export const PODS = { apiVersion: 'v1', plural: 'pods', namespaced: true };

/** Deleting it loses data, or other objects. */
export function holdsData(ref: ObjectRef): boolean {
  return holdsOthers(ref) || isClaim(ref) || isVolume(ref);
}

export function isVolume({ apiVersion, kind }: ObjectRef): boolean {
  return apiVersion === 'v1' && kind === 'PersistentVolume';
}
