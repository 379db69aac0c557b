import type { WithFindings } from '../../report/schema.js';
import { call } from '../../task/call.js';
import type { CallOptions } from '../../task/options.js';
import type { amendOptions } from './options.js';
import type { UndoReport, UnguardReport } from './schema.js';
import { undoTask } from './undo.js';
import { unguardTask } from './unguard.js';

export type { UndoState, UnguardState } from './plan.js';
export type { UndoReport, UnguardReport } from './schema.js';

type Options = CallOptions<typeof amendOptions>;

/** Puts back the labels, annotations and field managers from before adoption. */
export const undo = (options: Options) => call(undoTask, options) as Promise<WithFindings<UndoReport>>;

/** Lets Helm delete the adopted objects from now on. */
export const unguard = (options: Options) => call(unguardTask, options) as Promise<WithFindings<UnguardReport>>;
