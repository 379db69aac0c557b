import { deployResult } from '../adoption/report.js';
import { wordingFor } from '../cluster/wording.js';
import { Exit, type ExitCode } from '../model/errors.js';
import { tableView } from '../report/text.js';
import { adoptionOptions, wantsReview } from './adoption-options.js';
import { adoptFlags, quietFlag, recreateFlag, reportFlag } from './flags.js';
import { HelmCommand, helmConnectionFlags } from './helm-command.js';
import { messagesOf, present } from './present.js';
import { withReview } from './reports/review.js';
import { terminal } from './terminal.js';

/** `install` and `upgrade`. */
export abstract class DeployCommand extends HelmCommand {
  static override flags = { ...adoptFlags, ...recreateFlag, ...reportFlag, ...quietFlag, ...helmConnectionFlags };

  async run(): Promise<ExitCode> {
    const { flags, release, helmArguments, open } = await this.readWithHelm(this.id ?? '', DeployCommand.flags);
    const { dryRun } = helmArguments;
    const output = helmArguments.value('output');
    const detail = wantsReview(output, dryRun);
    const helms = detail ? helmArguments.omit('output') : helmArguments;
    // Helm's own --debug prints values and Secrets, as a dry run does anyway.
    const args = flags.debug && dryRun ? helms.add({ name: 'debug', value: undefined }) : helms;
    const { deploy } = await import('../adoption/deploy.js');
    const result = await this.onRelease(release, { ...flags, output, 'dry-run': dryRun }, open, async (target) => {
      const outcome = await deploy(target, args, { ...adoptionOptions(flags), detail });
      const wording = wordingFor(target.cluster);
      return { ...withReview(deployResult(outcome, wording), outcome, wording), helmRan: outcome.helmRan };
    });
    if (!result.helmRan || (output !== 'json' && output !== 'yaml'))
      return present(result, { table: tableView }, output, flags.quiet);
    // Helm's own document is on stdout, and must stay the only one there.
    terminal.err(messagesOf(result) + tableView(result.report, flags.quiet ? 'quiet' : 'whole'));
    return result.failure?.exit ?? Exit.done;
  }
}
