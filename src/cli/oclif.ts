import { dirname } from 'node:path';
import { type Command, Config, Help, type Interfaces, settings } from '@oclif/core';
import pjson from '../../package.json' with { type: 'json' };
import { groupBy } from '../util/collections.js';
import { Exit, type ExitCode, UsageError } from '../util/errors.js';
import { mapValues } from '../util/json.js';
import type { AdoptCommand } from './base.js';
import { withValueHint } from './normalize-argv.js';
import { type Commands, readLoosely, route } from './route.js';
import { invokedAs } from './self.js';
import { withApplyHint, withCommandHint } from './suggest.js';
import { terminal } from './terminal.js';

/** The commands come as classes, not from files for oclif to find: a compiled executable has none. */
function loadOptions(): Interfaces.Options {
  settings.enableAutoTranspile = false;
  // Without it oclif looks the user up, which fails in a container that runs under a bare user id.
  process.env.SHELL ??= 'sh';
  const oclif = { bin: invokedAs(), dirname: pjson.oclif.dirname };
  const { name, version } = pjson;
  return {
    root: dirname(process.execPath),
    pjson: { name, version, oclif },
    ignoreManifest: true,
    userPlugins: false,
    devPlugins: false,
  };
}

function describe(id: string, command: typeof AdoptCommand): Command.Loadable {
  const { summary, description, usage, examples, strict } = command;
  const named = <T extends object>(definitions: Record<string, T> = {}) =>
    mapValues(definitions, (definition, name) => ({ ...definition, name }));
  const inputs = { args: named(command.args), flags: named(command.flags) } as Pick<Command.Loadable, 'args' | 'flags'>;
  const plain = { aliases: [], hiddenAliases: [], hidden: false, load: async () => command };
  return { id, summary, description, usage, examples, strict, ...inputs, ...plain };
}

/** `--help` shows these first. */
const MOST_NEEDED = ['scan', 'diff', 'upgrade', 'verify', 'rollback'];

class AdoptHelp extends Help {
  protected override log(...lines: string[]): void {
    terminal.raw(`${lines.join(' ')}\n`);
  }

  showOverview(commands: Commands): void {
    const { bin } = this.config;
    const usage = [`$ ${bin} RELEASE [CHART] [FLAGS]`, `$ ${bin} COMMAND [ARGUMENTS]`];
    const examples = [
      `$ ${bin} scan -n shop`,
      `$ ${bin} diff web ./chart -n shop`,
      `$ ${bin} upgrade --install web ./chart -n shop`,
      '$ helm upgrade web ./chart -n shop --post-renderer kubectl-adopt',
    ];
    const list = (title: string, members: [string, typeof AdoptCommand][]) =>
      this.section(
        title,
        members.map(([name, { summary }]): [string, string | undefined] => [
          name.padEnd('post-render'.length),
          summary,
        ]),
      );
    const all = Object.entries(commands);
    const others = groupBy(
      all.filter(([name]) => !MOST_NEEDED.includes(name)),
      ([, { group }]) => group,
    );
    const groups = [
      list(
        'START HERE',
        all.filter(([name]) => MOST_NEEDED.includes(name)),
      ),
      ...others.map((members) => list(members[0][1].group, members)),
    ];
    const sections = [
      this.wrap(pjson.description),
      this.section('USAGE', usage.join('\n')),
      ...groups,
      this.section('EXAMPLES', examples.join('\n')),
    ];
    this.log([...sections, this.wrap(`Run \`${bin} COMMAND --help\` for its flags.`)].join('\n\n'));
  }
}

export async function runWithOclif(argv: string[], commands: Commands, calledByHelm: boolean): Promise<ExitCode> {
  terminal.debugging ||= readLoosely(argv, commands).isOn('debug');
  const found = route(argv, commands, calledByHelm);
  const id = found.command ?? '';
  const command = commands[id];
  if (found.to === 'help' || !command) {
    const help = new AdoptHelp(await Config.load(loadOptions()));
    if (command) await help.showCommandHelp(describe(id, command));
    else help.showOverview(commands);
    return Exit.done;
  }
  const { implied } = found;
  const args = readLoosely(found.argv, commands);
  if (implied && args.positionals[0] === 'version')
    throw withApplyHint(new UsageError('version takes no arguments'), 'version', readLoosely(argv.slice(1), commands));
  try {
    const concrete = Object.assign(command, { id, implied }) as unknown as {
      run: typeof Command.run;
    } & (new () => Command);
    return (await concrete.run(found.argv, loadOptions())) as ExitCode;
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    // `apply` by its name is a choice. Without it, the release's name may be a mistyped command.
    const hinted = implied
      ? withCommandHint(error, args.positionals[0] ?? '', Object.keys(commands))
      : withApplyHint(error, id, args);
    throw withValueHint(hinted, argv);
  }
}
