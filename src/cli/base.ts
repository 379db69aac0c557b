import { Command } from '@oclif/core';
import { parseHelmArguments } from '../helm/arguments.js';
import type { Cluster, ConnectionOptions } from '../helm/cluster.js';
import type { ConnectionFlags } from '../kube/connection.js';
import type { CommonReport } from '../report/schema.js';
import { isPageFormat } from '../report/text.js';
import type { OptionsSchema } from '../task/schema.js';
import { isDryRun, optionsOf, type Task } from '../task/task.js';
import { Exit, type ExitCode, Failure, messageOf, UsageError } from '../util/errors.js';
import { asText, type JsonMap } from '../util/json.js';
import { nearest } from '../util/nearest.js';
import { openCluster } from './connection.js';
import { helmWords } from './flags.js';
import { flagTable, normalizeArgv } from './normalize-argv.js';
import { flagSpelling, optionsFromFlags } from './option-flags.js';
import { type OutputFlags, present, withReport } from './present.js';
import { invokedAs } from './self.js';
import { terminal } from './terminal.js';

/** A command line, read. */
export interface Invocation {
  /** For the task's schema to check. */
  options: JsonMap;
  flags: JsonMap & OutputFlags & ConnectionOptions;
  /** What Helm's own arguments say about the cluster, where the command takes those. */
  helms?: ConnectionFlags;
}

export abstract class AdoptCommand extends Command {
  /** Its section in `--help`. */
  static group: string;
  /** The command line did not name this command. */
  static implied = false;

  /** Its Markdown and HTML tell what has happened, and not what would, so they need no --dry-run. */
  static reportsOnRuns = false;

  abstract override run(): Promise<ExitCode>;

  /** Errors are printed in one place, by the executable's entry. */
  protected override async catch(error: unknown): Promise<never> {
    throw error;
  }

  /** oclif's parser, with kubectl's spellings before it and our error messages after it. */
  protected async read(argv = this.argv): Promise<{ flags: Invocation['flags']; operands: string[] }> {
    const { flags, args, strict } = this.ctor;
    const command = this.id ?? '';
    try {
      const parsed = await this.parse({ flags, args, strict }, normalizeArgv(argv, flags, command));
      return { flags: parsed.flags, operands: parsed.argv as string[] };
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

  /** The options that the operands give. By default each has the name of its argument. */
  protected operandOptions(operands: string[]): JsonMap {
    return Object.fromEntries(Object.keys(this.ctor.args ?? {}).map((name, index) => [name, operands[index]]));
  }

  protected async invocation(schema: OptionsSchema): Promise<Invocation> {
    const { flags, operands } = await this.read();
    const helmArgs = helmWords(this.ctor.flags, flags);
    const options = {
      ...this.operandOptions(operands),
      ...optionsFromFlags(schema, flags),
      ...(helmArgs.length > 0 && { helmArgs }),
    };
    return { flags, options };
  }

  /** Runs before the task, once its options are known to be valid. */
  protected async confirm(_cluster: Cluster, _options: JsonMap): Promise<void> {}

  /** Runs the task, writes `--report` however it ends, and prints the report. */
  protected async runTask<S extends OptionsSchema, R extends CommonReport>(task: Task<S, R>): Promise<ExitCode> {
    const {
      options: given,
      flags,
      helms,
    } = await this.invocation(task.options).catch((error: unknown) => {
      const call = { release: { name: '', namespace: '' }, cluster: null, dryRun: true, options: {} };
      const output = parseHelmArguments(this.argv, flagTable(this.ctor.flags)).value('output');
      return withReport<never>(
        { output },
        () => task.emptyReport(call),
        () => Promise.reject(error),
      );
    });
    const showsPlan = 'dryRun' in task.options.entries && !(this.ctor as unknown as typeof AdoptCommand).reportsOnRuns;
    terminal.isQuiet = Boolean(flags.quiet);
    let checks: string[] | undefined;
    let cluster: Cluster | undefined;
    let differs = false;
    const empty = () => {
      const release = { name: (cluster && asText(given.release)) ?? '', namespace: cluster?.namespace ?? '' };
      return task.emptyReport({ release, cluster: cluster?.ref ?? null, dryRun: isDryRun(given), options: given });
    };
    const result = await withReport(flags, empty, async () => {
      if (showsPlan && isPageFormat(flags.output) && !isDryRun(given))
        throw new UsageError(
          `-o ${flags.output} shows a plan, and so needs --dry-run`,
          'Add --dry-run, or use -o json.',
        );
      const options = optionsOf(task.options, given, flagSpelling(task.options));
      cluster = await openCluster(flags, helms);
      await this.confirm(cluster, options);
      const ran = await task.run(cluster, options);
      checks = task.checks?.(options) ?? ["each object's marks, and the release's history"];
      differs = task.differs?.(ran.report, options) ?? false;
      return ran;
    });
    await present(result, task.views, flags, checks);
    return result.failure?.exit ?? (differs ? Exit.different : Exit.done);
  }
}
