import * as v from 'valibot';
import { described } from '../../objects/refs.js';
import { ListEntries, objectSchema, reportSchema } from '../../report/schema.js';
import { unique } from '../../util/collections.js';
import { LOCK_STATES, UNLOCK_STATES } from './plan.js';

const ALL_STATES = unique([...LOCK_STATES, ...UNLOCK_STATES]);

export const LockReportSchema = described(
  v.object({ ...reportSchema(objectSchema(ALL_STATES), ALL_STATES).entries, ...ListEntries }),
  'The report of lock. That of a dry run is also a List of the policy and its binding, which `kubectl apply` takes.',
);
export type LockReport = v.InferOutput<typeof LockReportSchema>;
