/** Whom objects may be taken from, and what to do about findings. Each is the flag of that name. */
export interface CheckOptions {
  /** Managers, such as `flux`. */
  from?: string[] | undefined;
  /** Releases, as `[NAMESPACE/]NAME`. */
  fromRelease?: string[] | undefined;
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
