import { AdoptCommand } from '../cli/base.js';
import { dryRunFlag, reasonFlag, releaseArgs, reportingFlags } from '../cli/flags.js';
import { UNGUARD_STATES } from '../features/undo/plan.js';
import { unguardResult } from '../features/undo/report.js';
import { tableView } from '../report/text.js';

export default class Unguard extends AdoptCommand {
  static override summary = 'Let Helm delete the adopted objects from now on';
  static override description =
    "Removes the keep that adoption added. The release's stored manifest follows at the next upgrade.";
  static override usage = 'unguard RELEASE [CHART] [FLAGS]';
  static override examples = ['<%= config.bin %> unguard web -n shop --reason "migration done"'];
  static override args = releaseArgs;
  static override flags = { ...dryRunFlag, ...reasonFlag, ...reportingFlags };

  protected override states = UNGUARD_STATES;

  async run() {
    const parsed = await this.read(Unguard);
    const { unguard } = await import('../features/undo/unguard.js');
    const options = { dryRun: parsed.flags['dry-run'], reason: parsed.flags.reason };
    return this.report(
      parsed,
      async (target, source, wording) => unguardResult(await unguard(target, source, options), wording),
      { table: tableView },
    );
  }
}
