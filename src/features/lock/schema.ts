import * as v from 'valibot';
import { described, objectSchema, reportSchema } from '../../report/schema.js';
import { LOCK_STATES, UNLOCK_STATES } from './plan.js';

export const LockReportSchema = described(
  v.object({
    ...reportSchema(objectSchema([...new Set([...LOCK_STATES, ...UNLOCK_STATES])])).entries,
    apiVersion: v.optional(v.literal('v1')),
    kind: v.optional(v.literal('List')),
    items: described(
      v.optional(v.array(v.record(v.string(), v.unknown()))),
      'In a dry run, the policy and its binding. The report is then a List, which `kubectl apply` takes.',
    ),
  }),
  'The report of lock.',
);
export type LockReport = v.InferOutput<typeof LockReportSchema>;
