import { call } from '../../task/call.js';
import type { CallOptions } from '../../task/options.js';
import type { rbacOptions } from './options.js';
import { rbacTask } from './run.js';
import type { RbacReport } from './schema.js';

export type { RbacReport } from './schema.js';
export type RbacOptions = CallOptions<typeof rbacOptions>;

/** The least-privilege roles and bindings that adopting this render needs, as a List. */
export const rbac = (options: RbacOptions): Promise<RbacReport> => call(rbacTask, options);
