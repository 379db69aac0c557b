import { reportFlags } from '../cli/flags.js';
import { HelmCommand, helmConnectionFlags } from '../cli/helm-command.js';
import { flagsOf } from '../cli/option-flags.js';
import { upgradeOptions } from '../features/adopt/options.js';

export default class Upgrade extends HelmCommand {
  static override group = 'ADOPT';
  static override summary = 'Check, adopt, run `helm upgrade` with the guard, and read the result back';
  static override description =
    'Takes every argument of `helm upgrade`, and the flags below. Helm does not run after a refusal.';
  static override usage = 'upgrade RELEASE CHART [HELM FLAGS] [FLAGS]';
  static override examples = [
    '<%= config.bin %> upgrade --install web ./chart -n shop -f values.yaml',
    '<%= config.bin %> upgrade web ./chart --dry-run',
  ];
  static override flags = { ...flagsOf(upgradeOptions), ...reportFlags, ...helmConnectionFlags };
  protected verb = 'upgrade';

  async run() {
    return this.runTask((await import('../features/adopt/deploy.js')).upgradeTask);
  }
}
