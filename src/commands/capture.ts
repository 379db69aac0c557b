import { outputFlags, sourceFlags } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { SourceCommand } from '../cli/source-command.js';
import { captureOptions } from '../features/verify/options.js';

export default class Capture extends SourceCommand {
  static override group = 'SEE WHAT WILL HAPPEN';
  static override summary = 'Save the identity, owner and content of the live objects, for `verify --since`';
  static override description = 'Secret values are saved only as salted digests. A capture is evidence, not a backup.';
  static override usage = 'capture RELEASE [CHART] --to FILE [FLAGS]';
  static override examples = ['<%= config.bin %> capture web ./chart -n shop --to before.json'];
  static override flags = { ...flagsOf(captureOptions), ...outputFlags(), ...sourceFlags };

  async run() {
    return this.runTask((await import('../features/verify/capture.js')).captureTask);
  }
}
