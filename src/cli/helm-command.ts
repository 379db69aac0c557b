import type { Interfaces } from '@oclif/core';
import { flagWords, HELM_FLAGS, type HelmArguments, parseHelmArguments } from '../helm/arguments.js';
import { HELM_CONNECTION_FLAGS, helmConnection, mergeConnections } from '../helm/connection.js';
import { Exit, type ExitCode, UsageError } from '../model/errors.js';
import { without } from '../model/json.js';
import { invokedAs } from '../system/self.js';
import { openSession } from '../workflows/session.js';
import { AdoptCommand } from './base.js';
import { adoptFlags, connectionFlags, reportFlag } from './flags.js';
import { tableView } from './output/views.js';
import { messagesOf, present, surroundings, terminal, withReport } from './run.js';
import { nearest, unknownFlag } from './suggest.js';

const { 'insecure-skip-tls-verify': _helmsOwn, ...connection } = connectionFlags;
const ownFlags = { ...adoptFlags, ...reportFlag, ...connection };

/** `install` and `upgrade`: our flags are taken out, and every other argument is Helm's. */
export abstract class HelmCommand extends AdoptCommand {
  static override strict = false;
  static override flags = ownFlags;

  async run(): Promise<ExitCode> {
    const verb = this.id ?? '';
    const own = without<Interfaces.FlagInput[string]>(ownFlags, HELM_CONNECTION_FLAGS);
    const takesValue = Object.fromEntries(Object.entries(own).map(([name, { type }]) => [name, type === 'option']));
    const all = parseHelmArguments([verb, ...this.argv], takesValue);
    const { flags } = await this.read(
      { flags: ownFlags, args: {} },
      flagWords(all.flags.filter(({ name }) => Object.hasOwn(own, name))),
    );
    const name = releaseOf(all, verb);

    const helmArguments = all.omit(...Object.keys(own), ...HELM_CONNECTION_FLAGS);
    const outcome = await withReport(flags.report, async (known) => {
      const session = openSession(
        name,
        mergeConnections(flags, helmConnection(process.env, all)),
        flags,
        surroundings(),
      );
      Object.assign(known, { release: session.release, cluster: session.cluster });
      return (await import('../workflows/deploy.js')).deploy(session, helmArguments, flags);
    });
    const format = (['json', 'yaml'] as const).find((candidate) => candidate === all.value('output'));
    if (!format || !outcome.helmRan) return present(outcome, tableView, format);
    // Helm's own document is on stdout, and must stay the only one there.
    terminal.err(messagesOf(outcome) + tableView(outcome.report));
    return outcome.failure?.exit ?? Exit.done;
  }
}

function releaseOf(args: HelmArguments, verb: string): string {
  const known = [...HELM_FLAGS, ...Object.keys(ownFlags)];
  // A flag that resembles none of ours may be one of a newer Helm, which will judge it.
  const slip = args.unknown.find((flag) => nearest(flag, known) ?? args.positionals.length !== 3);
  if (slip && known.includes(slip)) throw new UsageError(`--${slip} needs a value`, `Give it as --${slip}=VALUE.`);
  if (slip) throw unknownFlag(slip, known, verb);
  const [, name] = args.positionals;
  if (name !== undefined && args.positionals.length === 3) return name;
  throw new UsageError(
    `${verb} needs a release name and a chart; a generated name cannot be stamped`,
    `Run \`${invokedAs()} ${verb} RELEASE CHART [HELM FLAGS]\`.`,
  );
}
