import { AdoptCommand } from '../cli/base.js';
import { connectionFlags, outputFlags, releaseArg } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { lockOptions } from '../features/lock/options.js';

export default class Lock extends AdoptCommand {
  static override group = 'KEEP IT';
  static override summary = 'Have the API server refuse to delete the adopted objects';
  static override description =
    "Creates a ValidatingAdmissionPolicy for the release's adopted objects, and returns once the server enforces it. " +
    'Nobody can then delete them or give them to another release. Run it again after you adopt more.';
  static override usage = 'lock RELEASE [--remove] [FLAGS]';
  static override examples = [
    '<%= config.bin %> lock web -n shop',
    '<%= config.bin %> lock web -n shop --dry-run > lock.yaml',
    '<%= config.bin %> lock web -n shop --remove',
  ];
  static override args = { release: releaseArg };
  static override flags = { ...flagsOf(lockOptions), ...outputFlags('markdown', 'html'), ...connectionFlags };

  async run() {
    return this.runTask((await import('../features/lock/run.js')).lockTask);
  }
}
