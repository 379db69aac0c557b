import { Flags } from '@oclif/core';
import { AdoptCommand } from '../cli/base.js';
import { connectionFlags, operand, outputFlags } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { exportOptions } from '../features/export/options.js';

export default class Export extends AdoptCommand {
  static override group = 'SEE WHAT IS THERE';
  static override summary = 'Write a chart that renders the live objects as they are';
  static override description =
    'Exports the objects that are named or selected, or else all that is unmanaged in the namespace. Writes nothing to the cluster.';
  static override usage = 'export [TYPE/NAME... | -l SELECTOR | --app NAME | --split] --to DIR [FLAGS]';
  static override examples = [
    '<%= config.bin %> export -n shop --to ./shop',
    '<%= config.bin %> export --app web --env dev=shop-dev --env prod=shop@prod --to ./web',
    '<%= config.bin %> export --split -A --to ./cluster',
    '<%= config.bin %> export --update --to ./shop',
    '<%= config.bin %> export deploy/web svc/web clusterrole/web --to ./web',
  ];
  static override strict = false;
  static override args = { objects: operand('As TYPE/NAME; exported whoever owns them') };
  static override flags = {
    ...flagsOf(exportOptions),
    ...outputFlags(),
    ...connectionFlags,
    namespace: Flags.string({ char: 'n', summary: "The objects' namespace (default: the context's)" }),
  };

  protected override operandOptions(objects: string[]) {
    return { objects };
  }

  async run() {
    return this.runTask((await import('../features/export/run.js')).exportTask);
  }
}
