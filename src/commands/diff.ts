import { diffResult } from '../adoption/changes.js';
import { adoptionOptions } from '../cli/adoption-options.js';
import { AdoptCommand, helmFlagsOf } from '../cli/base.js';
import {
  applyMethodFlags,
  checkFlags,
  markdownOutputFlag,
  recreateFlag,
  releaseArgs,
  reportingFlags,
} from '../cli/flags.js';
import { diffView } from '../features/diff/text.js';
import type { DiffObject } from '../report/changes.js';
import { reviewView } from '../report/review.js';

export default class Diff extends AdoptCommand {
  static override summary = 'Show what the next upgrade would change, keep, restart, delete and fail on';
  static override description =
    'Writes nothing. Exits 4 when the render would change something or be refused; with --fail-on, only for those findings.';
  static override usage = 'diff RELEASE [CHART] [FLAGS]';
  static override examples = [
    '<%= config.bin %> diff web ./chart -n shop',
    '<%= config.bin %> diff web -f manifests/ -o json',
  ];
  static override args = releaseArgs;
  static override flags = {
    ...checkFlags,
    ...recreateFlag,
    ...applyMethodFlags,
    ...reportingFlags,
    ...markdownOutputFlag,
  };

  protected override readOnly = true;

  async run() {
    const parsed = await this.read(Diff);
    const { diff } = await import('../features/diff/run.js');
    const helmFlags = helmFlagsOf(parsed.flags, applyMethodFlags);
    const codes = parsed.flags['fail-on'];
    const differs = ({ action, failures, findings = [] }: DiffObject) =>
      codes
        ? findings.some(({ code }) => codes.includes(code))
        : action !== 'none' || failures.length > 0 || findings.some(({ severity }) => severity === 'refuse');
    return this.report(
      parsed,
      async (target, source, wording) => {
        const result = diffResult(await diff(target, source, helmFlags, adoptionOptions(parsed.flags)), wording);
        return { ...result, markdown: () => reviewView(result.report, result.advice) };
      },
      { table: diffView },
      ({ objects }) => objects.some(differs),
    );
  }
}
