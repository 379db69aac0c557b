import { parseHelmArguments } from '../helm/arguments.js';
import type { OptionsSchema } from '../task/schema.js';
import { UsageError } from '../util/errors.js';
import type { Invocation } from './base.js';
import { connectionFlags, operand, outputFlags } from './flags.js';
import { flagTable } from './normalize-argv.js';
import { flagsOf, optionsFromFlags } from './option-flags.js';
import { SourceCommand } from './source-command.js';

/** A command that checks one release, or with --all every one. */
export abstract class CheckingCommand extends SourceCommand {
  static override args = { ...SourceCommand.args, release: operand('Name of the Helm release, unless --all is given') };

  protected get asksForAll(): boolean {
    const args = parseHelmArguments(this.argv, flagTable(this.ctor.flags));
    return args.isOn('all') || args.isOn('all-namespaces');
  }

  protected override async invocation(schema: OptionsSchema): Promise<Invocation> {
    const { flags, operands } = await this.read();
    if (!this.asksForAll && operands.length === 0)
      throw new UsageError('Missing 1 required arg: RELEASE', 'Name a release, or check every one with --all.');
    if (!this.asksForAll) return super.invocation(schema);
    if (operands.length > 0)
      throw new UsageError(
        `${flags.all ? '--all' : '-A'} checks every release, so it takes no RELEASE`,
        'Leave one of them out.',
      );
    const known = { ...flagsOf(schema), ...outputFlags(), ...connectionFlags };
    const stray = Object.keys(flags).find((name) => !Object.hasOwn(known, name));
    if (stray)
      throw new UsageError(
        `--${stray} is about one release, so it does not go with --all`,
        'Leave it out, or name the release.',
      );
    return { flags, options: optionsFromFlags(schema, flags) };
  }
}
