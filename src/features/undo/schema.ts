import type * as v from 'valibot';
import { described } from '../../objects/refs.js';
import { STATES } from '../../ownership/reason.js';
import { objectSchema, reportSchema } from '../../report/schema.js';
import { unique } from '../../util/collections.js';
import { UNDO_STATES, UNGUARD_STATES } from './plan.js';

export const PlanObjectSchema = objectSchema(unique([...STATES, ...UNDO_STATES, ...UNGUARD_STATES]));

export const UndoReportSchema = described(reportSchema(objectSchema(UNDO_STATES), UNDO_STATES), 'The report of undo.');
export type UndoReport = v.InferOutput<typeof UndoReportSchema>;

export const UnguardReportSchema = described(
  reportSchema(objectSchema(UNGUARD_STATES), UNGUARD_STATES),
  'The report of unguard.',
);
export type UnguardReport = v.InferOutput<typeof UnguardReportSchema>;
