import * as v from 'valibot';
import { parseLabelSelector } from '../../model/label-selector.js';
import { dryRunOption, typeName } from '../../task/options.js';
import { listOption, parsedBy, requiredOption, switchOption, textOption } from '../../task/schema.js';

export const exportOptions = v.strictObject({
  /** As `TYPE/NAME`. With neither these nor `selector`, all that is unmanaged in the namespace. */
  objects: v.optional(v.array(typeName())),
  to: requiredOption({ helpValue: 'DIR', summary: 'A new or empty folder, which names the chart' }),
  selector: textOption(
    { char: 'l', summary: 'The unmanaged objects of the namespace with these labels' },
    parsedBy(parseLabelSelector),
  ),
  skip: listOption({ helpValue: 'TYPE/NAME', summary: 'Leave this object out; repeatable' }, typeName()),
  includeSecrets: switchOption({ summary: 'Write the values of Secrets into values.yaml' }),
  dryRun: dryRunOption,
});
export type ExportRequest = v.InferOutput<typeof exportOptions>;
