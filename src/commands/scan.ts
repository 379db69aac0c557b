import { AdoptCommand } from '../cli/base.js';
import { UsageError } from '../model/errors.js';

export default class Scan extends AdoptCommand {
  static override summary = 'Not available in this build';
  static override flags = {};
  static override examples = ['<%= config.bin %> scan'];

  async run(): Promise<never> {
    throw new UsageError('scan is not available in this build');
  }
}
