import type { State } from './ownership/states.js';
import type { Report as AnyReport, ReportedObject } from './report/schema.js';

export type { AdoptionReport as Plan } from './adoption/schema.js';
export * from './features/adopt/index.js';
export * from './features/export/index.js';
export * from './features/history/index.js';
export * from './features/lock/index.js';
export * from './features/rbac/index.js';
export * from './features/rehearse/index.js';
export * from './features/scan/index.js';
export type { UndoState, UnguardState } from './features/undo/plan.js';
export type { UndoReport, UnguardReport } from './features/undo/schema.js';
export * from './features/verify/index.js';
export type { SinceCapture, VerifyObject, VerifyReport } from './features/verify/schema.js';
export { Failure, Refusal, UsageError } from './model/errors.js';
export type { FindingCode, Severity } from './model/finding-codes.js';
export type { State } from './ownership/states.js';
export type { DiffObject, DiffReport, FieldChange } from './report/changes.js';
export type { ClusterRef, ObjectRef, Release, ReportedFinding as Finding, WithFindings } from './report/schema.js';
export type * from './task/options.js';

export type PlanObject<S extends string = State> = ReportedObject<S>;
export type Report<O extends PlanObject<string> = PlanObject<string>> = AnyReport<O>;
