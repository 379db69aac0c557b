import { Args, Flags } from '@oclif/core';
import { adoptionOptions } from '../cli/adoption-options.js';
import { AdoptCommand, helmFlagsOf } from '../cli/base.js';
import { openCluster } from '../cli/connection.js';
import {
  adoptFlags,
  applyMethodFlags,
  chartFlags,
  connectionFlags,
  dryRunFlag,
  list,
  outputFlag,
  quietFlag,
  recreateFlag,
  releaseArgs,
  reportFlag,
} from '../cli/flags.js';
import { present } from '../cli/present.js';
import { wordingFor } from '../cluster/wording.js';
import { renameResult } from '../features/history/rename/report.js';
import { tableView } from '../report/text.js';

const helpGroup = 'HELM';
/** For the `helm upgrade` that a rename with CHART ends in. */
const upgradeFlags = {
  ...chartFlags,
  ...applyMethodFlags,
  values: Flags.string({
    ...list,
    helpGroup: 'CHART',
    char: 'f',
    summary: 'Values file or URL, over the stored values',
  }),
  wait: Flags.boolean({ helpGroup, summary: 'Wait until the objects are ready' }),
  atomic: Flags.boolean({ helpGroup, summary: 'Helm 3: roll back if the deploy fails' }),
  'rollback-on-failure': Flags.boolean({ helpGroup, summary: 'The same for Helm 4' }),
  timeout: Flags.string({ helpGroup, summary: 'How long Helm waits' }),
  'history-max': Flags.string({ helpGroup, summary: 'Revisions that Helm keeps (default: all)' }),
};

export default class Rename extends AdoptCommand {
  static override summary = 'Rename a release, with its history, values and guards';
  static override description =
    'No object is deleted. With CHART, it is rendered under the new name with the stored values plus those given, checked, and deployed.';
  static override usage = 'rename OLD NEW [CHART] [FLAGS]';
  static override examples = [
    '<%= config.bin %> rename web shop ./chart -n shop --dry-run',
    '<%= config.bin %> rename web web -n default --to-namespace shop',
  ];
  static override args = {
    old: releaseArgs.release,
    new: Args.string({ description: 'Its new name', required: true, ignoreStdin: true }),
    chart: releaseArgs.chart,
  };
  static override flags = {
    'to-namespace': Flags.string({ helpValue: 'NS', summary: "Move the release's records there; its objects stay" }),
    ...dryRunFlag,
    ...adoptFlags,
    ...recreateFlag,
    ...outputFlag,
    ...reportFlag,
    ...quietFlag,
    ...upgradeFlags,
    ...connectionFlags,
  };

  async run() {
    const { args, flags } = await this.read(Rename);
    const { rename } = await import('../features/history/rename/run.js');
    const options = {
      ...adoptionOptions(flags),
      to: args.new,
      toNamespace: flags['to-namespace'],
      chart: args.chart,
      dryRun: flags['dry-run'],
    };
    const helmFlags = helmFlagsOf(flags, upgradeFlags).flags;
    const result = await this.onRelease(
      args.old,
      flags,
      () => openCluster(flags),
      async (target) =>
        renameResult(await rename(target, options, helmFlags), { options, helmFlags }, wordingFor(target.cluster)),
    );
    return present(result, { table: tableView }, flags.output, flags.quiet);
  }
}
