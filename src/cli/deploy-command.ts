import { Exit, type ExitCode } from '../model/errors.js';
import { adoptionOptions } from './adoption-options.js';
import { adoptFlags, reportFlag } from './flags.js';
import { HelmCommand, helmConnectionFlags } from './helm-command.js';
import { terminal } from './output/terminal.js';
import { tableView } from './output/views.js';
import { messagesOf, present } from './present.js';
import { wordingFor } from './prose/wording.js';
import { deployResult } from './reports/adoption.js';

/** `install` and `upgrade`. */
export abstract class DeployCommand extends HelmCommand {
  static override flags = { ...adoptFlags, ...reportFlag, ...helmConnectionFlags };

  async run(): Promise<ExitCode> {
    const { flags, release, helmArguments, open } = await this.readWithHelm(this.id ?? '', DeployCommand.flags);
    const { dryRun } = helmArguments;
    const output = helmArguments.value('output');
    // Helm's own --debug prints values and Secrets, as a dry run does anyway.
    const args = flags.debug && dryRun ? helmArguments.add({ name: 'debug', value: undefined }) : helmArguments;
    const { deploy } = await import('../operations/deploy.js');
    const result = await this.onRelease(release, { ...flags, output, 'dry-run': dryRun }, open, async (target) => {
      const outcome = await deploy(target, args, adoptionOptions(flags));
      return { ...deployResult(outcome, wordingFor(target.cluster)), helmRan: outcome.helmRan };
    });
    if (!result.helmRan || (output !== 'json' && output !== 'yaml'))
      return present(result, { table: tableView }, output);
    // Helm's own document is on stdout, and must stay the only one there.
    terminal.err(messagesOf(result) + tableView(result.report));
    return result.failure?.exit ?? Exit.done;
  }
}
