import type * as v from 'valibot';
import { applyMethodFlags, outputFlags, sourceFlags } from '../cli/flags.js';
import { flagsOf } from '../cli/option-flags.js';
import { SourceCommand } from '../cli/source-command.js';
import { rejectUsualVerb } from '../cli/usual-verbs.js';
import { applyOptions } from '../features/adopt/options.js';
import { type Cluster, targetRelease } from '../helm/cluster.js';
import { isPageFormat } from '../report/text.js';
import type { OptionsSchema } from '../task/schema.js';

export default class Apply extends SourceCommand {
  static override group = 'ADOPT';
  static override summary = "Stamp a release's ownership on live objects that nobody owns (the default command)";
  static override description =
    "The objects come from CHART, from -f or stdin, or else from the release's stored manifest. If any belongs to someone else, or Helm would fail on it, nothing is written.";
  static override usage = '[apply] RELEASE [CHART] [FLAGS]';
  static override examples = [
    '<%= config.bin %> web ./chart -n shop -f values.yaml --dry-run',
    'helm template web ./chart -n shop | <%= config.bin %> web -n shop',
    '<%= config.bin %> web -f manifests/ --from flux --reason "leaving Flux"',
  ];
  static override flags = {
    ...flagsOf(applyOptions),
    ...outputFlags('markdown', 'html'),
    ...applyMethodFlags,
    ...sourceFlags,
  };

  protected override async invocation(schema: OptionsSchema) {
    const { options, flags } = await super.invocation(schema);
    return { flags, options: { ...options, changes: isPageFormat(flags.output) } };
  }

  protected override async confirm(cluster: Cluster, { release, chart }: v.InferOutput<typeof applyOptions>) {
    if (Apply.implied) await rejectUsualVerb(targetRelease(cluster, release), chart);
  }

  async run() {
    return this.runTask((await import('../features/adopt/apply.js')).applyTask);
  }
}
