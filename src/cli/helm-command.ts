import { parseHelmArguments } from '../helm/arguments.js';
import { HELM_CONNECTION_FLAGS, helmConnection } from '../helm/connection.js';
import { HELM_FLAGS } from '../helm/flags.js';
import { newerFlags } from '../helm/newer-flags.js';
import { type FlagTable, flag, flagWords } from '../helm/pflag.js';
import type { OptionsSchema } from '../task/schema.js';
import { UsageError } from '../util/errors.js';
import type { JsonMap } from '../util/json.js';
import { nearest } from '../util/nearest.js';
import { AdoptCommand, type Invocation } from './base.js';
import { connectionFlags } from './flags.js';
import { flagTable, rejectEmpty } from './normalize-argv.js';
import { optionsFromFlags } from './option-flags.js';
import { invokedAs } from './self.js';
import { unknownFlag } from './suggest.js';

const { 'insecure-skip-tls-verify': _helmsOwn, ...connection } = connectionFlags;
/** kubectl's connection flags, less the one whose name Helm has for chart repositories. */
export const helmConnectionFlags = connection;

/** A command that takes RELEASE CHART and Helm's own flags beside ours. */
export abstract class HelmCommand extends AdoptCommand {
  static override strict = false;

  /** The command of Helm's whose arguments it takes. */
  protected abstract verb: string;

  protected override operandOptions([release, chart, extra]: string[]): JsonMap {
    if (chart !== undefined && extra === undefined) return { release, chart };
    throw new UsageError(
      `${this.id} needs a release name and a chart; a generated name cannot be stamped`,
      `Run \`${invokedAs()} ${this.id} RELEASE CHART [HELM FLAGS]\`.`,
    );
  }

  /** Takes our flags out of the command line. Every other argument is Helm's. */
  protected override async invocation(schema: OptionsSchema): Promise<Invocation> {
    const { verb } = this;
    const definitions = this.ctor.flags;
    const table = flagTable(definitions);
    const isOurs = (name: string) => Object.hasOwn(definitions, name) && !HELM_CONNECTION_FLAGS.includes(name);
    const parse = (newer?: FlagTable) =>
      parseHelmArguments([verb, ...this.argv], (spelling, isLetter) => {
        const found = HELM_CONNECTION_FLAGS.includes(spelling) ? undefined : table(spelling, isLetter);
        return found && isOurs(found.name) ? found : newer?.(spelling, isLetter);
      });
    const first = parse();
    const all =
      first.unknown.length > 0 ? parse(await newerFlags(process.env.HELM_BIN || 'helm', first, process.env)) : first;
    rejectEmpty(all.flags);
    const ours = all.flags.filter(({ name }) => isOurs(name));
    const { flags } = await this.read(flagWords(ours));
    const known = [...HELM_FLAGS.keys(), ...Object.keys(definitions)];
    const operands = all.positionals.slice(1);
    // Helm's help hides some flags, so it is left to judge one that resembles none that we know.
    const typo = all.unknown.find((name) => nearest(name, known) ?? operands.length !== 2);
    if (typo) throw unknownFlag(typo, known, this.id ?? verb);
    const args = all.omit(...Object.keys(definitions), ...HELM_CONNECTION_FLAGS);

    // With --debug a dry run of Helm prints the values too. A real run would log the objects that it sends.
    const debug = flags.debug && args.dryRun && !definitions.output ? [flag('debug')] : [];
    return {
      options: {
        ...this.operandOptions(operands),
        helmArgs: flagWords([...args.flags, ...debug]),
        ...optionsFromFlags(schema, flags),
      },
      flags: { output: args.value('output'), ...flags },
      helms: helmConnection(process.env, all),
    };
  }
}
