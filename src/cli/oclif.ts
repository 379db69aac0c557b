import { dirname } from 'node:path';
import { Config, Help, type Interfaces, Plugin, settings } from '@oclif/core';
import pjson from '../../package.json' with { type: 'json' };
import { COMMANDS } from '../commands/index.js';
import { Exit, type ExitCode } from '../model/errors.js';
import { invokedAs } from '../system/self.js';
import { COMMAND_NAMES, type Route } from './route.js';
import { terminal } from './run.js';
import { commandHint } from './suggest.js';

const options = {
  root: dirname(process.execPath),
  pjson: { ...pjson, oclif: { ...pjson.oclif, bin: invokedAs() } } as Interfaces.PJSON,
};

/** oclif's explicit strategy, with the commands handed over in memory: a compiled executable has no files to load. */
async function loadConfig(): Promise<Config> {
  settings.enableAutoTranspile = false;
  // Without it oclif looks the user up, which fails in a container that runs under a bare user id.
  process.env.SHELL ??= 'sh';
  const plugin = new Plugin({ ...options, isRoot: true, ignoreManifest: true });
  Object.assign(plugin, { commandCache: COMMANDS });
  await plugin.load();
  const config = new Config({
    ...options,
    plugins: new Map([[plugin.name, plugin]]),
    userPlugins: false,
    devPlugins: false,
  });
  await config.load();
  return config;
}

class AdoptHelp extends Help {
  protected override log(...lines: string[]): void {
    terminal.raw(`${lines.join(' ')}\n`);
  }

  override async showRootHelp(): Promise<void> {
    const { bin } = this.config;
    const usage = [`$ ${bin} RELEASE [CHART] [FLAGS]`, `$ ${bin} COMMAND [ARGUMENTS]`];
    const examples = [
      `$ ${bin} web ./chart -n shop --dry-run`,
      `$ ${bin} upgrade --install web ./chart -n shop`,
      '$ helm upgrade web ./chart -n shop --post-renderer kubectl-adopt',
    ];
    const commands = COMMAND_NAMES.flatMap((name) => this.config.findCommand(name) ?? []);
    const sections = [
      pjson.description,
      this.section('USAGE', usage.join('\n')),
      this.formatCommands(commands),
      this.section('EXAMPLES', examples.join('\n')),
    ];
    this.log([...sections, `Run \`${bin} COMMAND --help\` for its flags.`].join('\n\n'));
  }
}

export async function runWithOclif(route: Exclude<Route, { to: 'version' }>): Promise<ExitCode> {
  if (route.to === 'help') {
    const config = await loadConfig();
    const help = new AdoptHelp(config);
    await (route.command
      ? help.showCommandHelp(config.findCommand(route.command, { must: true }))
      : help.showRootHelp());
    return Exit.done;
  }
  // Only help reads the configuration, so a command does not wait for it to load.
  const Command = COMMANDS[route.command];
  Command.id = route.command;
  try {
    return await new Command(route.argv, new Config(options)).run();
  } catch (error) {
    throw route.implied ? commandHint(error, route.argv) : error;
  }
}
