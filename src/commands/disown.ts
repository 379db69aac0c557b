import { Args, Flags } from '@oclif/core';
import { AdoptCommand } from '../cli/base.js';
import { openCluster } from '../cli/connection.js';
import {
  connectionFlags,
  dryRunFlag,
  outputFlag,
  quietFlag,
  reasonFlag,
  releaseArgs,
  reportFlag,
} from '../cli/flags.js';
import { present } from '../cli/present.js';
import { terminal } from '../cli/terminal.js';
import { wordingFor } from '../cluster/wording.js';
import { disownResult, sayBackup } from '../features/history/disown/report.js';
import { tableView } from '../report/text.js';

export default class Disown extends AdoptCommand {
  static override summary = 'Take objects, or a whole release, out of Helm and leave them running';
  static override description =
    "They leave every revision, and lose Helm's marks and field claims and the guard. The history is saved to a file first.";
  static override usage = 'disown RELEASE [TYPE/NAME...] [FLAGS]';
  static override examples = [
    '<%= config.bin %> disown web pvc/data secret/db -n shop',
    '<%= config.bin %> disown web -n shop --reason "Argo CD takes over"',
  ];
  static override strict = false;
  static override args = {
    release: releaseArgs.release,
    objects: Args.string({ description: 'Objects, as TYPE/NAME (default: the whole release)', ignoreStdin: true }),
  };
  static override flags = {
    backup: Flags.string({ helpValue: 'FILE', summary: 'Where to save the history (default: RELEASE-history.yaml)' }),
    ...dryRunFlag,
    ...reasonFlag,
    ...outputFlag,
    ...reportFlag,
    ...quietFlag,
    ...connectionFlags,
  };

  async run() {
    const { args, flags, argv } = await this.read(Disown);
    const { disown } = await import('../features/history/disown/run.js');
    const options = { objects: argv.slice(1), backup: flags.backup, dryRun: flags['dry-run'], reason: flags.reason };
    const result = await this.onRelease(
      args.release,
      flags,
      () => openCluster(flags),
      async (target) => {
        const wording = wordingFor(target.cluster);
        return disownResult(
          await disown(target, options, (backup) => terminal.err(sayBackup(backup, wording))),
          wording,
        );
      },
    );
    return present(result, { table: tableView }, flags.output, flags.quiet);
  }
}
