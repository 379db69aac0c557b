import { Flags } from '@oclif/core';
import { postRenderOptions } from '../adopt/options.js';
import { AdoptCommand } from '../cli/base.js';
import { connectionFlags, reportFlags } from '../cli/flags.js';
import { flagSpelling, flagsOf } from '../cli/option-flags.js';
import { callingHelm } from '../cli/self.js';
import { withApplyHint } from '../cli/suggest.js';
import { parseHelmArguments } from '../helm/arguments.js';
import { parseOptions } from '../task/schema.js';
import { UsageError } from '../util/errors.js';

export default class PostRender extends AdoptCommand {
  static override group = 'ADOPT';
  static override summary = 'Adopt inside Helm, as its post-renderer';
  static override description =
    'Release, namespace, cluster and dry-run are read from the Helm that calls it. Any other caller must pass --release, --namespace and --write.';
  static override usage = 'post-render [FLAGS]';
  static override examples = [
    'helm upgrade web ./chart --post-renderer kubectl-adopt',
    'helm upgrade web ./chart --post-renderer kubectl-adopt --post-renderer-args=--from=flux',
    '<%= config.bin %> post-render --release web --namespace shop --write < rendered.yaml',
  ];
  static override flags = {
    release: Flags.string({ summary: 'Name of the release, when the caller is not Helm' }),
    write: Flags.boolean({
      exclusive: ['dry-run'],
      summary: 'This is a real install or upgrade, when the caller is not Helm',
    }),
    'dry-run': Flags.boolean({ summary: 'This is a dry run, when the caller is not Helm' }),
    ...flagsOf(postRenderOptions),
    report: reportFlags.report,
    ...connectionFlags,
  };

  async run() {
    const { runPostRenderer } = await import('../cli/post-renderer/run.js');
    return runPostRenderer(await callingHelm(), async () => {
      const { flags, options } = await this.invocation(postRenderOptions).catch((error: unknown) => {
        // The post-renderer prints its own errors.
        const args = parseHelmArguments(this.argv);
        throw error instanceof UsageError && args.positionals[0] ? withApplyHint(error, 'post-render', args) : error;
      });
      return { flags, options: parseOptions(postRenderOptions, options, flagSpelling(postRenderOptions)) };
    });
  }
}
