import { outputFlags, sourceFlags } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { SourceCommand } from '../cli/source-command.js';
import { rbacOptions } from '../features/rbac/options.js';

export default class Rbac extends SourceCommand {
  static override group = 'SET UP';
  static override summary = 'Print the least-privilege roles and bindings that adopting this render needs';
  static override usage = 'rbac RELEASE [CHART] --service-account NS:NAME [FLAGS]';
  static override examples = [
    '<%= config.bin %> rbac web ./chart -n shop --service-account ops:adopter | kubectl apply -f -',
    '<%= config.bin %> rbac web -n shop --service-account ops:adopter --rename-to shop',
  ];
  static override flags = { ...flagsOf(rbacOptions), ...outputFlags(), ...sourceFlags };

  async run() {
    return this.runTask((await import('../features/rbac/run.js')).rbacTask);
  }
}
