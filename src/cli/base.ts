import { Command, type Interfaces } from '@oclif/core';
import { type Cluster, type TargetRelease, targetRelease } from '../cluster/cluster.js';
import { loadSource, type Source } from '../cluster/source.js';
import { wordingFor } from '../cluster/wording.js';
import { HelmArguments } from '../helm/arguments.js';
import type { Flag } from '../helm/pflag.js';
import { Exit, type ExitCode, Failure, messageOf, UsageError } from '../model/errors.js';
import type { Wording } from '../model/wording.js';
import { STATES } from '../ownership/states.js';
import { buildReport, countStates } from '../report/build.js';
import type { Report } from '../report/schema.js';
import { openCluster } from './connection.js';
import { chartFlags, RENAMED, type sourceFlags } from './flags.js';
import { normalizeArgv } from './normalize-argv.js';
import { type OutputFlags, present, type Views, withReport } from './present.js';
import type { Result } from './reports/result.js';
import { invokedAs } from './self.js';
import { nearest } from './suggest.js';

export interface Parsed {
  args: { release: string; chart?: string | undefined };
  flags: Omit<Interfaces.InferredFlags<typeof sourceFlags>, 'output'> &
    OutputFlags & { 'dry-run'?: boolean; quiet?: boolean };
}

export abstract class AdoptCommand extends Command {
  /** It writes nothing to the cluster, so its report always says `dryRun`. */
  protected readOnly = false;

  /** Those that its summary counts. */
  protected states: readonly string[] = STATES;

  abstract override run(): Promise<ExitCode>;

  /** Errors are printed in one place, by the executable's entry. */
  protected override async catch(error: unknown): Promise<never> {
    throw error;
  }

  /** oclif's parser, with kubectl's spellings before it and our error messages after it. */
  protected async read<F extends Interfaces.FlagInput, A extends Interfaces.ArgInput>(
    definition: { flags: F; args: A; strict?: boolean },
    argv = this.argv,
  ): Promise<{ flags: Interfaces.InferredFlags<F>; args: Interfaces.InferredArgs<A>; argv: string[] }> {
    const { flags, args, strict = true } = definition;
    const command = this.id ?? '';
    try {
      return (await this.parse({ flags, args, strict }, normalizeArgv(argv, flags, command))) as never;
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

  protected async loadSource(target: TargetRelease, { args, flags }: Parsed): Promise<Source> {
    const { filename: files = [], recursive } = flags;
    return loadSource(target, {
      chart: args.chart,
      files,
      recursive,
      chartFlags: helmFlagsOf({ ...flags }, chartFlags).flags,
    });
  }

  /** Runs `work` on a release, and writes `--report` however it ends. */
  protected onRelease<T extends Result<Report>>(
    name: string,
    flags: OutputFlags & { 'dry-run'?: boolean },
    open: () => Promise<Cluster>,
    work: (target: TargetRelease) => Promise<T>,
  ): Promise<T> {
    let target: TargetRelease | undefined;
    const empty = (failure: Failure) => {
      const dryRun = this.readOnly || Boolean(flags['dry-run']);
      const release = target?.release ?? { name: '', namespace: '' };
      return buildReport(
        { release, cluster: target?.cluster.ref ?? null, dryRun },
        failure.exit === Exit.usage ? {} : countStates(this.states, []),
        [],
      );
    };
    return withReport(flags, empty, async () => {
      target = targetRelease(await open(), name);
      return work(target);
    });
  }

  /** For a command that takes RELEASE [CHART]: runs it and prints its report. `differs` turns a clean run into exit 4. */
  protected async report<R extends Report>(
    parsed: Parsed,
    work: (target: TargetRelease, source: Source, wording: Wording) => Promise<Result<R>>,
    views: Views<R>,
    differs: (report: R) => unknown = () => false,
  ): Promise<ExitCode> {
    const { args, flags } = parsed;
    const result = await this.onRelease(
      args.release,
      flags,
      () => openCluster(flags),
      async (target) => work(target, await this.loadSource(target, parsed), wordingFor(target.cluster)),
    );
    const exit = await present(result, views, flags.output, flags.quiet);
    return exit === Exit.done && differs(result.report) ? Exit.different : exit;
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
