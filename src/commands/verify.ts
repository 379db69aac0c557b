import { outputFlags, sourceFlags } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { SourceCommand } from '../cli/source-command.js';
import { verifyOptions } from '../features/verify/options.js';

export default class Verify extends SourceCommand {
  static override group = 'KEEP IT';
  static override summary = 'Read the cluster back and prove that the release owns its objects';
  static override description = 'Writes nothing. Exits 4 when a check fails.';
  static override usage = 'verify RELEASE [CHART] [FLAGS]';
  static override examples = [
    '<%= config.bin %> verify web -n shop --deployed --since before.json',
    '<%= config.bin %> verify web -f manifests/ --since before.json --any-owner',
  ];
  static override flags = { ...flagsOf(verifyOptions), ...outputFlags('markdown', 'html'), ...sourceFlags };

  async run() {
    return this.runTask((await import('../features/verify/verify.js')).verifyTask);
  }
}
