import { Flags } from '@oclif/core';
import { AdoptCommand, type Invocation } from '../cli/base.js';
import { connectionFlags, outputFlags } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { scanOptions } from '../features/scan/options.js';
import type { OptionsSchema } from '../task/schema.js';

export default class Scan extends AdoptCommand {
  static override group = 'SEE WHAT IS THERE';
  static override summary = 'Show who owns each live object, and what needs attention';
  static override description = 'Writes nothing. Exits 4 only for what --fail-on names.';
  static override usage = 'scan [-n NS | -A] [--apps | -l SELECTOR | --release NAME] [FLAGS]';
  static override examples = [
    '<%= config.bin %> scan -n shop',
    '<%= config.bin %> scan --apps -A',
    '<%= config.bin %> scan --release web -n shop',
    '<%= config.bin %> scan -A --fail-on orphaned,contested,unreadable -o markdown',
  ];
  static override flags = {
    ...flagsOf(scanOptions),
    ...outputFlags('wide', 'markdown', 'html'),
    ...connectionFlags,
    namespace: Flags.string({ char: 'n', summary: "The namespace to scan (default: the context's)" }),
  };

  /** The page is arranged by app, and labels alone would leave many objects without one. */
  protected override async invocation(schema: OptionsSchema): Promise<Invocation> {
    const { flags, options } = await super.invocation(schema);
    const showsApps = flags.output === 'html' && (options.selector ?? options.release) === undefined;
    return { flags, options: showsApps ? { ...options, apps: true } : options };
  }

  async run() {
    return this.runTask((await import('../features/scan/run.js')).scanTask);
  }
}
