import { DeployCommand } from '../cli/deploy-command.js';

export default class Upgrade extends DeployCommand {
  static override summary = 'Check, adopt, run `helm upgrade` with the guard, and read the result back';
  static override description =
    'Takes every argument of `helm upgrade`, and the flags below. Helm does not run after a refusal.';
  static override usage = 'upgrade RELEASE CHART [HELM FLAGS] [FLAGS]';
  static override examples = [
    '<%= config.bin %> upgrade --install web ./chart -n shop -f values.yaml',
    '<%= config.bin %> upgrade web ./chart --dry-run',
  ];
}
