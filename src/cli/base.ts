import { Command, type Interfaces, Parser } from '@oclif/core';
import { type Flag, HelmArguments } from '../helm/arguments.js';
import { HELM_CONNECTION_VARIABLES, helmConnection, mergeConnections } from '../helm/connection.js';
import { Exit, type ExitCode, Failure, messageOf, UsageError } from '../model/errors.js';
import type { Report } from '../model/report.js';
import { invokedAs } from '../system/self.js';
import { type Outcome, openSession, type Session } from '../workflows/session.js';
import { loadSource, type Source } from '../workflows/source.js';
import { chartFlags, RENAMED, type reportingFlags, type sourceFlags } from './flags.js';
import { normalizeArgv } from './normalize-argv.js';
import { present, surroundings, withReport } from './run.js';
import { nearest } from './suggest.js';

interface Parsed<F> {
  args: { release: string; chart?: string | undefined };
  flags: F;
}

export abstract class AdoptCommand extends Command {
  abstract override run(): Promise<ExitCode>;

  /** oclif's parser, with kubectl's spellings before it and our error messages after it. */
  protected async read<F extends Interfaces.FlagInput, A extends Interfaces.ArgInput>(
    definition: { flags: F; args: A },
    argv = this.argv,
  ): Promise<{ flags: Interfaces.InferredFlags<F>; args: Interfaces.InferredArgs<A> }> {
    const { flags, args } = definition;
    const command = this.id ?? '';
    const words = normalizeArgv(argv, flags, command);
    try {
      return (await Parser.parse(words, { flags, args })) as never;
    } catch (error) {
      if (error instanceof Failure) throw error;
      const message = messageOf(error)
        .replace(/\s*(?:Note: --|See more help with --help).*/s, '')
        .trim();
      const [, given = '', choices = ''] = /^Expected --\S+?=(.*) to be one of: (.*)/.exec(message) ?? [];
      const guess = given && nearest(given, choices.split(', '));
      throw new UsageError(message, guess ? `Did you mean ${guess}?` : `See \`${invokedAs()} ${command} --help\`.`);
    }
  }

  protected async open(
    { args, flags }: Parsed<Interfaces.InferredFlags<typeof sourceFlags>>,
    known = {},
  ): Promise<{ session: Session; source: Source }> {
    const around = surroundings();
    // Helm hands its own connection flags to a plugin in variables. Under kubectl, kubectl's rules hold.
    const underHelm = Boolean(process.env.HELM_PLUGIN_DIR || process.env.HELM_PLUGIN_NAME);
    const ignored = underHelm ? [] : HELM_CONNECTION_VARIABLES.filter((variable) => process.env[variable]);
    if (ignored.length > 0)
      around.warn(`${ignored.join(', ')}: ignored here, as by kubectl, but your next helm command will heed it`);
    const session = openSession(
      args.release,
      mergeConnections(flags, underHelm ? helmConnection(process.env) : {}),
      flags,
      around,
    );
    Object.assign(known, { release: session.release, cluster: session.cluster });
    const options = {
      chart: args.chart,
      files: flags.filename ?? [],
      recursive: flags.recursive,
      chartFlags: helmFlagsOf(flags, chartFlags).flags,
    };
    return { session, source: await loadSource(session, options) };
  }

  /** Opens the source, runs a workflow and prints its report. `differs` turns a clean run into exit 4. */
  protected async report<R extends Report>(
    parsed: Parsed<Interfaces.InferredFlags<typeof reportingFlags>>,
    work: (session: Session, source: Source) => Promise<Outcome<R>>,
    view: (report: R) => string,
    differs: (report: R) => unknown = () => false,
  ): Promise<ExitCode> {
    const outcome = await withReport(parsed.flags.report, async (known) => {
      const { session, source } = await this.open(parsed, known);
      return work(session, source);
    });
    const exit = await present(outcome, view, parsed.flags.output);
    return exit === Exit.done && differs(outcome.report) ? Exit.different : exit;
  }
}

/** The parsed flags of one group, as Helm takes them. */
export function helmFlagsOf(parsed: Record<string, unknown>, group: object): HelmArguments {
  const flags = Object.keys(group).flatMap((key): Flag[] => {
    const given = [parsed[key] ?? []].flat().filter((value) => value !== false);
    return given.map((value) => ({ name: RENAMED[key] ?? key, value: value === true ? undefined : String(value) }));
  });
  return new HelmArguments([], flags);
}
