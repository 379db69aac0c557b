import * as v from 'valibot';
import { deployEntries } from '../../adopt/options.js';
import { nonEmpty, switchOption, textOption } from '../../task/schema.js';

export const rehearseOptions = v.strictObject({
  ...deployEntries,
  on: textOption({ helpValue: 'CONTEXT', summary: 'Rehearse on this cluster of yours, and start none' }, nonEmpty),
  allowPods: switchOption({ summary: 'With --on, let the copied workloads and the hooks start pods' }),
  keep: switchOption({ summary: 'Leave the scratch cluster up; with --on, leave what was created there' }),
  realSecrets: switchOption({ summary: "Copy the Secrets' values, not stand-ins" }),
});
