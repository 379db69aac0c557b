import type { LiveMetadata } from '../model/kubernetes.js';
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
