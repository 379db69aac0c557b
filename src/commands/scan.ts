import { Flags } from '@oclif/core';
import { AdoptCommand } from '../cli/base.js';
import { openCluster } from '../cli/connection.js';
import { connectionFlags, reportFlag } from '../cli/flags.js';
import { present, withReport } from '../cli/present.js';
import type { Result } from '../cli/reports/result.js';
import { terminal } from '../cli/terminal.js';
import { wordingFor } from '../cluster/wording.js';
import { exportAdvice, problemsOf } from '../features/scan/problems.js';
import { scanReport, shows } from '../features/scan/report.js';
import type { ScanReport } from '../features/scan/schema.js';
import { scanMarkdown, scanView } from '../features/scan/text.js';
import { unique } from '../model/collections.js';
import { Exit, type ExitCode } from '../model/errors.js';
import { SCAN_CODES, SCAN_STATES } from '../owners/states.js';
import { documentInBatches } from '../report/batches.js';
import type { Format } from '../report/documents.js';

const FAIL_ON = unique([...SCAN_STATES, ...SCAN_CODES, 'unreadable']);
const NO_REPORT = {
  schemaVersion: 1,
  cluster: null,
  namespace: null,
  summary: {},
  objects: [],
  releases: [],
  unreadable: [],
};

export default class Scan extends AdoptCommand {
  static override summary = 'Show who owns each live object, and what needs attention';
  static override description = 'Writes nothing. Exits 4 only for what --fail-on names.';
  static override usage = 'scan [-n NS | -A] [-l SELECTOR] [--release NAME] [FLAGS]';
  static override examples = [
    '<%= config.bin %> scan -n shop',
    '<%= config.bin %> scan --release web -n shop',
    '<%= config.bin %> scan -A --fail-on orphaned,contested,unreadable -o markdown',
  ];
  static override args = {};
  static override flags = {
    'all-namespaces': Flags.boolean({ char: 'A', summary: 'Scan the whole cluster, with its cluster-scoped objects' }),
    selector: Flags.string({ char: 'l', summary: 'Only the objects with these labels' }),
    release: Flags.string({ helpValue: '[NS/]NAME', summary: 'Only this release, object by object' }),
    all: Flags.boolean({ summary: 'Also show what Kubernetes, a controller or Helm itself made' }),
    'fail-on': Flags.string({
      multiple: true,
      multipleNonGreedy: true,
      delimiter: ',',
      options: FAIL_ON,
      helpValue: 'STATE',
      summary: `Exit 4 when this is found; repeatable. One of: ${FAIL_ON.join(', ')}`,
    }),
    output: Flags.option({ options: ['wide', 'json', 'yaml', 'markdown'] as const })({
      char: 'o',
      summary: 'Print a row for each object, or JSON, YAML or Markdown',
    }),
    ...reportFlag,
    ...connectionFlags,
    namespace: Flags.string({ char: 'n', summary: "The namespace to scan (default: the context's)" }),
  };

  async run() {
    const { flags } = await this.read(Scan);
    const { selector, release, output } = flags;
    const { scan } = await import('../features/scan/run.js');
    const result = await withReport(
      flags,
      () => NO_REPORT,
      async () => {
        const cluster = await openCluster(flags);
        const outcome = await scan(cluster, { allNamespaces: flags['all-namespaces'], selector, release });
        const wording = wordingFor(cluster);
        return {
          report: scanReport(outcome, flags.all),
          problems: problemsOf(outcome, wording),
          next: exportAdvice(outcome, selector, wording),
        };
      },
    );
    const page = { ...result, detailed: output === 'wide' || release !== undefined };
    const views = { table: () => scanView(page), markdown: () => scanMarkdown(page) };
    const exit =
      output === 'json' || output === 'yaml'
        ? await presentLarge(result, output)
        : await present(result, views, output);
    return exit === Exit.done && flags['fail-on']?.some((word) => shows(result.report, word)) ? Exit.different : exit;
  }
}

async function presentLarge(result: Result<ScanReport>, format: Format): Promise<ExitCode> {
  for await (const lines of documentInBatches(result.report, format)) {
    terminal.out(lines);
    await terminal.flush();
  }
  if (result.failure) throw result.failure;
  return Exit.done;
}
