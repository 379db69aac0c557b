import { CheckingCommand } from '../cli/checking-command.js';
import { outputFlags, sourceFlags } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { verifyAllOptions, verifyOptions } from '../features/verify/options.js';

export default class Verify extends CheckingCommand {
  static override group = 'KEEP IT';
  static override summary = 'Read the cluster back and prove that the release owns its objects';
  static override description = 'Writes nothing. Exits 4 when a check fails.';
  static override usage = ['verify RELEASE [CHART] [FLAGS]', 'verify --all [-A] [FLAGS]'];
  static override examples = [
    '<%= config.bin %> verify web -n shop --deployed --since before.json',
    '<%= config.bin %> verify web -f manifests/ --since before.json --any-owner',
    '<%= config.bin %> verify --all -A',
  ];
  static override flags = {
    ...flagsOf(verifyAllOptions),
    ...flagsOf(verifyOptions),
    ...outputFlags('markdown', 'html'),
    ...sourceFlags,
  };

  async run() {
    const { verifyTask, verifyAllTask } = await import('../features/verify/verify.js');
    return this.asksForAll ? this.runTask(verifyAllTask) : this.runTask(verifyTask);
  }
}
