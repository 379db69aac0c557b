import * as v from 'valibot';
import { described, ReleaseSchema } from '../../objects/refs.js';
import { commonEntries, ListEntries } from '../../report/schema.js';

export const RbacReportSchema = described(
  v.object({
    ...commonEntries(['roles', 'bindings']),
    release: ReleaseSchema,
    apiVersion: v.literal('v1'),
    kind: v.literal('List'),
    items: v.unwrap(ListEntries.items),
  }),
  'The report of rbac, which is also a List of roles and bindings that `kubectl apply` takes.',
);
export type RbacReport = v.InferOutput<typeof RbacReportSchema>;
