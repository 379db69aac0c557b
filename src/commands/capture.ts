import { Flags } from '@oclif/core';
import { captureResult } from '../adoption/report.js';
import { AdoptCommand } from '../cli/base.js';
import { releaseArgs, reportingFlags } from '../cli/flags.js';
import { tableView } from '../report/text.js';
import { checkWritable } from '../system/files.js';

export default class Capture extends AdoptCommand {
  static override summary = 'Save the identity, owner and content of the live objects, for `verify --since`';
  static override description = 'Secret values are saved only as salted digests. A capture is evidence, not a backup.';
  static override usage = 'capture RELEASE [CHART] --to FILE [FLAGS]';
  static override examples = ['<%= config.bin %> capture web ./chart -n shop --to before.json'];
  static override args = releaseArgs;
  static override flags = {
    to: Flags.string({ required: true, helpValue: 'FILE', summary: 'File to write' }),
    ...reportingFlags,
  };

  protected override readOnly = true;

  async run() {
    const parsed = await this.read(Capture);
    const { to } = parsed.flags;
    checkWritable(to);
    const { capture } = await import('../features/verify/capture.js');
    return this.report(parsed, async (target, source) => captureResult(await capture(target, source, to), to), {
      table: tableView,
    });
  }
}
