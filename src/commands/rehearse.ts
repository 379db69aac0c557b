import { AdoptCommand } from '../cli/base.js';
import { UsageError } from '../model/errors.js';

export default class Rehearse extends AdoptCommand {
  static override summary = 'Not available in this build';
  static override flags = {};
  static override examples = ['<%= config.bin %> rehearse'];

  async run(): Promise<never> {
    throw new UsageError('rehearse is not available in this build');
  }
}
