import { AdoptCommand } from '../cli/base.js';
import { UsageError } from '../model/errors.js';

export default class Disown extends AdoptCommand {
  static override summary = 'Not available in this build';
  static override flags = {};
  static override examples = ['<%= config.bin %> disown'];

  async run(): Promise<never> {
    throw new UsageError('disown is not available in this build');
  }
}
