import { Flags } from '@oclif/core';
import { adoptionOptions } from '../cli/adoption-options.js';
import { adoptFlags, markdownOutputFlag, quietFlag, recreateFlag, reportFlag } from '../cli/flags.js';
import { HelmCommand, helmConnectionFlags } from '../cli/helm-command.js';
import { present } from '../cli/present.js';
import { wordingFor } from '../cluster/wording.js';
import { Exit, type ExitCode } from '../model/errors.js';

export default class Rehearse extends HelmCommand {
  static override summary = 'Play the whole adoption, and the way back, on a scratch cluster';
  static override description =
    'Only reads the real cluster. Takes every argument of `helm upgrade`, and the flags below; with --dry-run it lists what it would copy. Exits 3 on a refusal, and 4 on a loss or a failed step.';
  static override usage = 'rehearse RELEASE CHART [HELM FLAGS] [FLAGS]';
  static override examples = [
    '<%= config.bin %> rehearse web ./chart -n shop -f values.yaml',
    '<%= config.bin %> rehearse web ./chart --from flux --on kind-scratch',
  ];
  static override flags = {
    on: Flags.string({ helpValue: 'CONTEXT', summary: 'Rehearse on this cluster of yours, and start none' }),
    'allow-pods': Flags.boolean({ summary: 'With --on, let the copied workloads and the hooks start pods' }),
    keep: Flags.boolean({ summary: 'Leave the scratch cluster up; with --on, leave what was created there' }),
    'real-secrets': Flags.boolean({ summary: "Copy the Secrets' values, not stand-ins" }),
    ...adoptFlags,
    ...recreateFlag,
    ...markdownOutputFlag,
    ...reportFlag,
    ...quietFlag,
    ...helmConnectionFlags,
  };

  async run(): Promise<ExitCode> {
    const { flags, release, helmArguments, open } = await this.readWithHelm('upgrade', Rehearse.flags);
    const { rehearse } = await import('../features/rehearse/run.js');
    const { rehearseResult, wentWrong } = await import('../features/rehearse/report.js');
    const { rehearseMarkdown, rehearseView } = await import('../features/rehearse/text.js');
    const options = {
      on: flags.on,
      keep: flags.keep,
      allowPods: flags['allow-pods'],
      realSecrets: flags['real-secrets'],
    };
    const result = await this.onRelease(release, { ...flags, 'dry-run': helmArguments.dryRun }, open, async (target) =>
      rehearseResult(
        await rehearse(target, helmArguments, adoptionOptions(flags), options),
        wordingFor(target.cluster),
      ),
    );
    const exit = await present(result, { table: rehearseView, markdown: rehearseMarkdown }, flags.output, flags.quiet);
    return exit === Exit.done && wentWrong(result.report) ? Exit.different : exit;
  }
}
