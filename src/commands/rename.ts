import { AdoptCommand } from '../cli/base.js';
import { connectionFlags, operand, outputFlags, releaseArg, upgradeFlags } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { renameOptions } from '../features/history/options.js';

export default class Rename extends AdoptCommand {
  static override group = 'REORGANISE OR LEAVE';
  static override summary = 'Rename a release, with its history, values and guards';
  static override description =
    'No object is deleted. With CHART, it is rendered under the new name with the stored values plus those given, checked, and deployed.';
  static override usage = 'rename OLD NEW [CHART] [FLAGS]';
  static override examples = [
    '<%= config.bin %> rename web shop ./chart -n shop --dry-run',
    '<%= config.bin %> rename web web -n default --to-namespace shop',
  ];
  static override args = {
    old: releaseArg,
    new: operand('Its new name', true),
    chart: operand('Chart folder, archive, repo/name or OCI reference'),
  };
  static override flags = {
    ...flagsOf(renameOptions),
    ...outputFlags('markdown', 'html'),
    ...upgradeFlags,
    ...connectionFlags,
  };

  protected override operandOptions([release, to, chart]: string[]) {
    return { release, to, chart };
  }

  async run() {
    return this.runTask((await import('../features/history/rename/run.js')).renameTask);
  }
}
