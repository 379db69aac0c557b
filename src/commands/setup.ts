import { AdoptCommand } from '../cli/base.js';
import { processContext } from '../cli/context.js';
import { outputFlags } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { present, withReport } from '../cli/present.js';
import { setupOptions } from '../features/setup/options.js';
import { Helm } from '../helm/program.js';
import { Exit } from '../util/errors.js';

export default class Setup extends AdoptCommand {
  static override group = 'SET UP';
  static override summary = 'Register the post-renderer with Helm 4';
  static override description = 'Helm 4 takes a post-renderer only as a plugin. Helm 3 needs no set-up.';
  static override examples = ['<%= config.bin %> setup', '<%= config.bin %> setup --remove'];
  static override flags = { ...flagsOf(setupOptions), ...outputFlags() };

  async run() {
    const { flags, options } = await this.invocation(setupOptions);
    const { removeSetup, setup, setupResult } = await import('../features/setup/run.js');
    const work = () => (options.remove ? removeSetup : setup)(new Helm(processContext()));
    const result = await withReport(flags, () => setupResult('').report, work);
    await present(result, { text: ({ message }) => message }, flags);
    return result.failure?.exit ?? Exit.done;
  }
}
