import type { LiveMetadata, LiveObject, StringMap } from '../../objects/kubernetes.js';
import type { ObjectRef, Release } from '../../objects/refs.js';

/** Labels and annotations to set. Null removes a key. */
export type Marks = Partial<Record<'labels' | 'annotations', Record<string, string | null>>>;

/** A tool that may own an object. A new one takes a file here, a line in `index.ts`, a test and a row of the manual. */
export interface Manager {
  /** What `--from` takes. */
  name: string;
  title: string;
  /** Labels that show its ownership, as `key` or `key=value`. */
  labels?: string[];
  /** Its names in `managedFields`. They show ownership too, and `--from` releases their fields. */
  fieldManagers?: RegExp;
  /** Further names whose fields `--from` releases. They are too common to show ownership. */
  alsoWritesAs?: RegExp;
  /** Any other evidence, in words. */
  detect?: (metadata: LiveMetadata, ref: ObjectRef) => string | undefined;
  /** Its evidence is the same on all its objects, and so does not tell one app from another. */
  marksAllAlike?: true;
  /** Managers whose marks this tool also leaves. */
  implies?: string[];
  /** Its bookkeeping in labels and annotations, which `diff` does not show. */
  bookkeeping?: RegExp;
  /** The marks that stop it from pruning the object. */
  protect?: (metadata: LiveMetadata) => Marks;
  /** Those for a Namespace or CRD that stays its own, if they differ. Undefined where no mark helps. */
  protectEnclosure?: (metadata: LiveMetadata) => Marks | undefined;
  /** How the user makes it let go of an object without deleting anything. */
  letGo: string;
  /** What the user still has to do once `--from` has taken an object. */
  afterwards: string;
  /** The marks of `protect` do not stop every way in which it deletes. */
  deletesAnyway?: true;
  /** It has let go once the object no longer bears its marks. */
  endsWithMarks?: true;
  /** The resource in the cluster that makes it manage an object, such as a HelmRelease. We only ever read that. */
  ownResource?: {
    of(metadata: Pick<LiveMetadata, 'labels' | 'annotations'>): OwnResource | undefined;
    intentFor(seen: LiveResource, object: HeldObject): Intent;
    /** What the marks of `protect` keep a resource of this kind from doing. By default, from deleting. */
    marksStop?(kind: string): 'everything' | 'deleting' | 'nothing';
    /** Whether it could delete this Namespace or CRD, for when we cannot mark that. Undefined if it does not say. */
    mayDelete?(resource: LiveObject, enclosure: ObjectRef): boolean | undefined;
    /** Whether it runs Helm for this release. */
    runs?(resource: LiveObject, release: Partial<Release>): boolean;
    /** Whether it would undo the field at `path`, which suspends a resource that it applies. */
    undoes?(resource: LiveObject, child: LiveObject, path: string[]): boolean;
    /** A resource of the same manager that generates this one. */
    generatorOf?(resource: LiveObject): OwnResource | undefined;
    /** The resource that says which objects this one has. */
    definitionOf?(resource: LiveObject): OwnResource | undefined;
  };
}

/** `namespace` is empty for a cluster-scoped one, and undefined where the marks do not tell it. */
export interface OwnResource {
  group: string;
  kind: string;
  namespace?: string | undefined;
  name: string;
}

/** A manager's own resource, as far as we can see it. It is `elsewhere` when this cluster does not serve its kind. */
export type ResourceState = LiveResource | { unreadable: string; isFailure?: boolean } | 'gone' | 'elsewhere';

export interface LiveResource {
  live: LiveObject;
  /** The managers that apply this resource in turn, such as the Kustomization of a HelmRelease. */
  parents: Parent[];
  definition?: ResourceState | undefined;
}

export interface Parent {
  manager: Manager;
  resource?: OwnResource | undefined;
  resourceState?: ResourceState | undefined;
}

export function liveResourceIn(resourceState: ResourceState | undefined): LiveResource | undefined {
  return typeof resourceState === 'object' && 'live' in resourceState ? resourceState : undefined;
}

export function whyUnreadable(resourceState: ResourceState | undefined): string | undefined {
  return typeof resourceState === 'object' && 'unreadable' in resourceState ? resourceState.unreadable : undefined;
}

export interface HeldObject extends ObjectRef {
  /** It still bears this manager's marks. */
  isMarked: boolean;
  /** Its labels and annotations that are this manager's bookkeeping. */
  bookkeeping: StringMap;
  /** The protecting marks that it lacks, if any. */
  lacks: Marks | undefined;
  /** The release that Helm's marks name. */
  release: Partial<Release>;
}

/** The arguments of one kubectl command. */
export type Command = string[];

/** One thing for the user to do, with the commands that do it, if there are any. */
export interface UserStep {
  text: string;
  commands?: Command[] | undefined;
  /** The commands delete the manager's resource. */
  deletes?: true | undefined;
  /** Where it stands among the steps of all the objects that the resource holds. */
  when?: 'first' | 'later' | 'last' | undefined;
}

/** What a manager would do to an object. */
export interface Threat {
  text: string;
  /** These stop it, in this order. There are none where the user can only wait. */
  suspend: Command[];
  /** They change a field that the resource's own source sets, so whatever applies that source would undo them. */
  editsSource?: boolean | undefined;
  /** What else the user has to know about suspending it. */
  notes?: string[] | undefined;
}

/** What a manager's own resource says about one object. With no threat and no next step, it has let go. */
export interface Intent {
  threat?: Threat | undefined;
  /** The path of the field that keeps it from carrying out the threat. */
  suspendedBy?: string[] | undefined;
  next?: UserStep | undefined;
  /** The object has left its source, and only our marks keep it from being pruned. */
  wouldPrune?: boolean | undefined;
}

export function ownerReference(
  { ownerReferences }: LiveMetadata,
  matches: (reference: NonNullable<LiveMetadata['ownerReferences']>[number]) => boolean,
): string | undefined {
  const owner = ownerReferences?.find(matches);
  return owner && `ownerReference to ${owner.kind}/${owner.name}`;
}

export function writesAs({ fieldManagers, alsoWritesAs }: Manager, name: string): boolean {
  return Boolean(fieldManagers?.test(name) || alsoWritesAs?.test(name));
}

/** Helm's SDK writes under the name of the program that it is part of. */
export const HELM_SDK = /^(?:helm-controller|fleet-?agent|terraform-provider-helm.*|pulumi-resource-kubernetes)$/;

/** Another manager's mark on an object. */
export interface OwnerMark {
  manager: Pick<Manager, 'name' | 'title'>;
  evidence: string;
}
