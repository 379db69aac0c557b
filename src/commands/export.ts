import { AdoptCommand } from '../cli/base.js';
import { UsageError } from '../model/errors.js';

export default class Export extends AdoptCommand {
  static override summary = 'Not available in this build';
  static override flags = {};
  static override examples = ['<%= config.bin %> export'];

  async run(): Promise<never> {
    throw new UsageError('export is not available in this build');
  }
}
