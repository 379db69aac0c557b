import type * as v from 'valibot';
import { described, objectSchema, reportSchema } from '../report.js';
import { STATES, UNDO_STATES, UNGUARD_STATES } from '../states.js';

export const PlanObjectSchema = objectSchema([...new Set([...STATES, ...UNDO_STATES, ...UNGUARD_STATES])]);

export const PlanSchema = described(
  reportSchema(objectSchema(STATES)),
  'The report of apply, install, upgrade, capture and the post-renderer.',
);
export type AdoptionReport = v.InferOutput<typeof PlanSchema>;

export const UndoReportSchema = described(reportSchema(objectSchema(UNDO_STATES)), 'The report of undo.');
export type UndoReport = v.InferOutput<typeof UndoReportSchema>;

export const UnguardReportSchema = described(reportSchema(objectSchema(UNGUARD_STATES)), 'The report of unguard.');
export type UnguardReport = v.InferOutput<typeof UnguardReportSchema>;
