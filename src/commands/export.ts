import { Args, Flags } from '@oclif/core';
import { AdoptCommand } from '../cli/base.js';
import { openCluster } from '../cli/connection.js';
import { connectionFlags, dryRunFlag, outputFlag, reportFlag } from '../cli/flags.js';
import { present, withReport } from '../cli/present.js';
import { wordingFor } from '../cluster/wording.js';
import { exportResult } from '../features/export/report.js';
import { exportView } from '../features/export/text.js';

const NO_LISTS = { summary: {}, objects: [], leftOut: [], references: [], unreadable: [] };

export default class Export extends AdoptCommand {
  static override summary = 'Write a chart that renders the live objects as they are';
  static override description =
    'Exports the objects that are named or selected, or else all that is unmanaged in the namespace. Writes nothing to the cluster.';
  static override usage = 'export [TYPE/NAME...] [-l SELECTOR] --to DIR [FLAGS]';
  static override examples = [
    '<%= config.bin %> export -n shop --to ./shop',
    '<%= config.bin %> export -l app=web --to ./web',
    '<%= config.bin %> export deploy/web svc/web clusterrole/web --to ./web',
  ];
  static override strict = false;
  static override args = {
    objects: Args.string({ description: 'As TYPE/NAME; exported whoever owns them', ignoreStdin: true }),
  };
  static override flags = {
    to: Flags.string({ required: true, helpValue: 'DIR', summary: 'A new or empty folder, which names the chart' }),
    selector: Flags.string({ char: 'l', summary: 'The unmanaged objects of the namespace with these labels' }),
    skip: Flags.string({
      multiple: true,
      multipleNonGreedy: true,
      helpValue: 'TYPE/NAME',
      summary: 'Leave this object out; repeatable',
    }),
    'include-secrets': Flags.boolean({ summary: 'Write the values of Secrets into values.yaml' }),
    ...dryRunFlag,
    ...outputFlag,
    ...reportFlag,
    ...connectionFlags,
    namespace: Flags.string({ char: 'n', summary: "The objects' namespace (default: the context's)" }),
  };

  async run() {
    const { flags, argv: objects } = await this.read(Export);
    const { to, selector, skip, 'include-secrets': includeSecrets, 'dry-run': dryRun } = flags;
    const { exportChart } = await import('../features/export/run.js');
    const result = await withReport(
      flags,
      () => ({ schemaVersion: 1, cluster: null, namespace: '', chart: { name: '', path: to }, dryRun, ...NO_LISTS }),
      async () => {
        const cluster = await openCluster(flags);
        const outcome = await exportChart(cluster, { to, objects, selector, skip, includeSecrets, dryRun });
        return exportResult(outcome, wordingFor(cluster));
      },
    );
    return present(result, { table: exportView }, flags.output);
  }
}
