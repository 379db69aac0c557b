import { AdoptCommand } from '../cli/base.js';
import { UsageError } from '../model/errors.js';

export default class Rename extends AdoptCommand {
  static override summary = 'Not available in this build';
  static override flags = {};
  static override examples = ['<%= config.bin %> rename'];

  async run(): Promise<never> {
    throw new UsageError('rename is not available in this build');
  }
}
