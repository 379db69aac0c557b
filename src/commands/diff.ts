import { adoptionOptions } from '../cli/adoption-options.js';
import { AdoptCommand, helmFlagsOf } from '../cli/base.js';
import { applyMethodFlags, releaseArgs, reportingFlags, takeFlags } from '../cli/flags.js';
import { diffView } from '../cli/output/views.js';
import { diffResult } from '../cli/reports/diff.js';

export default class Diff extends AdoptCommand {
  static override summary = 'Show what the next upgrade would change, keep, restart, delete and fail on';
  static override description = 'Writes nothing. Exits 4 when the render would change something.';
  static override usage = 'diff RELEASE [CHART] [FLAGS]';
  static override examples = [
    '<%= config.bin %> diff web ./chart -n shop',
    '<%= config.bin %> diff web -f manifests/ -o json',
  ];
  static override args = releaseArgs;
  static override flags = { ...takeFlags, ...applyMethodFlags, ...reportingFlags };

  protected override readOnly = true;

  async run() {
    const parsed = await this.read(Diff);
    const { diff } = await import('../operations/diff.js');
    const helmFlags = helmFlagsOf(parsed.flags, applyMethodFlags);
    return this.report(
      parsed,
      async (target, source) => diffResult(await diff(target, source, helmFlags, adoptionOptions(parsed.flags))),
      { table: diffView },
      ({ objects }) => objects.some(({ action, failures }) => action !== 'none' || failures.length > 0),
    );
  }
}
