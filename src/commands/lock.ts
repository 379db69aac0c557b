import { Flags } from '@oclif/core';
import { AdoptCommand } from '../cli/base.js';
import { openCluster } from '../cli/connection.js';
import { connectionFlags, outputFlag, releaseArgs, reportFlag } from '../cli/flags.js';
import { messagesOf, present } from '../cli/present.js';
import { terminal } from '../cli/terminal.js';
import { wordingFor } from '../cluster/wording.js';
import { lockResult } from '../features/lock/report.js';
import { Exit } from '../model/errors.js';
import { describeRelease } from '../model/marks.js';
import { tableView } from '../report/text.js';

export default class Lock extends AdoptCommand {
  static override summary = 'Have the API server refuse to delete the adopted objects';
  static override description =
    "Creates a ValidatingAdmissionPolicy for the release's adopted objects, and returns once the server enforces it. " +
    'Nobody can then delete them or give them to another release. Run it again after you adopt more.';
  static override usage = 'lock RELEASE [--remove] [FLAGS]';
  static override examples = [
    '<%= config.bin %> lock web -n shop',
    '<%= config.bin %> lock web -n shop --dry-run > lock.yaml',
    '<%= config.bin %> lock web -n shop --remove',
  ];
  static override args = { release: releaseArgs.release };
  static override flags = {
    remove: Flags.boolean({ summary: 'Unlock the release' }),
    'dry-run': Flags.boolean({ default: false, summary: 'Write nothing; print the policy, or what --remove unlocks' }),
    ...outputFlag,
    ...reportFlag,
    ...connectionFlags,
  };

  async run() {
    const { args, flags } = await this.read(Lock);
    const { lock } = await import('../features/lock/run.js');
    const options = { remove: flags.remove, dryRun: flags['dry-run'] };
    const result = await this.onRelease(
      args.release,
      flags,
      () => openCluster(flags),
      async (target) => lockResult(await lock(target, options), wordingFor(target.cluster)),
    );
    const { items } = result.report;
    if (!items || flags.output) return present(result, { table: tableView }, flags.output);
    const notes = [
      `The lock of ${describeRelease(result.report.release)}. It lists uids, so it fits this cluster only.`,
    ];
    // Only the policy goes to stdout, for a file or for kubectl.
    if (items.length > 0) terminal.out((await import('../report/yaml.js')).asManifests(items, notes));
    terminal.err(messagesOf(result) + tableView(result.report));
    return result.failure?.exit ?? Exit.done;
  }
}
