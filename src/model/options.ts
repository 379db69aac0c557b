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
