/** The JSON that commands print and `--report` writes. These types are public: add to them, never change them. */

export interface Release {
  name: string;
  namespace: string;
}

export interface ObjectRef {
  apiVersion: string;
  kind: string;
  /** Empty for a cluster-scoped object. */
  namespace: string;
  name: string;
}

export interface ClusterRef {
  server: string;
  /** Null when no kubeconfig context is in use, as in a pod. */
  context: string | null;
}

export type State = 'adopted' | 'adoptable' | 'owned' | 'absent' | 'conflict' | 'blocked' | 'skipped';
export type UndoState = 'restored' | 'restorable' | 'unchanged' | 'absent' | 'blocked' | 'skipped';
export type UnguardState = 'unguarded' | 'guarded' | 'unchanged' | 'absent' | 'blocked' | 'skipped';

export interface PlanObject<S extends string = State> extends ObjectRef {
  state: S;
  reason: string;
  warnings: string[];
}

export interface Report<O extends PlanObject<string> = PlanObject<string>> {
  schemaVersion: 1;
  release: Release;
  /** Null when the run reached no cluster. */
  cluster: ClusterRef | null;
  dryRun: boolean;
  summary: Record<string, number>;
  /** In render order. */
  objects: O[];
  /** Why the run failed or was refused. */
  error?: string;
}

/** The report of `apply`, `install`, `upgrade` and the post-renderer. */
export type Plan = Report<PlanObject>;
export type UndoReport = Report<PlanObject<UndoState>>;
export type UnguardReport = Report<PlanObject<UnguardState>>;

export interface FieldChange {
  path: string;
  /** Missing when the field will be added. */
  live?: unknown;
  /** Missing when the field will be removed. */
  rendered?: unknown;
}

export interface DiffObject extends PlanObject {
  action: 'create' | 'update' | 'delete' | 'none';
  changes: FieldChange[];
  liveOnly: { path: string; live: unknown }[];
  restarts: boolean;
  /** What Helm will fail on. */
  failures: string[];
}
export type DiffReport = Report<DiffObject>;

export interface SinceCapture {
  fate: 'kept' | 'deleted' | 'recreated' | 'created';
  podTemplateChanged: boolean;
  changedFields: string[];
  ownerBefore: string | null;
  ownerNow: string | null;
  newFieldManagers: string[];
}

export interface VerifyObject extends PlanObject {
  /** In the manifest of the release's deployed revision. */
  deployed: boolean;
  guard: 'both' | 'live' | 'manifest' | 'none';
  adoptedBy: string | null;
  failures: string[];
  since?: SinceCapture;
}
export type VerifyReport = Report<VerifyObject>;
