import { outputFlags, sourceFlags } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { SourceCommand } from '../cli/source-command.js';
import { amendOptions } from '../features/undo/options.js';

export default class Undo extends SourceCommand {
  static override group = 'REORGANISE OR LEAVE';
  static override summary = 'Put back the labels, annotations and field managers from before adoption';
  static override description =
    "Later edits by others stay. Refuses while the release's stored manifest would let Helm delete an object.";
  static override usage = 'undo RELEASE [CHART | TYPE/NAME...] [FLAGS]';
  static override examples = ['<%= config.bin %> undo web ./chart -n shop'];
  static override flags = { ...flagsOf(amendOptions), ...outputFlags('markdown', 'html'), ...sourceFlags };

  async run() {
    return this.runTask((await import('../features/undo/undo.js')).undoTask);
  }
}
