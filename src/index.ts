import type { Report as AnyReport, ReportedObject } from './model/report.js';
import type { State } from './model/states.js';

export * from './library/adoption.js';
export * from './library/checks.js';
export * from './library/disown.js';
export * from './library/export.js';
export * from './library/lock.js';
export type * from './library/options.js';
export * from './library/rbac.js';
export * from './library/rehearse.js';
export * from './library/rename.js';
export * from './library/scan.js';
export { Failure, Refusal, UsageError } from './model/errors.js';
export type { FindingCode, Severity } from './model/finding-codes.js';
export type { ClusterRef, ObjectRef, Release, ReportedFinding as Finding, WithFindings } from './model/report.js';
export type { AdoptionReport as Plan, UndoReport, UnguardReport } from './model/reports/adoption.js';
export type { DiffObject, DiffReport, FieldChange } from './model/reports/diff.js';
export type { SinceCapture, VerifyObject, VerifyReport } from './model/reports/verify.js';
export type { State, UndoState, UnguardState } from './model/states.js';

export type PlanObject<S extends string = State> = ReportedObject<S>;
export type Report<O extends PlanObject<string> = PlanObject<string>> = AnyReport<O>;
