import type { LiveMetadata, LiveObject } from '../model/kubernetes.js';
import type { ObjectRef } from '../model/refs.js';

type Marks = Record<string, string | null>;

/** A tool that may own an object. A new one takes a file here, a line in `index.ts`, a test and a row of the manual. */
export interface Manager {
  /** What `--from` takes. */
  name: string;
  title: string;
  /** Labels that show its ownership, as `key` or `key=value`. */
  labels?: string[];
  /** Its names in `managedFields`. They show ownership too, and `--from` releases their claims. */
  fieldManagers?: RegExp;
  /** Further names whose claims `--from` releases. They are too common to show ownership. */
  alsoWritesAs?: RegExp;
  /** Any other evidence, in words. */
  detect?: (metadata: LiveMetadata, ref: ObjectRef) => string | undefined;
  /** Managers whose marks this tool also leaves. */
  implies?: string[];
  /** Its bookkeeping in labels and annotations, which `diff` does not show. */
  bookkeeping?: RegExp;
  /** The marks that stop it from pruning the object. Null removes a key. */
  protect?: (metadata: LiveMetadata) => { labels?: Marks; annotations?: Marks };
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
    holdOn(resource: LiveObject, object: HeldObject): Hold;
  };
}

/** `namespace` is empty for a cluster-scoped one, and undefined where the marks do not tell it. */
export interface OwnResource {
  group: string;
  kind: string;
  namespace?: string | undefined;
  name: string;
}

export interface HeldObject extends ObjectRef {
  /** It still bears this manager's marks. */
  isMarked: boolean;
  /** It bears the marks of `protect`. */
  isDisarmed: boolean;
  /** The name of the release that Helm's marks name. */
  release: string | undefined;
}

/** One thing for the user to do, with the arguments of the kubectl command that does it, if there is one. */
export interface Chore {
  text: string;
  kubectl?: string[] | undefined;
}

/** What a manager's own resource says about one object. With neither field, it has let go. */
export interface Hold {
  /** It is active, and would do this. `suspend` stops it. */
  threat?: { text: string; suspend: string[]; resume?: string[] } | undefined;
  next?: Chore | undefined;
}

/** How kubectl names an object. */
export function kubectlName(
  kind: string,
  group: string,
  { name, namespace }: { name: string; namespace?: string | undefined },
): string[] {
  return [`${[kind.toLowerCase(), group].filter(Boolean).join('.')}/${name}`, ...(namespace ? ['-n', namespace] : [])];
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

/** Another manager's mark on an object. */
export interface Claim {
  manager: Pick<Manager, 'name' | 'title'>;
  evidence: string;
}
