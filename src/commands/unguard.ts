import { outputFlags, sourceFlags } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { SourceCommand } from '../cli/source-command.js';
import { amendOptions } from '../features/undo/options.js';

export default class Unguard extends SourceCommand {
  static override group = 'REORGANISE OR LEAVE';
  static override summary = 'Let Helm delete the adopted objects from now on';
  static override description =
    "Removes the keep that adoption added. The release's stored manifest follows at the next upgrade.";
  static override usage = 'unguard RELEASE [CHART | TYPE/NAME...] [FLAGS]';
  static override examples = ['<%= config.bin %> unguard web -n shop --reason "migration done"'];
  static override flags = { ...flagsOf(amendOptions), ...outputFlags('markdown', 'html'), ...sourceFlags };

  async run() {
    return this.runTask((await import('../features/undo/unguard.js')).unguardTask);
  }
}
