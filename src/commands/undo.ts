import { AdoptCommand } from '../cli/base.js';
import { dryRunFlag, reasonFlag, releaseArgs, reportingFlags } from '../cli/flags.js';
import { tableView } from '../cli/output/views.js';

export default class Undo extends AdoptCommand {
  static override summary = 'Put back the labels, annotations and field managers from before adoption';
  static override description =
    "Later edits by others stay. Refuses while the release's stored manifest would let Helm delete an object.";
  static override usage = 'undo RELEASE [CHART] [FLAGS]';
  static override examples = ['<%= config.bin %> undo web ./chart -n shop'];
  static override args = releaseArgs;
  static override flags = { ...dryRunFlag, ...reasonFlag, ...reportingFlags };

  async run() {
    const parsed = await this.read(Undo);
    const { undo } = await import('../workflows/undo.js');
    return this.report(parsed, (session, source) => undo(session, source, parsed.flags), tableView);
  }
}
