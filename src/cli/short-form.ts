/** The short form, `RELEASE [CHART]`, where the release has the name of a command. */

import { historyIfReadable, type TargetRelease } from '../cluster/cluster.js';
import { wordingFor } from '../cluster/wording.js';
import { parseFlags } from '../helm/pflag.js';
import { UsageError } from '../model/errors.js';
import { describeRelease } from '../model/marks.js';
import { flagTable } from './normalize-argv.js';
import type { Commands } from './route.js';
import { terminal } from './terminal.js';

/** These were commands from the first release on. The name of any other was once free for a release. */
const ALWAYS_COMMANDS = 'apply capture diff install post-render rbac setup undo unguard upgrade verify'.split(' ');

/** A call that fits a command is that command. One such as `scan -f x.yaml` or `lock ./chart` fits only the short form. */
export function onlyFitsApply(name: string, argv: string[], { apply, [name]: command }: Commands): boolean {
  if (ALWAYS_COMMANDS.includes(name) || !apply || !command) return false;
  const asApply = parseFlags(argv, flagTable(apply.flags));
  if (asApply.unknown.length > 0 || asApply.positionals.length > 1) return false;
  const { positionals, flags, unknown } = parseFlags(argv, flagTable({ ...command.helmFlags, ...command.flags }));
  const lacksFlag = Object.entries(command.flags).some(
    ([key, { required }]) => required && !flags.some((given) => given.name === key),
  );
  return unknown.length > 0 || lacksFlag || !command.fits(positionals);
}

/**
 * Programs may rely on the short form, but a person who types it has nearly always made a mistake. So unless the release
 * exists, a terminal is asked, and anything else is warned.
 */
export async function confirmShortForm(target: TargetRelease, usage: string, source: string[]): Promise<void> {
  if (await historyIfReadable(target)) return;
  const { cluster, release } = target;
  const { context } = cluster;
  const { ours } = wordingFor(cluster);
  const words = [release.name, ...source, '-n', release.namespace];
  const problem = `this call does not fit the command ${release.name}, and there is no ${describeRelease(release)}`;
  const command = `The command is:\n  ${context.program} ${usage}`;
  const explicit = `To adopt into a release of that name, use apply, with any other flags that you gave:\n  ${ours('apply', ...words)}`;

  if (!context.stdin.interactive || !process.stderr.isTTY) {
    const undo = `To take the adoption back:\n  ${ours('undo', ...words)}`;
    return context.warn(
      [`${problem}. It goes on as an adoption into a new release of that name.`, command, explicit, undo].join('\n'),
    );
  }
  terminal.err(`${problem.replace(/^t/, 'T')}.\n${command}\n`);
  if (!(await context.interrupt.race(terminal.ask(`Adopt into a new release named "${release.name}"? [y/N] `))))
    throw new UsageError('nothing was changed', explicit);
}
