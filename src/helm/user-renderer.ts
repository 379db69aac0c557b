import { basename } from 'node:path';
import { causeOf } from '../system/files.js';
import { runProgram } from '../system/process.js';
import { Failure, UsageError } from '../util/errors.js';
import { asList, dig } from '../util/json.js';
import type { HelmArguments } from './arguments.js';
import { POST_RENDERER } from './caller.js';
import { installedPlugins, type PlatformCommand } from './plugins.js';
import type { Helm } from './program.js';

/** `env` adds to the environment of any Helm that it runs. */
export type Transform = (manifests: Buffer, env?: NodeJS.ProcessEnv) => Promise<Buffer>;

/** The user's own post-renderer, run as their Helm would run it. Helm takes only one, so we call theirs first. */
export async function userPostRenderer(helm: Helm, args: HelmArguments): Promise<Transform | undefined> {
  const signal = helm.context.interrupt.stopping;
  const name = args.value('post-renderer');
  const extra = args.all('post-renderer-args');
  if (!name || basename(name) === POST_RENDERER) {
    if (name && extra.length > 0) {
      throw new UsageError(
        'kubectl-adopt is already the post-renderer here',
        'Drop --post-renderer, and pass its arguments as plain flags.',
      );
    }
    return undefined;
  }
  const asPlugin = (await helm.version()).major >= 4 && basename(name) === name;
  const {
    argv: [program = '', ...fixed],
    env,
  } = asPlugin ? await pluginCommand(helm, name) : { argv: [name], env: helm.context.env };
  return async (input) => {
    const { code, stdout, stderr } = await runProgram(program, [...fixed, ...extra], { input, env, signal }).catch(
      (error: unknown) => {
        signal.throwIfAborted();
        throw new UsageError(`cannot run the post-renderer ${name}: ${causeOf(error)}`, 'Check --post-renderer.');
      },
    );
    if (code !== 0)
      throw new Failure(`the post-renderer ${name} failed:\n${stderr.trim()}`, 'Fix it, then run this again.');
    // An empty render would make Helm delete the whole release.
    if (!/\S/.test(stdout.toString()) && /\S/.test(input.toString())) {
      throw new Failure(`the post-renderer ${name} printed nothing`, 'It must print the manifests on stdout.');
    }
    return stdout;
  };
}

async function pluginCommand(helm: Helm, name: string) {
  const plugin = installedPlugins(await helm.pluginFolders()).find(
    ({ manifest }) => manifest.name === name && manifest.type === 'postrenderer/v1',
  );
  if (!plugin) throw new UsageError(`Helm has no post-renderer plugin "${name}"`, 'See `helm plugin list`.');
  const os = process.platform === 'win32' ? 'windows' : process.platform;
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  const specificity = (entry: PlatformCommand) => (entry.os ? 2 : 0) + (entry.arch ? 1 : 0);
  const [chosen] = (asList(dig(plugin.manifest, 'runtimeConfig', 'platformCommand')) as PlatformCommand[])
    .filter((entry) => (entry.os || os) === os && (entry.arch || arch) === arch)
    .sort((a, b) => specificity(b) - specificity(a));
  if (!chosen) {
    throw new UsageError(
      `the post-renderer plugin "${name}" has no command for this platform`,
      'Only subprocess plugins can be chained.',
    );
  }
  const env: NodeJS.ProcessEnv = { ...helm.context.env, HELM_PLUGIN_NAME: name, HELM_PLUGIN_DIR: plugin.folder };
  const expand = (word: unknown) =>
    String(word).replace(/\$(?:\{(\w+)\}|(\w+))/g, (_, braced, bare) => env[braced ?? bare] ?? '');
  return { argv: [...chosen.command.split(' '), ...(chosen.args ?? [])].map(expand), env };
}
