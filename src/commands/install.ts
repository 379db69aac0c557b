import { reportFlags } from '../cli/flags.js';
import { HelmCommand, helmConnectionFlags } from '../cli/helm-command.js';
import { flagsOf } from '../cli/option-flags.js';
import { installOptions } from '../features/adopt/options.js';

export default class Install extends HelmCommand {
  static override group = 'ADOPT';
  static override summary = 'Check, adopt, run `helm install` with the guard, and read the result back';
  static override description =
    'Takes every argument of `helm install`, and the flags below. Helm does not run after a refusal.';
  static override usage = 'install RELEASE CHART [HELM FLAGS] [FLAGS]';
  static override examples = [
    '<%= config.bin %> install web ./chart -n shop',
    '<%= config.bin %> install web ./chart --dry-run',
  ];
  static override flags = { ...flagsOf(installOptions), ...reportFlags, ...helmConnectionFlags };
  protected verb = 'install';

  async run() {
    return this.runTask((await import('../features/adopt/deploy.js')).installTask);
  }
}
