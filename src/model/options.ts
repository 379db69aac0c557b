/** Whom objects may be taken from, and what to do about findings. Each is the flag of that name. */
export interface CheckOptions {
  /** Managers, such as `flux`. */
  from?: string[] | undefined;
  /** Releases, as `[NAMESPACE/]NAME`. */
  fromRelease?: string[] | undefined;
  /** Releases whose stored history the objects leave too. */
  moveFrom?: string[] | undefined;
  /** `CODE` or `CODE=TYPE/NAME`. */
  allow?: string[] | undefined;
  failOn?: string[] | undefined;
  /** Objects, as `TYPE/NAME`. */
  skip?: string[] | undefined;
  /** True for all that is adopted. */
  exact?: boolean | string[] | undefined;
  /** For `install`, `upgrade` and `diff`. */
  recreate?: string[] | undefined;
}

export interface AdoptionOptions extends CheckOptions {
  /** False is `--no-guard`. */
  guard?: boolean | undefined;
  /** False is `--no-preflight`. */
  preflight?: boolean | undefined;
  reason?: string | undefined;
}

/** Those of every operation that writes. */
export interface WriteOptions {
  dryRun?: boolean | undefined;
  reason?: string | undefined;
}

export interface ScanRequest {
  allNamespaces?: boolean | undefined;
  /** A label selector, as kubectl takes it. */
  selector?: string | undefined;
  /** Only this release and its objects, as `[NAMESPACE/]NAME`. */
  release?: string | undefined;
}

export interface ExportRequest {
  /** A new or empty folder. The chart is named after it. */
  to: string;
  /** As `TYPE/NAME`. With neither these nor `selector`, all that is unmanaged in the namespace. */
  objects?: string[] | undefined;
  /** A label selector, as kubectl takes it. */
  selector?: string | undefined;
  /** Objects to leave out, as `TYPE/NAME`. */
  skip?: string[] | undefined;
  /** Write the values of Secrets into values.yaml. */
  includeSecrets?: boolean | undefined;
  dryRun?: boolean | undefined;
}

export interface LockOptions {
  /** Unlock instead. */
  remove?: boolean | undefined;
  dryRun?: boolean | undefined;
}

export interface RenameOptions extends AdoptionOptions, WriteOptions {
  /** The new name. */
  to: string;
  /** Where the records go; by default they stay. No object moves. */
  toNamespace?: string | undefined;
  chart?: string | undefined;
}

export interface DisownOptions extends WriteOptions {
  /** As `TYPE/NAME`. With none, the whole release. */
  objects?: string[] | undefined;
  /** Where to save the history. By default `RELEASE-history.yaml`; a file that exists is never overwritten. */
  backup?: string | undefined;
}

/** The commands to cover beside adoption. */
export interface RbacScope {
  /** Releases, as `[NAMESPACE/]NAME`. */
  moveFrom?: string[] | undefined;
  /** The new name, as `[NAMESPACE/]NAME`. */
  renameTo?: string | undefined;
  disown?: boolean | undefined;
  lock?: boolean | undefined;
}
