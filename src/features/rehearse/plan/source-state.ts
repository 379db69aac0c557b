import type { AdoptionOptions } from '../../../adopt/options.js';
import { type History, listedObjects, listingIn, markedName } from '../../../helm/releases/history.js';
import { groupOf, isClaim, isCustomResource, type Located, refOf, type Whole } from '../../../objects/kubernetes.js';
import type { Rendered } from '../../../objects/manifests/objects.js';
import { isOwnedBy, sparedByUpgrade } from '../../../objects/marks.js';
import type { ObjectRef, Release } from '../../../objects/refs.js';
import { isNamedBy, parseTypeName } from '../../../objects/type-name.js';
import { claimSpec, serviceSpec } from '../../../objects/typed.js';
import { isService } from '../../../objects/workloads/workloads.js';
import { isGuarded } from '../../../ownership/guard.js';
import { unique } from '../../../util/collections.js';
import type { Limits } from './playable.js';
import type { Gap } from './steps.js';

/** All that a rehearsal has read from the source cluster. */
export interface SourceState {
  /** The chart's render, with its hooks, and its `crds/`. */
  objects: Rendered[];
  crds: Rendered[];
  /** Where those live, apart from what is left out. */
  rendered: Located[];
  /** What the stored revisions list that will be rolled back to or uninstalled. */
  stored: Located[];
  /** Those of the last two that are live, and their owners. */
  originals: Whole[];
  /** Namespaces, CRDs, StorageClasses and what the chart looks up. The scratch cluster's own will do instead. */
  supporting: Whole[];
  /** The release's own. */
  history: History | undefined;
  /** Of the releases that it is told to take from. */
  formers: History[];
  /** All of those, and of any other release whose marks the objects have. */
  histories: History[];
  limits: Limits;
  leftOut: (ObjectRef & { gap: Gap })[];
}

/** The options for the scratch cluster, where a name of something that is left out would be a usage error. */
export function playableOptions(options: AdoptionOptions, { rendered, stored }: SourceState): AdoptionOptions {
  const played = [...rendered, ...stored];
  const isPlayed = (text: string) => {
    const name = parseTypeName(text.replace(/^[\w-]+=/, ''));
    return !name || played.some((object) => isNamedBy(name, object));
  };
  const { allow, skip, exact } = options;
  const kept = (texts: string[] = []) => texts.filter(isPlayed);
  return { ...options, allow: kept(allow), skip: kept(skip), exact: typeof exact === 'boolean' ? exact : kept(exact) };
}

/** What an uninstall deletes, what a rollback restores, and the hooks of both. */
export function listedInCurrent({ latest, deployed = latest }: History): (ObjectRef & { hook: boolean })[] {
  return listedObjects(unique([latest, deployed]));
}

export function ownersOf({ live, namespace }: Whole): ObjectRef[] {
  return (live.metadata.ownerReferences ?? []).map((owner) => refOf({ ...owner, namespace }));
}

/** Admission looks at the class before it lets a claim grow. */
export function storageClassOf(object: Whole): ObjectRef[] {
  const name = isClaim(object) && claimSpec(object.live).storageClassName;
  return name ? [{ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', namespace: '', name }] : [];
}

export function podNamespaces(objects: ObjectRef[]): string[] {
  return unique(objects.filter(mayMakePods).map(({ namespace }) => namespace));
}

/** A workload, or a custom resource, of which an operator may make one. */
function mayMakePods(ref: ObjectRef): boolean {
  const builtIn = ['apps', 'batch'].includes(groupOf(ref.apiVersion)) || ref.kind === 'ReplicationController';
  return ref.namespace !== '' && (builtIn || isCustomResource(ref));
}

export function pinnedAddresses({ objects, histories }: SourceState): Set<string> {
  const listed = histories.flatMap(({ latest, deployed }) => [...latest.objects, ...(deployed?.objects ?? [])]);
  const specs = [...objects, ...listed].filter(isService).map(({ content }) => serviceSpec(content()));
  return new Set(specs.flatMap(({ clusterIP, clusterIPs }) => clusterIP || clusterIPs?.[0] || []));
}

/** The release that made the object and may delete it: it lists the object, and nothing guards that. */
export function makerOf(original: Whole, histories: History[]): Release | undefined {
  const { metadata } = original.live;
  const lists = (history: History) =>
    isOwnedBy(metadata, markedName(history)) && listingIn(history, original) === 'deletable';
  const history = histories.find(lists);
  return history && !sparedByUpgrade(metadata) && !isGuarded(original, metadata, history)
    ? markedName(history)
    : undefined;
}
