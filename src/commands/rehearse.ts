import { outputFlags } from '../cli/flags.js';
import { HelmCommand, helmConnectionFlags } from '../cli/helm-command.js';
import { flagsOf } from '../cli/option-flags.js';
import { rehearseOptions } from '../features/rehearse/options.js';

export default class Rehearse extends HelmCommand {
  static override group = 'SEE WHAT WILL HAPPEN';
  static override summary = 'Play the whole adoption, and the way back, on a scratch cluster';
  static override description =
    'Only reads the real cluster. Takes every argument of `helm upgrade`, and the flags below; with --dry-run it lists what it would copy. Exits 3 on a refusal, and 4 on a loss or a failed step.';
  static override usage = 'rehearse RELEASE CHART [HELM FLAGS] [FLAGS]';
  static override examples = [
    '<%= config.bin %> rehearse web ./chart -n shop -f values.yaml',
    '<%= config.bin %> rehearse web ./chart --from flux --on kind-scratch',
  ];
  static override reportsOnRuns = true;
  static override flags = { ...flagsOf(rehearseOptions), ...outputFlags('markdown'), ...helmConnectionFlags };
  protected verb = 'upgrade';

  async run() {
    return this.runTask((await import('../features/rehearse/run.js')).rehearseTask);
  }
}
