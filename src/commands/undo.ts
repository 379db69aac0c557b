import { AdoptCommand } from '../cli/base.js';
import { dryRunFlag, reasonFlag, releaseArgs, reportingFlags } from '../cli/flags.js';
import { UNDO_STATES } from '../features/undo/plan.js';
import { undoResult } from '../features/undo/report.js';
import { tableView } from '../report/text.js';

export default class Undo extends AdoptCommand {
  static override summary = 'Put back the labels, annotations and field managers from before adoption';
  static override description =
    "Later edits by others stay. Refuses while the release's stored manifest would let Helm delete an object.";
  static override usage = 'undo RELEASE [CHART] [FLAGS]';
  static override examples = ['<%= config.bin %> undo web ./chart -n shop'];
  static override args = releaseArgs;
  static override flags = { ...dryRunFlag, ...reasonFlag, ...reportingFlags };

  protected override states = UNDO_STATES;

  async run() {
    const parsed = await this.read(Undo);
    const { undo } = await import('../features/undo/undo.js');
    const options = { dryRun: parsed.flags['dry-run'], reason: parsed.flags.reason };
    return this.report(
      parsed,
      async (target, source, wording) => undoResult(await undo(target, source, options), wording),
      { table: tableView },
    );
  }
}
