import { DeployCommand } from '../cli/deploy-command.js';

export default class Install extends DeployCommand {
  static override summary = 'Check, adopt, run `helm install` with the guard, and read the result back';
  static override description =
    'Takes every argument of `helm install`, and the flags below. Helm does not run after a refusal.';
  static override usage = 'install RELEASE CHART [HELM FLAGS] [FLAGS]';
  static override examples = [
    '<%= config.bin %> install web ./chart -n shop',
    '<%= config.bin %> install web ./chart --dry-run',
  ];
}
