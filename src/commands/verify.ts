import { Flags } from '@oclif/core';
import { AdoptCommand } from '../cli/base.js';
import { releaseArgs, reportingFlags } from '../cli/flags.js';
import { verifyResult } from '../features/verify/report.js';
import { verifyView } from '../features/verify/text.js';

export default class Verify extends AdoptCommand {
  static override summary = 'Read the cluster back and prove that the release owns its objects';
  static override description = 'Writes nothing. Exits 4 when a check fails.';
  static override usage = 'verify RELEASE [CHART] [FLAGS]';
  static override examples = [
    '<%= config.bin %> verify web -n shop --deployed --since before.json',
    '<%= config.bin %> verify web -f manifests/ --since before.json --any-owner',
  ];
  static override args = releaseArgs;
  static override flags = {
    since: Flags.string({
      helpValue: 'FILE',
      summary: 'Also prove that nothing in this capture was deleted or recreated',
    }),
    deployed: Flags.boolean({
      summary: 'Also fail on objects that are absent, not yet deployed, or guarded on one side only',
    }),
    'any-owner': Flags.boolean({ summary: 'Do not require Helm ownership: check a takeover by any tool' }),
    ...reportingFlags,
  };

  protected override readOnly = true;

  async run() {
    const parsed = await this.read(Verify);
    const { since, deployed, 'any-owner': anyOwner } = parsed.flags;
    const { readCapture, verify } = await import('../features/verify/verify.js');
    const options = { deployed, anyOwner, since, capture: since === undefined ? undefined : await readCapture(since) };
    return this.report(
      parsed,
      async (target, source) => verifyResult(await verify(target, source, options), options),
      { table: verifyView },
      ({ summary }) => summary.failed,
    );
  }
}
