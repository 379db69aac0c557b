import type { State } from './ownership/reason.js';
import type { Report as AnyReport, ReportedObject } from './report/schema.js';

export type { AdoptionReport as Plan } from './adopt/schema.js';
export * from './features/adopt/index.js';
export * from './features/diff/index.js';
export * from './features/export/index.js';
export * from './features/history/index.js';
export * from './features/lock/index.js';
export * from './features/rbac/index.js';
export * from './features/rehearse/index.js';
export * from './features/repair/index.js';
export * from './features/rollback/index.js';
export * from './features/scan/index.js';
export * from './features/undo/index.js';
export * from './features/values/index.js';
export * from './features/verify/index.js';
export type { ClusterRef, ObjectRef, Release } from './objects/refs.js';
export type { State } from './ownership/reason.js';
export type { FieldChange } from './report/changes.js';
export type { ReportedFinding as Finding, ReportedOperation, WithFindings } from './report/schema.js';
export type { ChartOptions, ClusterOptions, ReleaseOptions, SourceOptions } from './task/options.js';
export { Failure, Refusal, UsageError } from './util/errors.js';
export type { FindingCode, Severity } from './util/findings.js';

export type PlanObject<S extends string = State> = ReportedObject<S>;
export type Report<O extends PlanObject<string> = PlanObject<string>> = AnyReport<O>;
