import { applyResult } from '../adoption/report.js';
import { adoptionOptions, wantsReview } from '../cli/adoption-options.js';
import { AdoptCommand, helmFlagsOf, type Parsed } from '../cli/base.js';
import {
  adoptFlags,
  applyMethodFlags,
  dryRunFlag,
  markdownOutputFlag,
  releaseArgs,
  reportingFlags,
} from '../cli/flags.js';
import { withReview } from '../cli/reports/review.js';
import { rejectUsualVerb } from '../cli/usual-verbs.js';
import type { TargetRelease } from '../cluster/cluster.js';
import { apply } from '../features/adopt/apply.js';
import { tableView } from '../report/text.js';

export default class Apply extends AdoptCommand {
  static override summary = "Stamp a release's ownership on live objects that nobody owns (the default command)";
  static override description =
    "The objects come from CHART, from -f or stdin, or else from the release's stored manifest. If any belongs to someone else, or Helm would fail on it, nothing is written.";
  static override usage = '[apply] RELEASE [CHART] [FLAGS]';
  static override examples = [
    '<%= config.bin %> web ./chart -n shop -f values.yaml --dry-run',
    'helm template web ./chart -n shop | <%= config.bin %> web -n shop',
    '<%= config.bin %> web -f manifests/ --from flux --reason "leaving Flux"',
  ];
  static override args = releaseArgs;
  static override flags = {
    ...dryRunFlag,
    ...adoptFlags,
    ...applyMethodFlags,
    ...reportingFlags,
    ...markdownOutputFlag,
  };

  /** The command line did not name this command. */
  static implied = false;

  protected override async loadSource(target: TargetRelease, parsed: Parsed) {
    if (Apply.implied) await rejectUsualVerb(target, parsed.args.chart);
    return super.loadSource(target, parsed);
  }

  async run() {
    const parsed = await this.read(Apply);
    const { 'dry-run': dryRun, output } = parsed.flags;
    const helmFlags = helmFlagsOf(parsed.flags, applyMethodFlags);
    const options = { ...adoptionOptions(parsed.flags), dryRun, detail: wantsReview(output, dryRun) };
    return this.report(
      parsed,
      async (target, source, wording) => {
        const outcome = await apply(target, source, helmFlags, options);
        return withReview(applyResult(outcome, source, options, wording), outcome, wording);
      },
      { table: tableView },
    );
  }
}
