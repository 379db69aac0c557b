import { AdoptCommand } from '../cli/base.js';
import { connectionFlags, outputFlags, releaseArg } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { repairOptions } from '../features/repair/options.js';

export default class Repair extends AdoptCommand {
  static override group = 'KEEP IT';
  static override summary = 'Mend a stored history that stops Helm';
  static override description =
    "For a release that is pending or uninstalling for good, has a removed API or a damaged record, or was restored into another namespace. It saves the history first, and changes only Helm's records.";
  static override usage = 'repair RELEASE [--backup FILE] [FLAGS]';
  static override examples = [
    '<%= config.bin %> repair web -n shop --dry-run',
    '<%= config.bin %> repair web -n shop --backup web.yaml',
  ];
  static override args = { release: releaseArg };
  static override flags = { ...flagsOf(repairOptions), ...outputFlags('markdown', 'html'), ...connectionFlags };

  async run() {
    return this.runTask((await import('../features/repair/run.js')).repairTask);
  }
}
