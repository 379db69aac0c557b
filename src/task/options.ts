/** Which cluster a call is about, and how it reports on its way. */
export interface ClusterOptions {
  /** A `KubeConfig` of @kubernetes/client-node. Without it, kubectl's rules apply. */
  kubeConfig?: { exportConfig(): string } | undefined;
  context?: string | undefined;
  /** By default the context's. */
  namespace?: string | undefined;
  /** The user and groups to impersonate. */
  as?: string | undefined;
  asGroups?: string[] | undefined;
  /** Milliseconds for one request; 0 waits for ever. */
  requestTimeout?: number | undefined;
  concurrency?: number | undefined;
  /** Adds to the process's environment, for this call and for the Helm that it runs. */
  env?: Record<string, string | undefined> | undefined;
  /** Stops the call as SIGINT stops the command. */
  signal?: AbortSignal | undefined;
  onProgress?: ((activity: string) => void) | undefined;
  /** Gets what the command prints about the run as a whole. Warnings about an object are in the report. */
  onWarning?: ((message: string) => void) | undefined;
}

export interface ReleaseOptions extends ClusterOptions {
  release: string;
}

export interface ChartOptions {
  /** A folder, archive, `repo/name` or OCI reference. */
  chart?: string | undefined;
  values?: Record<string, unknown> | undefined;
  /** Any other flags of Helm's, such as `['--version', '1.2.0', '-f', 'values.yaml']`. */
  helmArgs?: string[] | undefined;
}

/** The objects come from `chart`, `manifests` or `files`; with none of them, from the release's stored manifest. */
export interface SourceOptions extends ReleaseOptions, ChartOptions {
  /** YAML or JSON text. */
  manifests?: string | undefined;
  /** Manifest files and folders. */
  files?: string[] | undefined;
  recursive?: boolean | undefined;
}
