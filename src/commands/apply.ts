import { AdoptCommand, helmFlagsOf } from '../cli/base.js';
import { adoptFlags, applyMethodFlags, dryRunFlag, releaseArgs, reportingFlags } from '../cli/flags.js';
import { tableView } from '../cli/output/views.js';
import { apply } from '../workflows/apply.js';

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
  static override flags = { ...dryRunFlag, ...adoptFlags, ...applyMethodFlags, ...reportingFlags };

  async run() {
    const parsed = await this.read(Apply);
    const helmFlags = helmFlagsOf(parsed.flags, applyMethodFlags);
    return this.report(parsed, (session, source) => apply(session, source, helmFlags, parsed.flags), tableView);
  }
}
