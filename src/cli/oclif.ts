import { dirname } from 'node:path';
import { type Command, Config, Help, type Interfaces, settings } from '@oclif/core';
import pjson from '../../package.json' with { type: 'json' };
import { Exit, type ExitCode } from '../model/errors.js';
import { mapValues } from '../model/json.js';
import { onlyFitsApply } from './old-form.js';
import { COMMAND_GROUPS, type CommandName, type Route } from './route.js';
import { invokedAs } from './self.js';
import { commandHint } from './suggest.js';
import { terminal } from './terminal.js';

export type Commands = Record<CommandName, Command.Class>;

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

function describe(id: string, command: Command.Class): Command.Loadable {
  const { summary, description, usage, examples, strict } = command;
  const named = <T extends object>(definitions: Record<string, T> = {}) =>
    mapValues(definitions, (definition, name) => ({ ...definition, name }));
  const inputs = { args: named(command.args), flags: named(command.flags) } as Pick<Command.Loadable, 'args' | 'flags'>;
  const plain = { aliases: [], hiddenAliases: [], hidden: false, load: async () => command };
  return { id, summary, description, usage, examples, strict, ...inputs, ...plain };
}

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
    const groups = Object.entries(COMMAND_GROUPS).map(([title, names]) =>
      this.section(
        title,
        names.map((name): [string, string | undefined] => [name.padEnd('post-render'.length), commands[name].summary]),
      ),
    );
    const sections = [
      pjson.description,
      this.section('USAGE', usage.join('\n')),
      ...groups,
      this.section('EXAMPLES', examples.join('\n')),
    ];
    this.log([...sections, `Run \`${bin} COMMAND --help\` for its flags.`].join('\n\n'));
  }
}

export async function runWithOclif(route: Exclude<Route, { to: 'version' }>, commands: Commands): Promise<ExitCode> {
  if (route.to === 'help') {
    const help = new AdoptHelp(await Config.load(loadOptions()));
    if (route.command) await help.showCommandHelp(describe(route.command, commands[route.command]));
    else help.showOverview(commands);
    return Exit.done;
  }
  const asRelease = onlyFitsApply(route.command, route.argv, commands);
  const [id, argv] = asRelease ? (['apply', [route.command, ...route.argv]] as const) : [route.command, route.argv];
  // `apply` by its name is a choice. Without it, the release's name may be a mistyped command.
  const implied = route.implied || asRelease;
  try {
    const command = Object.assign(commands[id], { id, implied }) as unknown as {
      run: typeof Command.run;
    } & (new () => Command);
    return (await command.run([...argv], loadOptions())) as ExitCode;
  } catch (error) {
    throw implied ? commandHint(error, [...argv]) : error;
  }
}
