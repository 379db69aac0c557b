import { Flags } from '@oclif/core';
import { AdoptCommand } from '../cli/base.js';
import { processContext } from '../cli/context.js';
import { terminal } from '../cli/terminal.js';
import { Helm } from '../helm/program.js';
import { Exit } from '../model/errors.js';

export default class Setup extends AdoptCommand {
  static override summary = 'Register the post-renderer with Helm 4';
  static override description = 'Helm 4 takes a post-renderer only as a plugin. Helm 3 needs no set-up.';
  static override examples = ['<%= config.bin %> setup', '<%= config.bin %> setup --remove'];
  static override flags = { remove: Flags.boolean({ summary: 'Remove it again' }) };

  async run() {
    const { flags } = await this.read(Setup);
    const { removeSetup, setup } = await import('../features/setup/run.js');
    const { message, warning } = await (flags.remove ? removeSetup : setup)(new Helm(processContext()));
    if (warning) terminal.err(`Warning: ${warning}\n`);
    terminal.out(message);
    return Exit.done;
  }
}
