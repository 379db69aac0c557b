import { CheckingCommand } from '../cli/checking-command.js';
import { applyMethodFlags, outputFlags, sourceFlags } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { diffAllOptions, diffOptions } from '../features/diff/options.js';

export default class Diff extends CheckingCommand {
  static override group = 'SEE WHAT WILL HAPPEN';
  static override summary = 'Show what the next upgrade would change, keep, restart, delete and fail on';
  static override description =
    'Writes nothing. Exits 4 when the render would change something or be refused; with --fail-on, only for those findings.';
  static override usage = ['diff RELEASE [CHART] [FLAGS]', 'diff --all [-A] [FLAGS]'];
  static override examples = [
    '<%= config.bin %> diff web ./chart -n shop',
    '<%= config.bin %> diff web -f manifests/ -o json',
    '<%= config.bin %> diff --all -A',
  ];
  static override flags = {
    ...flagsOf(diffAllOptions),
    ...flagsOf(diffOptions),
    ...outputFlags('markdown', 'html'),
    ...applyMethodFlags,
    ...sourceFlags,
  };

  async run() {
    const { diffTask, diffAllTask } = await import('../features/diff/run.js');
    return this.asksForAll ? this.runTask(diffAllTask) : this.runTask(diffTask);
  }
}
