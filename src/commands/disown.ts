import { AdoptCommand } from '../cli/base.js';
import { connectionFlags, operand, outputFlags, releaseArg } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { disownOptions } from '../features/history/options.js';

export default class Disown extends AdoptCommand {
  static override group = 'REORGANISE OR LEAVE';
  static override summary = 'Take objects, or a whole release, out of Helm and leave them running';
  static override description =
    "They leave every revision, and lose Helm's marks, its managed fields and the guard. The history is saved to a file first.";
  static override usage = 'disown RELEASE [TYPE/NAME...] [FLAGS]';
  static override examples = [
    '<%= config.bin %> disown web pvc/data secret/db -n shop',
    '<%= config.bin %> disown web -n shop --reason "Argo CD takes over"',
  ];
  static override strict = false;
  static override args = {
    release: releaseArg,
    objects: operand('Objects, as TYPE/NAME (default: the whole release)'),
  };
  static override flags = { ...flagsOf(disownOptions), ...outputFlags('markdown', 'html'), ...connectionFlags };

  protected override operandOptions([release, ...objects]: string[]) {
    return { release, objects: objects.length > 0 ? objects : undefined };
  }

  async run() {
    return this.runTask((await import('../features/history/disown/run.js')).disownTask);
  }
}
