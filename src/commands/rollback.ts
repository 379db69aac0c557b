import { outputFlags } from '../cli/flags.js';
import { HelmCommand, helmConnectionFlags } from '../cli/helm-command.js';
import { flagsOf } from '../cli/option-flags.js';
import { invokedAs } from '../cli/self.js';
import { rollbackOptions } from '../features/rollback/options.js';
import { isReleaseName } from '../objects/marks.js';
import { UsageError } from '../util/errors.js';

export default class Rollback extends HelmCommand {
  static override group = 'KEEP IT';
  static override summary = 'Check, run `helm rollback` with the guard, and read the result back';
  static override description =
    'Takes every argument of `helm rollback`, and the flags below. It also goes back where plain Helm cannot: across --recreate, across a grown claim, and across a guarded object that the chart dropped.';
  static override usage = 'rollback RELEASE [REVISION] [HELM FLAGS] [FLAGS]';
  static override examples = [
    '<%= config.bin %> rollback web -n shop --dry-run',
    '<%= config.bin %> rollback web 3 -n shop --wait',
    '<%= config.bin %> rollback web --as-found -n shop',
  ];
  static override flags = { ...flagsOf(rollbackOptions), ...outputFlags('markdown', 'html'), ...helmConnectionFlags };
  protected verb = 'rollback';

  protected override operandOptions([release, revision, extra]: string[]) {
    if (isReleaseName(release) && /^\d+$/.test(revision ?? '0') && extra === undefined)
      return { release, revision: revision === undefined ? undefined : Number(revision) };
    throw new UsageError(
      'rollback needs a release name, and takes the number of a revision',
      `Run \`${invokedAs()} ${Rollback.usage}\`.`,
    );
  }

  async run() {
    return this.runTask((await import('../features/rollback/run.js')).rollbackTask);
  }
}
