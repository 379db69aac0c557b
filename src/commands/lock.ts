import { AdoptCommand } from '../cli/base.js';
import { UsageError } from '../model/errors.js';

export default class Lock extends AdoptCommand {
  static override summary = 'Not available in this build';
  static override flags = {};
  static override examples = ['<%= config.bin %> lock'];

  async run(): Promise<never> {
    throw new UsageError('lock is not available in this build');
  }
}
