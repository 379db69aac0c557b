import { type Finding, refuses } from '../model/finding.js';
import type { JsonMap } from '../model/json.js';
import type { Located } from '../model/kubernetes.js';
import type { Note, Reason } from '../ownership/reason.js';
import type { ObjectRef } from '../report/schema.js';

/** The server writes only to this very object, and with a `resourceVersion` only while it is as we read it. */
export interface Precondition {
  uid: string;
  resourceVersion?: string;
}

interface Write {
  target: Located;
  /** The name under which the server credits the write; by default ours. */
  fieldManager?: string;
}

/** A JSON merge patch. Without a precondition, it follows a write to the same object earlier in the plan. */
export interface PatchAction extends Write {
  type: 'patch';
  precondition?: Precondition | undefined;
  patch: JsonMap;
  subresource?: 'status';
  /** Top-level fields that the reply must still have exactly, since a mutating webhook may change more than we did. */
  preserves?: JsonMap | undefined;
}

export interface ReplaceAction extends Write {
  type: 'replace';
  precondition: Required<Precondition>;
  body: JsonMap;
}

/** Its precondition is that the name is free. */
export interface CreateAction extends Write {
  type: 'create';
  body: JsonMap;
}

export interface DeleteAction extends Write {
  type: 'delete';
  precondition: Precondition;
  /** Leave its dependents running, and wait until it is gone. */
  orphan?: boolean;
}

export type Action = PatchAction | ReplaceAction | CreateAction | DeleteAction;

/** Actions that may run in any order. A stage starts only when the one before it is done. */
export interface WriteStage {
  name: string;
  actions: Action[];
  /** Emitted for each object that the stage writes. */
  event?: { reason: string; message: string } | undefined;
  /** A failure here does not fail the run. */
  optional?: boolean;
}

/** What was decided about one object. */
export interface Decision<S extends string = string> {
  state: S;
  reason: Reason;
  notes: Note[];
}

export interface Step<S extends string = string> extends ObjectRef, Decision<S> {
  findings: Finding[];
  /** Its writes, by the name of their stage. */
  actions: Record<string, Action[]>;
}

/** A dry run prints it, a real run executes it, and `diff` is a view of it. */
export interface Plan<T = Step> {
  steps: T[];
  stages: WriteStage[];
}

export function decided<S extends string>(state: S, reason: Reason, ...notes: Note[]): Decision<S> {
  return { state, reason, notes };
}

export function isRefused({ state, findings }: Pick<Step, 'state' | 'findings'>): boolean {
  return state === 'conflict' || state === 'blocked' || findings.some(refuses);
}

export function hasActions({ actions }: Step): boolean {
  return Object.values(actions).some((list) => list.length > 0);
}

/** The stage of this name, with the actions that the steps have for it. */
export function stageOf(steps: Step[], stage: Omit<WriteStage, 'actions'>): WriteStage {
  return { ...stage, actions: steps.flatMap(({ actions }) => actions[stage.name] ?? []) };
}
