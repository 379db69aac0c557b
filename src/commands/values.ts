import { AdoptCommand } from '../cli/base.js';
import { chartFlags, connectionFlags, operand, outputFlags, releaseArg, valuesFlag } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { valuesOptions } from '../features/values/options.js';

export default class Values extends AdoptCommand {
  static override group = 'SEE WHAT IS THERE';
  static override summary = 'Find the values under which a chart renders what is live';
  static override description =
    'Only reads. Prints the values, and on stderr each difference that no value can express. -f and --set are its starting point.';
  static override usage = 'values RELEASE CHART [--to FILE] [FLAGS]';
  static override examples = ['<%= config.bin %> values web ./chart -n shop --to values.yaml'];

  static override args = {
    release: releaseArg,
    chart: operand('Chart folder, archive, repo/name or OCI reference', true),
  };
  static override flags = {
    ...flagsOf(valuesOptions),
    ...outputFlags(),
    ...chartFlags,
    ...valuesFlag('Values file or URL to start from'),
    ...connectionFlags,
  };

  async run() {
    return this.runTask((await import('../features/values/run.js')).valuesTask);
  }
}
